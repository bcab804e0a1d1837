#include "slipway/archive/parallel_gzip.hpp"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "slipway/base/handle.hpp"

namespace slipway::archive {
namespace {

constexpr std::size_t member_size = 524'288;
constexpr int member_level = 1;

std::string gzip_member(const std::string& bytes) {
  const Handle<libdeflate_compressor, libdeflate_free_compressor> compressor{
      libdeflate_alloc_compressor(member_level)};
  if (!compressor) throw std::bad_alloc{};
  std::string member(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()), '\0');
  member.resize(
      libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), member.data(), member.size()));
  return member;
}

}  // namespace

std::string ParallelGzip::edition() {
  return fmt::format("libdeflate {} level {} by {}", LIBDEFLATE_VERSION_STRING, member_level, member_size);
}

void ParallelGzip::add(std::string_view bytes) {
  while (!bytes.empty()) {
    if (pending_.size() == member_size) begin_member();
    const auto piece = bytes.substr(0, member_size - pending_.size());
    pending_ += piece;
    bytes.remove_prefix(piece.size());
  }
}

void ParallelGzip::finish() {
  begin_member();
  pass_on_all_but(0);
}

void ParallelGzip::begin_member() {
  // The one thread that reads and hashes the stream cannot feed more.
  static const auto most_at_once = std::clamp(std::thread::hardware_concurrency(), 1U, 6U);
  members_.push_back(std::async(std::launch::async, gzip_member, std::exchange(pending_, {})));
  pass_on_all_but(most_at_once);
}

void ParallelGzip::pass_on_all_but(std::size_t count) {
  for (; members_.size() > count; members_.pop_front()) sink_(members_.front().get());
}

}  // namespace slipway::archive
