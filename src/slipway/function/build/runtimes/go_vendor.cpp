#include "slipway/function/build/runtimes/go_vendor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::function {
namespace {

struct Vendored {
  /// "PATH@VERSION". Empty for a local directory, which is compiled where it is.
  std::string origin;
  /// Its go.mod's line for the language's version, if it has one.
  std::string language;
  /// Relative to the module.
  std::vector<Path> files;
};

/// modules.txt has a line "# PATH VERSION" for each, which may go on with "=> PATH VERSION" or "=>
/// DIRECTORY".
/// A line such as "## explicit; go 1.21" follows.
std::map<Path, Vendored> read_vendor(const BuildContext& context, const Path& vendor) {
  std::map<Path, Vendored> all;
  const auto list = context.read(vendor / "modules.txt");
  Vendored* last = nullptr;
  for (const auto line : split(list, '\n')) {
    const auto words = split(trim(line), ' ');
    if (words.size() < 3) continue;
    const auto source = words[words.size() - 2];
    if (words[0] == "#") {
      const auto origin = source == "=>" ? "" : fmt::format("{}@{}", source, words.back());
      last = &all.emplace(words[1], Vendored{origin}).first->second;
    } else if (last != nullptr && source == "go") {
      last->language = fmt::format("go {}\n", words.back());
    }
  }
  const Sources files{vendor, {}};
  for (const auto& entry : files.entries()) {
    if (entry.type == Sources::Entry::Type::directory) continue;
    auto owner = entry.path.parent_path();
    while (!owner.empty() && !all.contains(owner)) owner = owner.parent_path();
    if (!owner.empty()) all[owner].files.push_back(entry.path.lexically_relative(owner));
  }
  std::erase_if(all,
                [](const auto& each) { return each.second.origin.empty() || each.second.files.empty(); });
  return all;
}

/// A module as Go's cache has it.
struct Original {
  Path directory;
  Path go_mod;
};

/// By origin, those that can be had.
std::map<std::string, Original> download(const BuildContext& context, const std::string& go,
                                         const std::map<Path, Vendored>& vendored, const Path& module) {
  const auto run = [&](std::vector<std::string> arguments, EnvironmentChanges environment) {
    for (const auto& [path, each] : vendored) arguments.push_back(each.origin);
    environment.insert({{"GOWORK", "off"}, {"GOFLAGS", "-mod=mod"}});
    return context.run({.arguments = arguments, .environment = environment, .directory = module},
                       "the modules in the vendor directory cannot be looked up");
  };
  try {
    run({go, "mod", "download"}, {});
  } catch (const Error&) {
    context.progress().notice("some modules cannot be downloaded, so they are taken from vendor alone");
  }
  const auto list = run({go, "list", "-m", "-e", "-f", "{{.Path}}@{{.Version}}\t{{.Dir}}\t{{.GoMod}}"},
                        {{"GOPROXY", "off"}, {"GONOPROXY", "none"}});
  std::map<std::string, Original> originals;
  for (const auto line : split(list, '\n')) {
    const auto fields = split(line, '\t');
    if (fields.size() == 3 && !fields[1].empty())
      originals.emplace(fields[0], Original{fields[1], fields[2]});
  }
  return originals;
}

bool is_unedited(const Path& directory, const std::vector<Path>& files, const Path& original) {
  return std::ranges::all_of(files, [&](const Path& file) {
    return path_exists(original / file) && read_file(original / file) == read_file(directory / file);
  });
}

void lay_over(const Path& edited, const std::vector<Path>& files, const Path& copy) {
  std::set<Path> packages;
  for (const auto& file : files) {
    if (file.extension() == ".go") packages.insert((copy / file).parent_path());
  }
  for (const auto& package : packages) {
    for (const auto& file : list_directory(package)) {
      if (file.extension() == ".go") remove_tree(file);  // it may have been deleted
    }
  }
  for (const auto& file : files) {
    make_private_directories((copy / file).parent_path());
    write_file(copy / file, read_file(edited / file));
  }
}

}  // namespace

std::map<std::string, Path> copy_edited_modules(const BuildContext& context, const std::string& go,
                                                const GoModules& modules, const Path& place) {
  const auto vendor = modules.vendor_directory();
  if (vendor.empty()) return {};
  const auto vendored = read_vendor(context, vendor);
  if (vendored.empty()) return {};
  make_private_directories(place);
  write_file(place / "go.mod", "module slipway.invalid/vendored\ngo 1.25.0\n");
  write_file(place / "go.sum", modules.sums());
  const auto originals = download(context, go, vendored, place);

  std::map<std::string, Path> copies;
  for (const auto& [path, each] : vendored) {
    const auto copy = place / std::to_string(copies.size());
    if (const auto found = originals.find(each.origin); found != originals.end()) {
      if (is_unedited(vendor / path, each.files, found->second.directory)) continue;
      Sources{found->second.directory, {}}.copy_to(copy);
      write_file(copy / "go.mod", read_file(found->second.go_mod));
    } else {
      make_private_directories(copy);
      write_file(copy / "go.mod", fmt::format("module {}\n{}", path.string(), each.language));
    }
    lay_over(vendor / path, each.files, copy);
    copies[path] = copy;
  }
  return copies;
}

}  // namespace slipway::function
