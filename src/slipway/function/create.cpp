#include "slipway/function/create.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/function/project/migrations.hpp"
#include "slipway/function/project/schema.hpp"
#include "slipway/function/templates.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::function {
namespace {

constexpr auto schema_comment =
    "# yaml-language-server: "
    "$schema=https://raw.githubusercontent.com/knative/func/main/schema/func_yaml-schema.json\n";

constexpr auto draft_prefix = ".slipway-draft-";

/// Those of a command that was killed.
void remove_drafts(const Path& directory) {
  for (const auto& entry : list_directory(directory)) {
    if (entry.filename().string().starts_with(draft_prefix)) remove_tree(entry);
  }
}

void require_usable(const Path& directory) {
  if (!kube::is_dns_1035_label(directory.filename().string())) {
    throw Error{fmt::format("\"{}\" cannot be a function's name", directory.filename().string()),
                "use up to 63 lower-case letters, digits and \"-\", starting with a letter"};
  }
  for (const auto& entry : list_directory(directory)) {
    if (entry.filename().string().starts_with('.')) continue;
    throw Error{
        path_exists(directory / "func.yaml")
            ? fmt::format("there is a function in {} already", directory.string())
            : fmt::format("{} is not empty: it holds {}", directory.string(), entry.filename().string()),
        "name a new directory"};
  }
}

std::string func_yaml(const std::string& name, const std::string& runtime, Json settings) {
  set_at(settings, {"specVersion"}, Json(current_spec_version));
  set_at(settings, {"name"}, Json(name));
  set_at(settings, {"runtime"}, Json(to_lower(runtime)));
  set_at(settings, {"created"}, Json(format_timestamp(std::chrono::system_clock::now())));
  return schema_comment + document::to_yaml(in_usual_order(settings), document::KeyOrder::given);
}

void ignore_work_directory(const Path& file) {
  auto text = path_exists(file) ? read_file(file) : "";
  if (contains(text, "/.func")) return;
  text += text.empty() || text.ends_with('\n') ? "/.func\n" : "\n/.func\n";
  path_exists(file) ? rewrite_file(file, text) : write_file(file, text, 0644);
}

}  // namespace

Project create_project(const CreateOptions& options, const Deadline& deadline) {
  const auto directory = (absolute(options.directory) / "").lexically_normal().parent_path();
  require_usable(directory);
  auto [files, settings] = Template::find(options, deadline);
  files["func.yaml"].content = func_yaml(directory.filename(), options.runtime, settings);

  const bool existed = path_exists(directory);
  std::filesystem::create_directories(directory);
  try {
    remove_drafts(directory);
    const TempDir draft{directory, draft_prefix};
    for (const auto& [path, file] : files) {
      std::filesystem::create_directories((draft.path() / path).parent_path());
      write_file(draft.path() / path, file.content, file.executable ? 0755 : 0644);
    }
    const Project checked{draft.path()};
    ignore_work_directory((path_exists(directory / ".gitignore") ? directory : draft.path()) / ".gitignore");
    for (const auto& entry : list_directory(draft.path())) {
      if (!path_exists(directory / entry.filename())) rename_path(entry, directory / entry.filename());
    }
  } catch (...) {
    if (!existed) remove_tree(directory);
    throw;
  }
  return Project{directory};
}

}  // namespace slipway::function
