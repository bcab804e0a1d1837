#include "slipway/apply/ledger.hpp"

#include <fmt/core.h>

#include "slipway/base/digest.hpp"
#include "slipway/base/text.hpp"

namespace slipway::apply {

Ledger::Ledger(const kube::Connection& connection, std::string field_manager)
    : field_manager_{std::move(field_manager)} {
  if (connection.ca_pem.empty()) return;
  const auto stored = memo_.emplace("applied-v1", connection.ca_pem).load().value_or("");
  for (const auto line : split(trim(stored), '\n')) {
    const auto entry = cut(line, " ");
    by_uid_.emplace(entry.after, Entry{std::string{entry.before}});
  }
}

bool Ledger::proves_unchanged(std::string_view body, const std::string& uid,
                              std::string_view resource_version) {
  if (uid.empty()) return false;
  const auto expected = fingerprint(body, resource_version);
  const std::scoped_lock lock{mutex_};
  const auto entry = by_uid_.find(uid);
  if (entry == by_uid_.end() || entry->second.fingerprint != expected) return false;
  entry->second.used = true;
  return true;
}

void Ledger::record(std::string_view body, const std::string& uid, std::string_view resource_version) {
  if (uid.empty() || resource_version.empty()) return;
  Entry entry{fingerprint(body, resource_version), true};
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

std::string Ledger::fingerprint(std::string_view body, std::string_view resource_version) const {
  return sha256_hex(fmt::format("{}\n{}\n{}", field_manager_, resource_version, body)).substr(0, 32);
}

}  // namespace slipway::apply
