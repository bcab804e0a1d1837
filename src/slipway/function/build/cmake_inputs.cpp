#include "slipway/function/build/cmake_inputs.hpp"

#include "slipway/base/text/text.hpp"

namespace slipway::function {
namespace {

constexpr auto api_directory = ".cmake/api/v1";
constexpr auto trace_file = "trace.json";

/// Without CMake's own modules.
std::set<Path> scripts_of(const Path& project, const Path& build) {
  std::set<Path> files;
  for (const auto& reply : list_directory(build / api_directory / "reply")) {
    const auto answer = parse_json_or_null(read_file(reply));
    for (const auto& input : items_at(answer, {"inputs"})) {
      if (!flag_at(input, {"isCMake"})) files.insert((project / text_at(input, {"path"})).lexically_normal());
    }
  }
  return files;
}

Input matches_of(const Path& pattern, bool is_recursive) {
  const auto& text = pattern.native();
  const auto end_of_directory = text.rfind('/', text.find_first_of("*?[")) + 1;
  const auto directory = text.substr(0, end_of_directory);
  if (is_recursive) return {directory, {"*", "!*/", "!" + pattern.filename().string(), "/func.yaml*"}};
  const std::string name{cut(std::string_view{text}.substr(end_of_directory), "/").before};
  return {directory, {"/*", "!/" + name, "/func.yaml*"}};
}

/// For a call of `file()` with these arguments.
void add_inputs(const std::vector<std::string>& words, const Path& directory, std::vector<Input>& inputs) {
  if (words.size() < 3) return;
  const auto& verb = words[0];
  if (is_one_of(verb, {"READ", "STRINGS", "COPY_FILE", "SIZE", "MD5"}) || verb.starts_with("SHA")) {
    inputs.push_back({directory / words[1], {"/*"}});
  }
  if (!verb.starts_with("GLOB")) return;
  for (const auto& word : words) {
    for (const auto pattern : split(word, ';')) {
      if (pattern.find_first_of("*?[") == std::string_view::npos) continue;
      inputs.push_back(matches_of(directory / pattern, verb == "GLOB_RECURSE"));
    }
  }
}

}  // namespace

std::vector<std::string> ask_for_cmake_inputs(const Path& build) {
  make_private_directories(build / api_directory / "query");
  write_file(build / api_directory / "query/cmakeFiles-v1", "");
  return {"--trace-expand", "--trace-format=json-v1", "--trace-redirect=" + (build / trace_file).string()};
}

std::vector<Input> cmake_inputs(const Path& project, const Path& build) {
  const auto scripts = scripts_of(project, build);
  std::vector<Input> inputs;
  inputs.reserve(scripts.size());
  for (const auto& script : scripts) inputs.push_back({script});

  // A relative path starts at the directory of the last CMakeLists.txt that ran, whichever script has it.
  auto directory = project;
  const auto trace = read_file(build / trace_file);
  for (const auto line : split(trace, '\n')) {
    const auto call = parse_json_or_null(line);
    const auto script = Path{text_at(call, {"file"})}.lexically_normal();
    if (!scripts.contains(script)) continue;
    if (script.filename() == "CMakeLists.txt") directory = script.parent_path();
    if (to_lower(text_at(call, {"cmd"})) == "file") add_inputs(strings_at(call, {"args"}), directory, inputs);
  }
  return inputs;
}

}  // namespace slipway::function
