#include "slipway/function/references.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/digest.hpp"
#include "slipway/base/encoding.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text.hpp"
#include "slipway/function/placeholder.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::function {
namespace {

namespace builtin = kube::builtin;

constexpr std::size_t requests_at_once = 16;

struct Reference {
  kube::Resource resource;
  std::string name;
  std::string key;
  /// The function gets its data, in variables or as files.
  bool is_read = false;

  auto operator<=>(const Reference&) const = default;
};

std::set<Reference> references_of(const Release& release) {
  const auto& function = release.function;
  std::set<Reference> all{{builtin::namespaces(), release.namespace_name}};
  for (const auto& variable : function.variables) {
    const auto source = Placeholder::parse(variable.value);
    if (!source || source->kind == Placeholder::Kind::local) continue;
    all.insert({source->kind == Placeholder::Kind::secret ? builtin::secrets() : builtin::config_maps(),
                source->name, source->key, true});
  }
  for (const auto& volume : function.volumes) {
    if (volume.kind == Volume::Kind::secret) all.insert({builtin::secrets(), volume.source, {}, true});
    if (volume.kind == Volume::Kind::config_map)
      all.insert({builtin::config_maps(), volume.source, {}, true});
    if (volume.kind == Volume::Kind::claim) all.insert({builtin::persistent_volume_claims(), volume.source});
  }
  if (!is_one_of(function.service_account, {"", "default"})) {
    all.insert({builtin::service_accounts(), function.service_account});
  }
  if (!function.image_pull_secret.empty()) all.insert({builtin::secrets(), function.image_pull_secret});
  return all;
}

struct Finding {
  /// Empty if nothing is.
  std::string missing;
  /// Text that changes with what the pods read of it.
  std::string content;
};

/// The UID salts the digest, so that those who may not read the object cannot try guesses at its values.
std::string content_of(const Json& object, const std::string& key) {
  if (!key.empty()) return kube::uid_of(object) + to_json(value_at(object, {"data", key}));
  auto values = string_map_at(object, {"data"});
  values.merge(string_map_at(object, {"binaryData"}));
  return kube::uid_of(object) + to_json(to_json_object(values));
}

Finding look_up(kube::Client& client, const Reference& reference, const std::string& namespace_name,
                const Progress& progress, const Deadline& deadline) {
  const auto title = fmt::format("{} \"{}\"", reference.resource.kind, reference.name);
  const auto response =
      client.send({.path = reference.resource.path(namespace_name, reference.name)}, deadline);
  if (response.status == 404) return {.missing = "the " + title};
  if (response.status == 403) {
    if (!reference.is_read) return {};
    progress.notice(
        fmt::format("you may not read the {}, so the pods are replaced in case it has changed", title));
    return {.content = random_uuid()};
  }
  const auto object = kube::body_of(response);
  if (!reference.key.empty() && find_at(object, {"data", reference.key}) == nullptr) {
    return {.missing = fmt::format("the key \"{}\" of the {}", reference.key, title)};
  }
  return {.content = reference.is_read ? content_of(object, reference.key) : ""};
}

}  // namespace

std::string require_references(kube::Client& client, const Release& release, const Progress& progress,
                               const Deadline& deadline) {
  const auto wanted = references_of(release);
  const std::vector references(wanted.begin(), wanted.end());
  std::vector<Finding> findings(references.size());
  parallel_for(references.size(), requests_at_once, [&](std::size_t index) {
    findings[index] = look_up(client, references[index], release.namespace_name, progress, deadline);
  });
  std::vector<std::string> missing;
  std::string contents;
  for (const auto& finding : findings) {
    if (!finding.missing.empty()) missing.push_back(finding.missing);
    contents += finding.content;
  }
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  if (missing.empty()) return contents.empty() ? "" : sha256_hex(contents).substr(0, 32);
  throw Error{fmt::format("{} needs what is missing in {}: {}", release.function.name, release.namespace_name,
                          join(missing, ", ")),
              "create that, or change func.yaml; nothing was written"};
}

}  // namespace slipway::function
