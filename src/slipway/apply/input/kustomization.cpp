#include "slipway/apply/input/kustomization.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/toolbox.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::apply {
namespace {

constexpr std::array kustomization_names{"kustomization.yaml", "kustomization.yml", "Kustomization"};

/// Null if there is none.
Json kustomization_in(const Path& directory) {
  for (const auto* name : kustomization_names) {
    const auto file = directory / name;
    if (!path_exists(file)) continue;
    const auto documents = document::read_values(read_file(file), file, {.allow_duplicate_keys = true});
    if (!documents.empty()) return documents.front();
  }
  return nullptr;
}

}  // namespace

std::string render_kustomization(const std::string& target, const Progress& progress,
                                 const Deadline& deadline) {
  const auto kustomize = components::Toolbox{{}, progress}.require("kustomize", Deadline{deadline.stop()});
  const auto name = net::redact_url(target);
  Captured rendered;
  try {
    rendered = run_checked({.arguments = {kustomize.path, "build", "--", target}}, deadline);
  } catch (Error& error) {
    error.add_context(name);
    throw;
  }
  for (auto line : split(trim(rendered.errors), '\n')) {
    if (const auto warning = cut(line, "Warning: "); warning.found) line = warning.after;
    progress.warning(fmt::format("{}: {}", name, line));
  }
  return std::move(rendered.output);
}

bool needs_rendering(const Path& directory) {
  const auto kustomization = kustomization_in(directory);
  const auto changes_objects = [](const auto& member) {
    return !member.value().is_null() &&
           !is_one_of(member.key(), {"apiVersion", "kind", "resources", "configurations"});
  };
  const auto lies_elsewhere = [&](const std::string& resource) {
    std::error_code ignored;
    return contains(resource, "/") || is_directory(directory / resource, ignored);
  };
  return std::ranges::any_of(members_at(kustomization, {}), changes_objects) ||
         std::ranges::any_of(strings_at(kustomization, {"resources"}), lies_elsewhere);
}

bool configures_kustomize(const Path& file) {
  const auto name = file.filename().string();
  // kubebuilder writes this one even where its kustomization does not use it yet.
  if (name == "kustomizeconfig.yaml" || std::ranges::count(kustomization_names, name) > 0) return true;
  return std::ranges::count(strings_at(kustomization_in(file.parent_path()), {"configurations"}), name) > 0;
}

}  // namespace slipway::apply
