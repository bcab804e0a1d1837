#include "slipway/function/workshop.hpp"

#include <fmt/core.h>

#include "slipway/base/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"
#include "slipway/base/unicode.hpp"
#include "slipway/function/built_in_files.hpp"
#include "slipway/function/placeholder.hpp"
#include "slipway/function/runtime.hpp"
#include "slipway/function/store.hpp"

namespace slipway::function {
namespace {

constexpr std::size_t most_quoted_lines = 200;

}  // namespace

Workshop::Workshop(const Project& project, Progress progress, Deadline deadline)
    : project_{project},
      progress_{std::move(progress)},
      deadline_{std::move(deadline)},
      lock_{FileLock::acquire(directory_ / "lock", {}, deadline_,
                              [this] { progress_.step("waiting for another build of this function"); })},
      sources_{scan_sources(project)} {
  for (const auto& each : function().build.variables) variables_[each.name] = local_value(each);
}

bool Workshop::rescan() {
  return std::exchange(sources_, scan_sources(project_)).fingerprint() != sources_.fingerprint();
}

std::string Workshop::read(const Path& name) const {
  return path_exists(project() / name) ? decode_text(read_file(project() / name)) : "";
}

std::optional<std::string> Workshop::variable(const std::string& name) const {
  return variables_.contains(name) ? variables_.at(name) : env(name);
}

std::string Workshop::settings() const {
  StringMap values;
  for (const auto& name : language_of(function()).variables) values[name] = env(name).value_or("");
  for (const auto& [name, value] : variables_) values[name] = value.value_or("");
  return to_json(to_json_object(values));
}

Path Workshop::directory(const std::string& name, const std::string& key,
                         const std::function<void(const Path&)>& prepare) const {
  auto path = directory_ / name;
  const auto key_file = directory_ / (name + ".key");
  const auto whole_key = sha256_hex(project().string() + "\n" + key);
  if (path_exists(path) && path_exists(key_file) && read_file(key_file) == whole_key) return path;
  remove_tree(key_file);
  remove_tree(path);
  make_private_directories(path);
  if (prepare) prepare(path);
  write_file(key_file, whole_key);
  return path;
}

Path Workshop::copy_of(const Sources& files, const std::string& name) const {
  auto path = directory_ / name;
  remove_tree(path);
  files.copy_to(path);
  return path;
}

std::string Workshop::run(Command command, std::string_view failure) const {
  const auto tool = command.arguments.front();
  if (!find_program(tool)) {
    throw Error{fmt::format("a {} function is built with {}, which is not on PATH", function().runtime, tool),
                "install it, or deploy an image that is built already: --image REF --build=false"};
  }
  command.environment.insert(variables_.begin(), variables_.end());
  if (command.directory.empty()) command.directory = project();
  progress_.status(join(command.arguments, " "));
  auto [status, output, errors] = capture(command, deadline_);
  deadline_.throw_if_cancelled();  // Ctrl-C also ends the tool
  if (!status.ok()) {
    // What a tool prints for programs is of no use to people.
    const auto words =
        quote_last_lines(output.starts_with('{') ? errors : output + errors, most_quoted_lines);
    throw Error{
        fmt::format("{}: {} {}\n{}", failure, Path{tool}.filename().string(), status.describe(), words)};
  }
  return std::move(output);
}

Sources scan_sources(const Project& project) {
  auto rules = IgnoreRules::of_project(project.directory());
  if (const auto* language = find_language(project.function().runtime)) {
    for (const auto pattern : language->ignored) rules.add(pattern);
  }
  return {project.directory(), rules};
}

Path glue_file(const std::string& path, const Deadline& deadline) {
  const auto content = built_in_files().at(path);
  const auto name = Path{path}.filename();
  const auto write = [&](const Path& directory) { write_file_durably(directory / name, content); };
  return Store::shared().entry("glue", path + std::string{content}, deadline, write) / name;
}

}  // namespace slipway::function
