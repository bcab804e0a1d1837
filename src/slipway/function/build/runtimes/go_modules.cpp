#include "slipway/function/build/runtimes/go_modules.hpp"

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::function {
namespace {

using Module = GoModules::Module;

/// `stated` is a go.mod or a go.work in `directory`.
void add_replacements(const Json& stated, const Path& directory, std::map<Module, Module>& all) {
  for (const auto& each : items_at(stated, {"Replace"})) {
    Module target{text_at(each, {"New", "Path"}), text_at(each, {"New", "Version"})};
    if (target.version.empty()) target.path = (directory / target.path).lexically_normal();
    all.emplace(Module{text_at(each, {"Old", "Path"}), text_at(each, {"Old", "Version"})}, target);
  }
}

}  // namespace

GoModules::GoModules(const BuildContext& context, std::string go) : context_{context}, go_{std::move(go)} {
  if (context.read("go.mod").empty()) {
    throw Error{"there is no go.mod in " + context.project().string(), "run: go mod init function"};
  }
  if (const auto chosen = context.variable("GOWORK").value_or("auto"); chosen != "auto") {
    if (chosen != "off") read_workspace(chosen);
    return;
  }
  for (const auto& directory : directories_from(context.project())) {
    if (context.read(directory / "go.work").empty()) continue;
    read_workspace(directory / "go.work");
    return;
  }
}

void GoModules::read_workspace(const Path& file) {
  context_.note_input({file});
  auto stated = parse_json(
      context_.run({.arguments = {go_, "work", "edit", "-json", file}}, file.string() + " cannot be read"));
  std::vector<Path> used;
  for (const auto& each : items_at(stated, {"Use"})) {
    std::error_code absent;
    auto directory = canonical(file.parent_path() / text_at(each, {"DiskPath"}), absent);
    if (!absent) used.push_back(std::move(directory));
  }
  if (std::erase(used, context_.project()) == 0) return;
  directories_.insert(directories_.end(), used.begin(), used.end());
  workspace_file_ = file;
  workspace_ = std::move(stated);
}

Json GoModules::read_module(const Path& directory) const {
  const auto file = directory / "go.mod";
  return parse_json(
      context_.run({.arguments = {go_, "mod", "edit", "-json", file}}, file.string() + " cannot be read"));
}

std::string GoModules::key() const {
  auto text = workspace_file_.string() + to_json(workspace_) + sums();
  for (const auto& directory : directories_) text += context_.read(directory / "go.mod");
  if (const auto vendor = vendor_directory(); !vendor.empty()) {
    context_.note_input({vendor});
    text += Sources{vendor, {}}.fingerprint();
  }
  return text;
}

Path GoModules::vendor_directory() const {
  const auto flags = context_.variable("GOFLAGS").value_or("");
  if (contains(flags, "-mod=mod") || contains(flags, "-mod=readonly")) return {};
  const auto vendor =
      (workspace_file_.empty() ? context_.project() : workspace_file_.parent_path()) / "vendor";
  return context_.read(vendor / "modules.txt").empty() ? Path{} : vendor;
}

std::string GoModules::own_path() const {
  return text_at(read_module(context_.project()), {"Module", "Path"});
}

std::string GoModules::sums() const {
  auto lines = workspace_file_.empty() ? "" : context_.read(workspace_file_.string() + ".sum") + "\n";
  for (const auto& directory : directories_) lines += context_.read(directory / "go.sum") + "\n";
  return lines;
}

std::map<Module, Module> GoModules::replacements() const {
  std::map<Module, Module> all;
  add_replacements(workspace_, workspace_file_.parent_path(), all);
  std::map<std::string, Path> members;
  for (const auto& directory : directories_) {
    const auto stated = read_module(directory);
    add_replacements(stated, directory, all);
    members[text_at(stated, {"Module", "Path"})] = directory;
  }
  std::erase_if(all, [&](const auto& each) { return members.contains(each.first.path); });
  for (const auto& [path, directory] : members) {
    if (directory != context_.project()) all[{path}] = {directory};
  }
  return all;
}

}  // namespace slipway::function
