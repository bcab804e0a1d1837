#include "support/function_project.hpp"

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"
#include "support/node_fixture.hpp"

namespace slipway::test {

bool has_toolchain(const std::string& runtime) {
  static const std::map<std::string, Words> probes{
      {"go", {"go", "version"}},         {"python", {"python3", "-m", "pip", "--version"}},
      {"node", {"npm", "--version"}},    {"typescript", {"npm", "--version"}},
      {"quarkus", {"mvn", "--version"}}, {"springboot", {"mvn", "--version"}},
      {"rust", {"cargo", "--version"}},  {"cpp", {"pkg-config", "--exists", "cpp-httplib", "nlohmann_json"}}};
  // In CI a test goes on, and fails, without it.
  return env("CI") || (find_program(probes.at(runtime).front()) && run(probes.at(runtime)).code == 0);
}

FunctionProject::FunctionProject(const std::string& runtime, const std::string& template_name,
                                 std::string name)
    : name_{std::move(name)} {
  succeeding(slipway({"func", "create", "--language", runtime, "--template", template_name, directory()}));
}

void FunctionProject::replace(const Path& file, std::string_view text, std::string_view replacement) const {
  auto content = read(file);
  if (!contains(content, text)) throw Error{file.string() + " does not have " + std::string{text}};
  write(file, content.replace(content.find(text), text.size(), replacement));
}

std::string FunctionProject::setting(JsonPath path) const {
  return text_at(document::read_values(read("func.yaml"), "func.yaml").at(0), path);
}

Outcome FunctionProject::func(Words words, const EnvironmentChanges& environment) const {
  return run(func_command(std::move(words)).arguments, {}, environment);
}

Command FunctionProject::func_command(Words words) const {
  words.insert(words.begin(), "func");
  words.insert(words.end(), {"--path", directory()});
  return slipway_command(words);
}

}  // namespace slipway::test
