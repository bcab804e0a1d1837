#include "slipway/apply/write/admission.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

constexpr std::string_view group = "admissionregistration.k8s.io";
constexpr std::array kinds{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
                           "MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"};

void add_rules_of(const Json& object, std::vector<Json>& rules) {
  std::ranges::copy(items_at(object, {"spec", "matchConstraints", "resourceRules"}),
                    std::back_inserter(rules));
  for (const auto& webhook : items_at(object, {"webhooks"})) {
    std::ranges::copy(items_at(webhook, {"rules"}), std::back_inserter(rules));
  }
}

bool lists(const Json& rule, std::string_view field, std::string_view wanted) {
  return std::ranges::any_of(strings_at(rule, {field}), [&](const std::string& each) {
    return is_one_of(each, {wanted, "*"}) ||
           (each.ends_with("/*") && is_one_of(cut(each, "/").before, {wanted, "*"}));
  });
}

}  // namespace

AdmissionRules::AdmissionRules(const Operation& operation, const kube::Discovery& discovery)
    : complete_{std::ranges::none_of(discovery.unavailable(), [](const auto& each) {
        return kube::GroupVersion::parse(each.first).group == group;
      })} {
  std::mutex mutex;
  parallel_for_each(kinds, kinds.size(), [&](const char* kind) {
    const auto* resource = discovery.find_preferred(group, kind);
    if (resource == nullptr) return;
    try {
      const auto listing = operation.client.list({.resource = *resource, .quiet = true}, operation.deadline);
      const std::scoped_lock lock{mutex};
      for (const auto& object : listing.items) add_rules_of(object, rules_);
    } catch (const kube::ApiError&) {
      const std::scoped_lock lock{mutex};
      complete_ = false;
    }
  });
}

// A rule for one version also sees requests for the others.
bool AdmissionRules::match_updates_of(const kube::Resource& resource) const {
  return !complete_ || std::ranges::any_of(rules_, [&](const Json& rule) {
    return lists(rule, "operations", "UPDATE") && lists(rule, "apiGroups", resource.group) &&
           lists(rule, "resources", resource.plural);
  });
}

}  // namespace slipway::apply
