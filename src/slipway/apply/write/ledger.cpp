#include "slipway/apply/write/ledger.hpp"

#include <fmt/core.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {

Ledger::Ledger(const Operation& operation, const Plan& plan)
    : operation_{operation}, discovery_{&plan.discovery()} {
  constexpr std::size_t fewest_worth_a_proof = 5;  // it takes up to four lists
  const auto& ca = operation.client.connection().ca_pem;
  if (ca.empty() || operation.options.policy == WritePolicy::create_only || operation.options.dry_run ||
      plan.targets().size() < fewest_worth_a_proof) {
    return;
  }
  const auto stored = memo_.emplace("applied-v2", ca).load().value_or("");
  for (const auto line : split(trim(stored), '\n')) {
    const auto entry = cut(line, " ");
    by_uid_.emplace(entry.after, Entry{std::string{entry.before}});
  }
}

bool Ledger::proves_unchanged(const kube::Resource& resource, std::string_view body, const std::string& uid,
                              std::string_view resource_version) {
  if (!memo_ || uid.empty()) return false;
  const auto expected = fingerprint(resource, body, resource_version);
  const std::scoped_lock lock{mutex_};
  const auto entry = by_uid_.find(uid);
  if (entry == by_uid_.end() || entry->second.fingerprint != expected) return false;
  entry->second.used = true;
  return true;
}

void Ledger::record(const kube::Resource& resource, std::string_view body, const std::string& uid,
                    std::string_view resource_version) {
  if (!memo_ || uid.empty() || resource_version.empty()) return;
  std::optional<std::string> proof;
  try {
    proof = fingerprint(resource, body, resource_version);
  } catch (const Error&) {
    return;  // the write has landed all the same
  }
  if (!proof) return;
  const std::scoped_lock lock{mutex_};
  by_uid_[uid] = {std::move(*proof), true};
  modified_ = true;
}

void Ledger::save() {
  // Deleted objects would pile up, so only so many of those that this run did not meet are kept.
  std::size_t room_for_unused = 20'000;
  const std::scoped_lock lock{mutex_};
  if (!memo_ || !modified_) return;
  std::string text;
  for (const auto& [uid, entry] : by_uid_) {
    if (!entry.used && room_for_unused == 0) continue;
    if (!entry.used) --room_for_unused;
    text.append(entry.fingerprint).append(" ").append(uid).append("\n");
  }
  memo_->save(text);
}

std::optional<std::string> Ledger::fingerprint(const kube::Resource& resource, std::string_view body,
                                               std::string_view resource_version) {
  const auto rules = rules_for(resource);
  if (!rules) return std::nullopt;
  const auto& manager = operation_.options.field_manager;
  return sha256_hex(fmt::format("{}\n{}\n{}\n{}", manager, *rules, resource_version, body)).substr(0, 32);
}

/// Stands for all that decides what the server makes of a body. Nothing if that cannot be known.
std::optional<std::string> Ledger::rules_for(const kube::Resource& resource) {
  const std::scoped_lock lock{mutex_};
  if (!rules_.contains(&resource)) {
    if (!admission_) admission_.emplace(operation_, *discovery_);
    rules_.emplace(&resource,
                   admission_->match_updates_of(resource) ? std::nullopt : definition_of(resource));
  }
  return rules_.at(&resource);
}

/// The UID and generation of the resource's CRD, or empty for a built-in resource. Nothing if the CRD may not
/// be read, or another server, with admission of its own, has the resource.
std::optional<std::string> Ledger::definition_of(const kube::Resource& resource) const {
  if (!contains(resource.group, ".") ||
      is_one_of(resource.group, {"rbac.authorization.k8s.io", "apiextensions.k8s.io"})) {
    return "";
  }
  const auto response = operation_.client.send(
      {.path = kube::builtin::custom_resource_definitions().path({}, resource.plural + "." + resource.group),
       .accept = std::string{kube::accept_metadata}},
      operation_.deadline);
  if (response.status == 404 && resource.group.ends_with(".k8s.io")) return "";
  if (!response.ok()) return std::nullopt;
  const auto crd = kube::body_of(response);
  return kube::uid_of(crd) + to_json(value_at(crd, {"metadata", "generation"}));
}

}  // namespace slipway::apply
