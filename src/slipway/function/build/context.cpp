#include "slipway/function/build/context.hpp"

#include <fmt/core.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/build/store.hpp"
#include "slipway/function/built_in_files.hpp"
#include "slipway/function/project/placeholder.hpp"

namespace slipway::function {
namespace {

constexpr std::size_t most_quoted_lines = 200;

}  // namespace

BuildContext::BuildContext(const Project& project, Progress progress, Deadline deadline)
    : project_{project},
      progress_{std::move(progress)},
      deadline_{std::move(deadline)},
      lock_{FileLock::acquire(directory_ / "lock", {}, deadline_,
                              [this] { progress_.step("waiting for another build of this function"); })},
      sources_{scan_sources(project)} {
  for (const auto& each : function().build.variables) variables_[each.name] = local_value(each);
}

bool BuildContext::rescan() {
  const bool has_changed =
      std::exchange(sources_, scan_sources(project_)).fingerprint() != sources_.fingerprint() ||
      inputs_.changed_during_work();
  if (has_changed) inputs_ = {};
  return has_changed;
}

void BuildContext::note_input(Input input) const {
  input.path = project() / input.path;
  // After a link, ".." is not the directory that the path came through.
  if (contains(input.path.native(), "/..")) {
    std::error_code unreadable;
    if (auto real = weakly_canonical(input.path, unreadable); !unreadable) input.path = std::move(real);
  }
  if (!input.path.native().starts_with((directory_ / "").native())) inputs_.add(std::move(input));
}

void BuildContext::note_inputs_from(const Path& directory, std::string_view name) const {
  for (const auto& each : directories_from(directory)) note_input({each / name});
}

std::string BuildContext::read(const Path& name) const {
  note_input({name});
  return path_exists(project() / name) ? decode_text(read_file(project() / name)) : "";
}

std::optional<std::string> BuildContext::variable(const std::string& name) const {
  return variables_.contains(name) ? variables_.at(name) : env(name);
}

std::string BuildContext::settings() const {
  StringMap values;
  if (const auto* language = find_language(function().runtime)) {
    for (const auto& name : language->variables) values[name] = env(name).value_or("");
  }
  for (const auto& [name, value] : variables_) values[name] = value.value_or("");
  return to_json(to_json_object(values));
}

Path BuildContext::directory(const std::string& name, const std::string& key,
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

Path BuildContext::copy_of(const Sources& files, const std::string& name,
                           const std::vector<Input>& more) const {
  const auto root = directory_ / name;
  remove_tree(root);
  auto copy = more.empty() ? root : root / project().relative_path();
  files.copy_to(copy);
  for (const auto& input : more) {
    note_input(input);
    for (const auto& file : input.files()) {
      const auto place = root / file.lexically_normal().relative_path();
      if (!is_regular_file(file) || path_exists(place)) continue;
      create_directories(place.parent_path());
      copy_path(file, place);
    }
  }
  return copy;
}

std::string BuildContext::run(Command command, std::string_view failure) const {
  const auto tool = command.arguments.front();
  if (!find_program(tool)) {
    throw Error{fmt::format("a {} function is built with {}, which is not on PATH", function().runtime, tool),
                hint_for(Cause::no_toolchain)};
  }
  command.environment.insert(variables_.begin(), variables_.end());
  if (command.directory.empty()) command.directory = project();
  progress_.status(join(command.arguments, " "));
  auto [status, output, errors] = capture(command, deadline_);
  progress_.status({});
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

std::vector<Path> directories_from(Path directory) {
  std::vector<Path> all{std::move(directory)};
  while (all.back().has_relative_path()) all.push_back(all.back().parent_path());
  return all;
}

Sources scan_sources(const Project& project) {
  const auto* language = find_language(project.function().runtime);
  return Sources::of_project(project.directory(),
                             language == nullptr ? std::vector<std::string>{} : language->ignored);
}

Path glue_file(const std::string& path, const Deadline& deadline) {
  const auto content = built_in_files().at(path);
  const auto name = Path{path}.filename();
  const auto write = [&](const Path& directory) { write_file_durably(directory / name, content); };
  return Store::shared().entry("glue", path + std::string{content}, deadline, write) / name;
}

}  // namespace slipway::function
