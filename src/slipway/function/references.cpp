#include "slipway/function/references.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text.hpp"
#include "slipway/function/placeholder.hpp"

namespace slipway::function {
namespace {

namespace builtin = kube::builtin;

constexpr std::size_t requests_at_once = 16;

struct Reference {
  kube::Resource resource;
  std::string name;
  std::string key;

  auto operator<=>(const Reference&) const = default;
};

std::set<Reference> references_of(const Release& release) {
  const auto& function = release.function;
  std::set<Reference> all{{builtin::namespaces(), release.namespace_name}};
  for (const auto& variable : function.variables) {
    const auto source = Placeholder::parse(variable.value);
    if (!source || source->kind == Placeholder::Kind::local) continue;
    all.insert({source->kind == Placeholder::Kind::secret ? builtin::secrets() : builtin::config_maps(),
                source->name, source->key});
  }
  for (const auto& volume : function.volumes) {
    if (volume.kind == Volume::Kind::secret) all.insert({builtin::secrets(), volume.source});
    if (volume.kind == Volume::Kind::config_map) all.insert({builtin::config_maps(), volume.source});
    if (volume.kind == Volume::Kind::claim) all.insert({builtin::persistent_volume_claims(), volume.source});
  }
  if (!is_one_of(function.service_account, {"", "default"})) {
    all.insert({builtin::service_accounts(), function.service_account});
  }
  if (!function.image_pull_secret.empty()) all.insert({builtin::secrets(), function.image_pull_secret});
  return all;
}

/// Empty if nothing is.
std::string find_missing(kube::Client& client, const Reference& reference, const std::string& namespace_name,
                         const Deadline& deadline) {
  const auto title = fmt::format("{} \"{}\"", reference.resource.kind, reference.name);
  const auto response =
      client.send({.path = reference.resource.path(namespace_name, reference.name)}, deadline);
  if (response.status == 403) return {};
  if (response.status == 404) return "the " + title;
  const auto object = kube::body_of(response);
  return reference.key.empty() || find_at(object, {"data", reference.key}) != nullptr
             ? ""
             : fmt::format("the key \"{}\" of the {}", reference.key, title);
}

}  // namespace

void require_references(kube::Client& client, const Release& release, const Deadline& deadline) {
  const auto wanted = references_of(release);
  const std::vector references(wanted.begin(), wanted.end());
  std::vector<std::string> missing(references.size());
  parallel_for(references.size(), requests_at_once, [&](std::size_t index) {
    missing[index] = find_missing(client, references[index], release.namespace_name, deadline);
  });
  std::erase(missing, "");
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  if (missing.empty()) return;
  throw Error{fmt::format("{} needs what is missing in {}: {}", release.function.name, release.namespace_name,
                          join(missing, ", ")),
              "create that, or change func.yaml; nothing was written"};
}

}  // namespace slipway::function
