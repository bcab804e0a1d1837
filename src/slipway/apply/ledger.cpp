#include "slipway/apply/ledger.hpp"

#include <fmt/core.h>

#include "slipway/base/digest.hpp"
#include "slipway/base/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {

Ledger::Ledger(const Operation& operation) : operation_{operation} {
  const auto& connection = operation.client.connection();
  if (connection.ca_pem.empty() || operation.options.policy == WritePolicy::create_only) return;
  const auto stored = memo_.emplace("applied-v1", connection.ca_pem).load().value_or("");
  for (const auto line : split(trim(stored), '\n')) {
    const auto entry = cut(line, " ");
    by_uid_.emplace(entry.after, Entry{std::string{entry.before}});
  }
}

bool Ledger::proves_unchanged(const kube::Resource& resource, std::string_view body, const std::string& uid,
                              std::string_view resource_version) {
  if (uid.empty()) return false;
  const auto expected = fingerprint(resource, body, resource_version);
  const std::scoped_lock lock{mutex_};
  const auto entry = by_uid_.find(uid);
  if (entry == by_uid_.end() || entry->second.fingerprint != expected) return false;
  entry->second.used = true;
  return true;
}

void Ledger::record(const kube::Resource& resource, std::string_view body, const std::string& uid,
                    std::string_view resource_version) {
  if (uid.empty() || resource_version.empty()) return;
  Entry entry{.used = true};
  try {
    entry.fingerprint = fingerprint(resource, body, resource_version);
  } catch (const Error&) {
    return;  // the write has landed all the same
  }
  const std::scoped_lock lock{mutex_};
  by_uid_[uid] = std::move(entry);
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

std::string Ledger::fingerprint(const kube::Resource& resource, std::string_view body,
                                std::string_view resource_version) {
  const auto& manager = operation_.options.field_manager;
  return sha256_hex(fmt::format("{}\n{}\n{}\n{}", manager, definition_of(resource), resource_version, body))
      .substr(0, 32);
}

/// The UID and generation of the resource's CRD. Empty if it has none, or the user may not read it.
std::string Ledger::definition_of(const kube::Resource& resource) {
  if (!contains(resource.group, ".") ||
      is_one_of(resource.group, {"rbac.authorization.k8s.io", "apiextensions.k8s.io"})) {
    return {};
  }
  const auto name = resource.plural + "." + resource.group;
  const std::scoped_lock lock{mutex_};
  if (!definitions_.contains(name)) {
    const auto response =
        operation_.client.send({.path = kube::builtin::custom_resource_definitions().path({}, name),
                                .accept = std::string{kube::accept_metadata}},
                               operation_.deadline);
    const Json crd = response.ok() ? kube::body_of(response) : Json{};
    definitions_[name] = kube::uid_of(crd) + to_json(value_at(crd, {"metadata", "generation"}));
  }
  return definitions_[name];
}

}  // namespace slipway::apply
