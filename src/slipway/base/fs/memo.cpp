#include "slipway/base/fs/memo.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway {
namespace {

constexpr std::size_t memos_per_topic = 100;

void remove_oldest(const Path& directory) {
  auto files = list_directory(directory);
  if (files.size() <= memos_per_topic) return;
  std::error_code ignored;
  std::vector<std::pair<std::filesystem::file_time_type, Path>> by_age;
  by_age.reserve(files.size());
  for (auto& file : files) by_age.emplace_back(last_write_time(file, ignored), file);
  std::ranges::sort(by_age);
  by_age.resize(by_age.size() - memos_per_topic);
  for (const auto& [time, file] : by_age) remove(file, ignored);
}

}  // namespace

Memo::Memo(std::string topic, std::string_view key) : topic_{std::move(topic)}, file_name_{sha256_hex(key)} {}

std::optional<std::string> Memo::load() const {
  try {
    const auto path = cache_directory() / topic_ / file_name_;
    if (!path_exists(path)) return std::nullopt;
    const auto stored = read_file(path);
    const auto checksum_and_content = cut(stored, "\n");
    if (checksum_and_content.before != sha256_hex(checksum_and_content.after)) return std::nullopt;
    return std::string{checksum_and_content.after};
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Memo::save(std::string_view content) const {
  try {
    const auto directory = cache_directory() / topic_;
    make_private_directories(directory);
    write_file(directory / file_name_, sha256_hex(content).append("\n").append(content));
    remove_oldest(directory);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the work is simply done again next time
  }
}

}  // namespace slipway
