#include "slipway/function/templates.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/built_in_files.hpp"
#include "slipway/function/project/setting.hpp"
#include "slipway/function/repositories.hpp"

namespace slipway::function {
namespace {

namespace fs = std::filesystem;

Template built_in(const std::string& runtime, const std::string& name) {
  if (find_language(runtime) == nullptr) {
    throw Error{fmt::format("there is no template for the language \"{}\"", runtime),
                "use " + join(language_names(), ", ")};
  }
  if (!is_one_of(name, {"http", "cloudevents"})) {
    throw Error{fmt::format("there is no template \"{}\"", name), "use http or cloudevents"};
  }

  Template found;
  for (const auto& directory : {runtime + "/common/", fmt::format("{}/{}/", runtime, name)}) {
    for (const auto& [path, content] : built_in_files()) {
      if (!path.starts_with(directory)) continue;
      const auto inside = path.substr(directory.size());
      found.files[inside == "gitignore" ? ".gitignore" : inside].content = content;
    }
  }
  if (runtime == "springboot") {
    for (const auto* probe : {"liveness", "readiness"})
      set_at(found.settings, {"deploy", "healthEndpoints", probe}, "/actuator/health");
  }
  if (name == "cloudevents") set_at(found.settings, {"invoke"}, "cloudevent");
  return found;
}

/// A manifest.yaml may stand in the repository, the runtime and the template. The later ones win.
void add_manifest(const Path& directory, Json& settings) {
  const auto file = directory / "manifest.yaml";
  const auto manifest = path_exists(file) ? read_settings(read_file(file, mebibyte), file) : std::nullopt;
  if (!manifest) return;
  for (const auto& member : members_at(manifest->root().value(), {})) {
    const std::string_view key = member.key();
    if (key == "invoke") set_at(settings, {key}, member.value());
    if (is_one_of(key, {"builderImages", "buildpacks", "buildEnvs"})) {
      set_at(settings, {"build", key}, member.value());
    }
    if (key == "runEnvs") set_at(settings, {"run", "envs"}, member.value());
    if (is_one_of(key, {"labels", "healthEndpoints"})) set_at(settings, {"deploy", key}, member.value());
  }
}

Template from_directory(const Path& repository, const std::string& runtime, const std::string& name) {
  const auto directory = repository / runtime / name;
  if (!is_directory(directory)) {
    std::vector<std::string> names;
    for (const auto& each : list_directory(repository / runtime)) {
      if (is_directory(each)) names.push_back(each.filename());
    }
    throw Error{fmt::format("the repository has no template {}/{}", runtime, name),
                names.empty() ? "" : "use " + join(names, ", ")};
  }
  Template found;
  for (const auto& level : {repository, repository / runtime, directory}) add_manifest(level, found.settings);
  for (const auto& entry : fs::recursive_directory_iterator{directory}) {
    const auto inside = entry.path().lexically_relative(directory);
    // A link could lead to any file of this machine.
    if (entry.is_symlink() || !entry.is_regular_file() || inside == "manifest.yaml") continue;
    found.files[inside] = {read_file(entry.path()),
                           (entry.status().permissions() & fs::perms::owner_exec) != fs::perms::none};
  }
  return found;
}

/// `repository` is a directory or a URL.
auto in_repository(const std::string& repository, const Deadline& deadline, const auto& read) {
  if (is_directory(Path{repository})) return read(repository);
  const TempDir clone;
  clone_repository(repository, clone.path(), deadline);
  return read(clone.path());
}

void add_names(const Path& repository, const std::string& prefix, TemplateNames& all) {
  const auto is_part = [](const Path& path) {
    return is_directory(path) && !path.filename().string().starts_with('.');
  };
  for (const auto& runtime : list_directory(repository)) {
    if (!is_part(runtime)) continue;
    for (const auto& each : list_directory(runtime)) {
      if (is_part(each) && each.filename() != "scaffolding")
        all[runtime.filename()].push_back(prefix + each.filename().string());
    }
  }
}

}  // namespace

Template Template::find(const CreateOptions& options, const Deadline& deadline) {
  const auto runtime = to_lower(options.runtime);
  const auto [repository, name, is_installed] = cut(options.template_name, "/");
  if (is_installed && repository == default_repository) return built_in(runtime, to_lower(name));
  if (is_installed)
    return from_directory(Repository::find(std::string{repository}).directory, runtime, std::string{name});
  if (options.repository.empty()) return built_in(runtime, to_lower(options.template_name));
  return in_repository(options.repository, deadline, [&](const Path& directory) {
    return from_directory(directory, runtime, options.template_name);
  });
}

TemplateNames list_templates(const std::string& repository, const Deadline& deadline) {
  TemplateNames all;
  if (!repository.empty()) {
    in_repository(repository, deadline, [&](const Path& directory) { add_names(directory, "", all); });
    return all;
  }
  for (const auto& language : language_names()) all[language] = {"cloudevents", "http"};
  for (const auto& each : Repository::installed()) add_names(each.directory, each.name + "/", all);
  return all;
}

}  // namespace slipway::function
