#include <fcntl.h>
#include <fmt/core.h>

#include <numeric>

#include "fuzz/targets.hpp"
#include "slipway/archive/unpacker.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/oci/image_archive.hpp"

namespace slipway::fuzz {
namespace {

constexpr std::size_t block = 512;

/// From a line "TYPE PATH REST", where the rest is a link's target or a file's content.
std::string tar_entry(std::string_view line) {
  const char type = line.empty() ? '0' : line[0];
  const auto [path, rest, found] = cut(cut(line, " ").after, " ");
  const auto content = type == '1' || type == '2' ? std::string_view{} : rest;
  std::string entry(block, '\0');
  const auto put = [&](std::size_t at, std::string_view text) {
    entry.replace(at, std::min<std::size_t>(text.size(), 100), text.substr(0, 100));
  };
  put(0, path);
  put(100, "0000644");
  put(124, fmt::format("{:011o}", content.size()));
  put(148, fmt::format("        {}", type));
  put(157, rest);
  put(257, "ustar  ");
  put(148, fmt::format("{:06o}", std::accumulate(entry.begin(), entry.end(), 0U,
                                                 [](unsigned sum, unsigned char c) { return sum + c; })));
  entry += content;
  entry.resize((entry.size() + block - 1) / block * block);
  return entry;
}

/// Random changes would never pass a header's checksum, so input that starts with a digit is a list of
/// entries.
std::string archive_from(std::string_view input) {
  if (!consists_of(input.substr(0, 1), "0123456789")) return std::string{input};
  std::string bytes;
  for (const auto line : split(input, '\n')) bytes += tar_entry(line);
  return bytes + std::string(2 * block, '\0');
}

void require_confined(const Path& home, const Path& inside) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator{home}) {
    require(entry.path().string().starts_with(inside.string()) || entry.path() == home / "tar",
            entry.path().string() + " is inside");
    require(!entry.is_symlink() && (entry.is_directory() || entry.is_regular_file()),
            entry.path().string() + " is a file or a directory");
  }
}

bool succeeds(const std::function<void()>& work) try {
  work();
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

void tar_archive(std::string_view input) {
  const TempDir home;
  const auto file = home.path() / "tar";
  const auto inside = home.path() / "inside";
  write_file(file, archive_from(input));
  make_private_directories(inside);

  const Deadline never;
  const auto read = [&] { return archive::TarReader{FileSlice::open(file), "input", never, mebibyte}; };
  archive::Unpacker unpacker{inside, mebibyte};
  const bool is_unpacked = succeeds([&] {
    auto first = read();
    unpacker.unpack(first);
    auto second = read();
    unpacker.unpack_layer(second);
  });
  require_confined(home.path(), inside);
  if (!is_unpacked) throw Error{"it was refused"};
  succeeds([&] {
    oci::read_image_archive(open_file(file, O_RDONLY).get(), "input", oci::Platform::host(), {}, never);
  });
}

}  // namespace slipway::fuzz
