#include "slipway/function/build/runtimes/dependencies.hpp"

#include <fmt/core.h>

#include "slipway/function/build/store.hpp"
#include "slipway/oci/pack/base_files.hpp"

namespace slipway::function {
namespace {

constexpr auto first_native_file = "native";
constexpr auto inputs_file = "inputs.json";

Inputs inputs_of(const Path& entry) {
  const auto file = entry / inputs_file;
  return Inputs::from_json(path_exists(file) ? parse_json_or_null(read_file(file)) : Json{});
}

}  // namespace

Dependencies::Dependencies(const BuildContext& context, const Recipe& recipe)
    : context_{context}, is_shared_{!recipe.from_sources} {
  const auto fill = [&](const Path& entry) {
    entry_ = entry;
    context.progress().step(is_shared_
                                ? "installing dependencies"
                                : "installing dependencies, which depend on all of the project's files");
    std::filesystem::create_directory(directory());
    Inputs inputs;
    recipe.install(directory(), inputs);
    write_file(entry / inputs_file, to_json(inputs.to_json()));
    const auto native = native_files(directory());
    write_file(entry / first_native_file,
               native.empty() ? "" : native.front().lexically_relative(directory()).string());
  };
  const auto key = fmt::format("{} {} {}", recipe.name, recipe.key, context.settings());
  if (is_shared_) {
    entry_ = Store::shared().entry("dependencies", key, context.deadline(), fill);
    return;
  }
  const auto open = [&] {
    return context.directory(recipe.name, key + context.sources().fingerprint(), fill);
  };
  entry_ = open();
  if (!inputs_of(entry_).are_current()) {
    remove_tree(entry_);
    entry_ = open();
  }
  const auto inputs = inputs_of(entry_);
  for (const auto& input : inputs.all()) context.note_input(input);
}

std::string Dependencies::tie_to_host() const {
  const auto file = read_file(entry_ / first_native_file);
  return file.empty() ? "" : fmt::format("its dependencies hold native code ({})", file);
}

Part Dependencies::part(const Path& place, const Path& inside) const {
  auto part = part_from_host(place, directory() / inside);
  part.is_shared = is_shared_;
  return part;
}

Part Dependencies::host_libraries() const {
  // A library that a package bundles may find its fellows only once they are loaded, so no one is warned.
  const auto files = [this] {
    return oci::libraries_in_place(native_files(directory()), {}, context_.deadline(), directory());
  };
  return {fmt::format("libraries {} {}", file_signature(directory()), host_libraries_signature()), files,
          is_shared_};
}

}  // namespace slipway::function
