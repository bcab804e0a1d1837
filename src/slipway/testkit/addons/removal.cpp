#include "slipway/testkit/addons/removal.hpp"

#include <algorithm>
#include <set>

#include "slipway/apply/remove/contents.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/testkit/addons/helm.hpp"
#include "slipway/testkit/applying.hpp"

namespace slipway::testkit {
namespace {

/// The objects that go with some addons.
class Belongings {
 public:
  explicit Belongings(const AddonContext& context) : context_{context} {}

  void add_applied(const AddonRecord& record) {
    for (const auto& ref : refs_of(manifests_of(record.objects), {})) objects_.insert(ref);
  }

  void drop_applied(const AddonRecord& record) {
    for (const auto& ref : refs_of(manifests_of(record.objects), {})) objects_.erase(ref);
  }

  void add_release(const AddonRecord& record) {
    if (record.helm_namespace.empty()) return;
    releases_.emplace(record.helm_namespace, record.name);
    auto manifests = HelmRelease{record.name, record.helm_namespace}.objects(context_);
    std::erase_if(manifests, [](const apply::Manifest& each) {
      return text_at(parse_json(each.body), {"metadata", "annotations", "helm.sh/resource-policy"}) == "keep";
    });
    for (const auto& ref : refs_of(std::move(manifests), record.helm_namespace)) objects_.insert(ref);
  }

  void require_no_foreign_contents() const {
    const auto is_own = [&](const kube::ObjectRef& ref, const Json& live) {
      const auto& labels = value_at(live, {"metadata", "labels"});
      const bool is_helms_record = ref.is("", "Secret") && text_at(labels, {"owner"}) == "helm" &&
                                   releases_.contains({ref.namespace_name, text_at(labels, {"name"})});
      return is_helms_record || objects_.contains(ref);
    };
    apply::require_no_foreign_contents(
        context_.client, {{objects_.begin(), objects_.end()}, "the addon", is_own}, context_.deadline);
  }

 private:
  std::vector<kube::ObjectRef> refs_of(std::vector<apply::Manifest> manifests,
                                       const std::string& place) const {
    std::vector<kube::ObjectRef> refs;
    for (const auto& each : placed(std::move(manifests), place, discovery_)) refs.push_back(each.ref);
    return refs;
  }

  const AddonContext& context_;
  kube::Discovery discovery_ = kube::Discovery::fetch(context_.client, context_.deadline);
  std::set<kube::ObjectRef> objects_;
  /// Namespace and name.
  std::set<std::pair<std::string, std::string>> releases_;
};

}  // namespace

void require_safe_removal(const std::vector<AddonRecord>& going, const AddonContext& context) {
  Belongings belongings{context};
  for (const auto& record : going) belongings.add_applied(record.without_replaced(context));
  for (const auto& [name, record] : AddonRecord::read_all(context)) {
    if (std::ranges::count(going, name, &AddonRecord::name) == 0) belongings.drop_applied(record);
  }
  for (const auto& record : going) belongings.add_release(record);
  belongings.require_no_foreign_contents();
}

void require_safe_uninstall(const AddonRecord& record, const AddonContext& context) {
  Belongings belongings{context};
  belongings.add_release(record);
  try {
    belongings.require_no_foreign_contents();
  } catch (const Error& error) {
    throw Error{"cannot move the chart to another namespace: " + error.message(), "disable the addon first"};
  }
}

}  // namespace slipway::testkit
