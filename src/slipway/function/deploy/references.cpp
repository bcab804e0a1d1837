#include "slipway/function/deploy/references.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/function/deploy/workload.hpp"
#include "slipway/function/project/placeholder.hpp"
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
  for (const auto& each : function.subscriptions) all.insert({resources::brokers, each.broker});
  return all;
}

/// The Secrets and ConfigMaps whose data a pod gets.
std::set<Reference> read_by(const Json& pod_spec) {
  std::set<Reference> all;
  const auto add = [&](const Json& source, std::string_view secret_key, std::string_view config_map_key) {
    for (const auto key : {secret_key, config_map_key}) {
      const auto* named = find_at(source, {key});
      if (named == nullptr) continue;
      all.insert({key == secret_key ? builtin::secrets() : builtin::config_maps(),
                  text_at(*named, {"name"}) + text_at(*named, {"secretName"}), text_at(*named, {"key"}),
                  true});
    }
  };
  for (const auto* key : {"containers", "initContainers"}) {
    for (const auto& container : items_at(pod_spec, {key})) {
      for (const auto& variable : items_at(container, {"env"})) {
        add(value_at(variable, {"valueFrom"}), "secretKeyRef", "configMapKeyRef");
      }
      for (const auto& source : items_at(container, {"envFrom"})) add(source, "secretRef", "configMapRef");
    }
  }
  for (const auto& volume : items_at(pod_spec, {"volumes"})) {
    add(volume, "secret", "configMap");
    for (const auto& source : items_at(volume, {"projected", "sources"})) add(source, "secret", "configMap");
  }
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
  if (response.status == 404) {
    // That Brokers are not served at all is for `Triggers` to say.
    const bool is_served =
        reference.resource != resources::brokers || contains(response.body, "brokers.eventing.knative.dev");
    return {.missing = is_served ? "the " + title : ""};
  }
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

std::vector<Finding> look_up_all(kube::Client& client, const std::set<Reference>& wanted,
                                 const std::string& namespace_name, const Progress& progress,
                                 const Deadline& deadline) {
  const std::vector references(wanted.begin(), wanted.end());
  std::vector<Finding> findings(references.size());
  parallel_for(references.size(), requests_at_once, [&](std::size_t index) {
    findings[index] = look_up(client, references[index], namespace_name, progress, deadline);
  });
  return findings;
}

std::string digest_of(const std::vector<Finding>& findings) {
  std::string contents;
  for (const auto& finding : findings) contents += finding.content;
  return contents.empty() ? "" : sha256_hex(contents).substr(0, 32);
}

}  // namespace

std::string require_references(kube::Client& client, const Release& release, const Progress& progress,
                               const Deadline& deadline) {
  const auto findings =
      look_up_all(client, references_of(release), release.namespace_name, progress, deadline);
  std::vector<std::string> missing;
  for (const auto& finding : findings) {
    if (!finding.missing.empty()) missing.push_back(finding.missing);
  }
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  if (missing.empty()) return digest_of(findings);
  throw Error{fmt::format("{} needs what is missing in {}: {}", release.function.name, release.namespace_name,
                          join(missing, ", ")),
              "create that, or change func.yaml; nothing was written"};
}

Release with_live_references(kube::Client& client, Release release, Json workload, const Progress& progress,
                             const Deadline& deadline) {
  Merge merge{workload};
  merge_template(merge, workload, release, {});
  auto others = read_by(value_at(workload, {"spec", "template", "spec"}));
  for (const auto& own : references_of(release)) others.erase(own);
  release.configuration += digest_of(look_up_all(client, others, release.namespace_name, progress, deadline));
  return release;
}

}  // namespace slipway::function
