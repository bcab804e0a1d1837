#include "slipway/scorecard/runners/helper_image.hpp"

#include <fmt/core.h>

#include "slipway/archive/unpacker.hpp"
#include "slipway/base/process/own_program.hpp"
#include "slipway/base/process/signals.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/oci/pack/pack.hpp"
#include "slipway/scorecard/checks/built_in.hpp"
#include "slipway/scorecard/test_pod.hpp"

namespace slipway::scorecard {
namespace {

void unpack(const Path& file, const Path& directory) {
  archive::TarReader reader{FileSlice::open(file), file, Deadline{}};
  archive::Unpacker{directory}.unpack(reader);
}

/// A tree cannot hold a pipe, socket or device. A link that leads out stands for it, so that whoever unpacks
/// the archive leaves it out and says so.
void add_stored(archive::Tree& tree, const Path& directory) {
  tree.add_directory(directory);
  for (const auto& path : list_directory(directory)) {
    const auto status = symlink_status(path);
    if (is_directory(status)) {
      add_stored(tree, path);
    } else if (is_regular_file(status)) {
      tree.add_from_host(path, path);
    } else {
      tree.add_link(path, is_symlink(status) ? read_symlink(path) : "/");
    }
  }
}

Result run_built_in(const std::string& name) try {
  if (const auto file = Path{archive_mount} / archive_name; path_exists(file)) unpack(file, bundle_mount);
  return BuiltInTests{Bundle{bundle_mount}}.run(name);
} catch (const Error& error) {
  return Result::from_error(error);
}

/// As a container's first process, it would not end on a signal that it does not listen for.
void sleep_for(std::int64_t seconds) {
  const SignalQueue signals{SIGTERM, SIGINT};
  wait_readable(signals.fd(), Deadline{std::chrono::seconds{seconds}});
}

}  // namespace

oci::Image make_helper_image(const Path& program, oci::Packing packing, const Deadline& deadline) {
  const auto file = program.empty() ? find_own_program() : program;
  auto image = oci::pack({.program = file, .user = "1001", .packing = packing}, deadline);
  archive::Tree names;
  for (const auto* path : {"/usr/local/bin/scorecard-test", "/bin/tar", "/bin/sh"}) {
    names.add_link(path, "/" / file.filename());
  }
  image.layers.push_back(oci::make_layer(names, packing, deadline));
  // The helper containers have only arguments, of which the first is the program.
  erase_at(image.config, {"config", "Entrypoint"});
  return oci::Image::assemble(image.config, image.layers);
}

bool is_helper_name(const Path& name) {
  return is_one_of(name.filename().string(), {stock_program, "tar", "sh"});
}

void run_helper(std::span<const std::string> words, const ByteSink& print) {
  const auto program = Path{words.front()}.filename();
  const auto word = [&](std::size_t index) { return index < words.size() ? words[index] : ""; };
  if (program == stock_program) return print(format_status({run_built_in(word(1))}));
  if (program == "tar" && word(1) == "xvzf" && word(3) == "-C") return unpack(word(2), word(4));
  if (program == "tar" && word(1) == "cf" && word(2) == "-") {
    archive::Tree tree;
    add_stored(tree, word(3));
    return tree.write(print, Deadline{});
  }
  if (const auto seconds = parse_integer(cut(word(2), "sleep ").after); program == "sh" && seconds) {
    return sleep_for(*seconds);
  }
  throw Error{fmt::format("this is Slipway's scorecard helper, and not the real {}", program.string())};
}

}  // namespace slipway::scorecard
