#include "slipway/scorecard/runners/gather.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "slipway/archive/unpacker.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/test_pod.hpp"

namespace slipway::scorecard {
namespace {

Path folder_of(const Test& test, Path output) {
  for (const auto* key : {"suite", "test"}) {
    const auto label = test.labels.find(key);
    if (label == test.labels.end()) continue;
    auto name = label->second;
    std::ranges::replace_if(name, [](char c) { return c == '/' || c == '\0'; }, '_');
    output /= name == ".." ? "__" : name;
  }
  return output;
}

}  // namespace

void gather_output(const kube::Pod& pod, const Test& test, const Path& output, const Progress& progress,
                   const Deadline& deadline) try {
  Spool spool;
  std::uint64_t size = 0;
  const auto store = [&](std::string_view bytes) {
    size += bytes.size();
    if (size > archive::max_unpacked_bytes) {
      throw Error{"they are larger than the limit of " + format_size(archive::max_unpacked_bytes)};
    }
    spool.append(bytes);
  };
  std::string complaints;
  const auto keep_some = [&](std::string_view bytes) {
    complaints += complaints.size() < mebibyte ? bytes : "";
  };
  const auto tar = pod.exec({"tar", "cf", "-", test.storage_path}, {.container = gather_container,
                                                                    .on_output = store,
                                                                    .on_errors = keep_some,
                                                                    .timeout = deadline.time() - Clock::now(),
                                                                    .stop = deadline.stop()});
  if (tar.exit_code != 0) {
    throw Error{fmt::format("tar exited with code {}: {}", tar.exit_code, trim(complaints))};
  }

  // Tests without labels share a folder.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock{one_at_a_time};
  archive::TarReader reader{spool.cut(), "the pod's archive", deadline};
  const auto folder = folder_of(test, output);
  const auto left_out = archive::Unpacker{folder}.unpack(reader, test.storage_path);
  if (!complaints.empty()) write_file(folder / "tar_stderr", complaints, 0644);
  if (!left_out.empty()) {
    progress.warning(fmt::format("{}: left out {}, as only files and directories are gathered", test.title(),
                                 join(left_out, ", ")));
  }
} catch (Error& error) {
  error.add_context("cannot gather the files in " + test.storage_path);
  throw;
}

}  // namespace slipway::scorecard
