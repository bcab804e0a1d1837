#include "slipway/function/build/runtimes/node_package.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::function {
namespace {

constexpr auto server_versions = "^3.0.2";

/// Nothing if a shell would do more than split it and take quotes off.
std::optional<std::vector<std::string>> plain_words(std::string_view script) {
  if (script.find_first_of("$&|;<>`\\*\n") != std::string_view::npos) return std::nullopt;
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : script) {
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (c == ' ' && quote == 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

/// npm makes a link for a local package, however it was named and even if the package is not there.
void require_links_inside(const Path& modules, const Path& project) {
  for (const auto& package : list_directory(modules)) {
    if (package.filename().string().starts_with('@')) require_links_inside(package, project);
    if (!is_symlink(package)) continue;
    std::error_code absent;
    if (canonical(package, absent).string().starts_with((canonical(project) / "").string())) continue;
    throw Error{fmt::format("the local dependency {} is missing, ignored or outside the project",
                            package.filename().string()),
                "move it into the project and keep it out of .funcignore, or publish it"};
  }
}

}  // namespace

NodePackage::NodePackage(const BuildContext& context) : context_{context} {
  const auto file = context.project() / "package.json";
  try {
    if (!path_exists(file)) throw Error{"there is no such file"};
    json_ = parse_json(context.read(file));
    for (const auto& path : local_dependencies()) {
      if (path.is_relative() && *path.lexically_normal().begin() != "..") continue;
      throw Error{fmt::format("the dependency {} is outside the project", path.string()),
                  "move it into the project, or publish it"};
    }
  } catch (Error& error) {
    error.add_context(file.string());
    throw;
  }
}

NodePackage::Start NodePackage::start(const std::string& usual_entry) const {
  Start start{.environment = {"NODE_ENV=production"}};
  const auto script = text_at(json_, {"scripts", "start"});
  const auto words = plain_words(script).value_or(std::vector<std::string>{});
  const auto program = std::ranges::find_if(
      words, [](const std::string& word) { return !contains(word, "=") && word != "npx"; });
  if (program != words.end() && Path{*program}.filename() == server && program + 1 != words.end()) {
    std::copy_if(words.begin(), program, std::back_inserter(start.environment),
                 [](const std::string& word) { return word != "npx"; });
    start.arguments.assign(program + 1, words.end());
    return start;
  }
  const auto main = text_at(json_, {"main"});
  start.arguments = {is_one_of(Path{main}.extension().string(), {".js", ".mjs", ".cjs"}) ? main
                                                                                         : usual_entry};
  if (!script.empty()) {
    context_.progress().warning(
        fmt::format(R"(serving {}, since package.json's script "start" is not a plain call of {})",
                    start.arguments[0], server));
  }
  return start;
}

std::vector<Path> NodePackage::local_dependencies() const {
  std::vector<Path> paths;
  for (const auto* list : {"dependencies", "devDependencies", "optionalDependencies"}) {
    for (const auto& [name, source] : string_map_at(json_, {list})) {
      if (source.starts_with("file:") && source != "file:") paths.emplace_back(cut(source, ":").after);
      if (source.starts_with('.') || source.starts_with('/')) paths.emplace_back(source);
    }
  }
  return paths;
}

bool NodePackage::installs_from_sources() const {
  const auto has_script = [&](std::string_view name) { return find_at(json_, {"scripts", name}) != nullptr; };
  return find_at(json_, {"workspaces"}) != nullptr || !local_dependencies().empty() ||
         std::ranges::any_of(std::array{"preinstall", "install", "postinstall"}, has_script);
}

Dependencies NodePackage::install(const std::string& node_version, bool with_tools) const {
  auto package = json_;
  const bool lists_server = find_at(package, {"dependencies", server}) != nullptr;
  if (!lists_server) set_at(package, {"dependencies", server}, server_versions);
  const bool from_sources = installs_from_sources();
  from_sources ? erase_at(package, {"scripts", "prepare"}) : erase_at(package, {"scripts"});

  StringMap files{{"package.json", to_json(package)}};
  for (const auto* name : {"package-lock.json", "npm-shrinkwrap.json", ".npmrc"}) {
    if (auto content = context_.read(name); !content.empty()) files.emplace(name, std::move(content));
  }
  const bool is_locked =
      lists_server && (files.contains("package-lock.json") || files.contains("npm-shrinkwrap.json"));
  const auto run_npm = [&](const Path& directory, Inputs&) {
    if (from_sources) context_.sources().copy_to(directory);
    for (const auto& [name, content] : files) write_file(directory / name, content);
    context_.run(
        {.arguments = {"npm", is_locked ? "ci" : "install", with_tools ? "--include=dev" : "--omit=dev",
                       "--no-audit", "--no-fund", "--loglevel=error"},
         .directory = directory},
        "the dependencies cannot be installed");
    require_links_inside(directory / "node_modules", directory);
    // These may hold a token, or say which mirror this user has.
    for (const auto* name : {".npmrc", "package-lock.json", "node_modules/.package-lock.json"}) {
      remove_tree(directory / name);
    }
    if (from_sources) write_file(directory / "package.json", context_.read("package.json"));
  };
  return {context_,
          {with_tools ? "tools" : "packages",
           fmt::format("node {} {}", node_version, to_json(to_json_object(files))), from_sources, run_npm}};
}

}  // namespace slipway::function
