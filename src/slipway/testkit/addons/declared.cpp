#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "slipway/apply/wait/readiness_judge.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/testkit/addons/helm.hpp"
#include "slipway/testkit/addons/ingress.hpp"
#include "slipway/testkit/addons/knative.hpp"
#include "slipway/testkit/addons/record.hpp"
#include "slipway/testkit/addons/removal.hpp"
#include "slipway/testkit/addons/shipped.hpp"
#include "slipway/testkit/applying.hpp"
#include "slipway/testkit/existing_crds.hpp"

namespace slipway::testkit {
namespace {

apply::Options options_for(const AddonContext& context) {
  return {.force = true,
          .timeout = context.patience().timeout,
          .progress = context.progress,
          .stop = context.deadline.stop()};
}

/// Empty if it is ready.
std::string lack_of(const AddonDefinition::Check& check, const AddonContext& context) {
  const auto live = read_object(context.client, check.object, context.patience());
  if (live.is_null()) {
    return has_kind(context.client, check.object, context.patience()) ? "it does not exist"
                                                                      : "the server has no such kind";
  }
  const auto ref = manifests_of({check.object}).front().ref;
  const auto verdict = check.condition.empty()
                           ? apply::ReadinessJudge{context.client, context.deadline}.judge(ref, live)
                           : apply::assess_condition(ref, live, check.condition);
  if (verdict.state == apply::Verdict::State::done) return {};
  return apply::explain_unreadiness(context.client, ref, live, verdict.message, context.deadline);
}

bool any_wrote(const std::map<std::string, AddonRecord>& records, const ObjectName& object,
               const Json& live) {
  return std::ranges::any_of(records, [&](const auto& each) { return each.second.wrote(object, live); });
}

/// Of `manifests`, leaves out the CRDs that the cluster has from elsewhere than an addon.
std::vector<apply::Manifest> installable(std::vector<apply::Manifest> manifests,
                                         const AddonContext& context) {
  const auto records = AddonRecord::read_all(context);
  const auto is_own = [&](const Json& crd) {
    return any_wrote(records, ObjectName::of(crd), crd) ||
           (only_slipway_defines(crd) && cluster::Directory::find(context.connection().ca_pem).has_value());
  };
  return without_foreign_crds(context.client, std::move(manifests), is_own, context.deadline);
}

std::set<std::string> objects_of_others(const std::string& addon, const AddonContext& context) {
  std::set<std::string> objects;
  for (const auto& [name, record] : AddonRecord::read_all(context)) {
    for (const auto& each : record.objects) {
      if (name != addon) objects.insert(each.describe());
    }
  }
  return objects;
}

/// What it has deployed is in the cluster's record, and not in this object.
class DeclaredAddon : public Addon {
 public:
  DeclaredAddon(AddonDefinition definition, std::vector<apply::Manifest> manifests)
      : definition_{std::move(definition)}, manifests_{std::move(manifests)} {}

  std::string name() const override { return definition_.name; }
  std::vector<std::string> dependencies() const override { return definition_.dependencies; }
  std::vector<std::string> predecessors() const override {
    return is_shipped_ingress(definition_) ? std::vector<std::string>{"gateway-api"}
                                           : std::vector<std::string>{};
  }

  void deploy(const AddonContext& context) const override {
    const auto place = definition_.namespace_name.empty() ? context.connection().default_namespace
                                                          : definition_.namespace_name;
    const auto discover = [&] { return kube::Discovery::fetch(context.client, context.deadline); };
    auto own = manifests_;
    if (is_shipped_ingress(definition_)) std::ranges::move(prepare_ingress(context), std::back_inserter(own));
    if (name() == "knative") add_knative_gateway(own, context);
    own = installable(placed(std::move(own), place, discover()), context);
    const auto late =
        name() == "knative" && definition_.wait ? knative_broker_for(own) : std::vector<apply::Manifest>{};
    auto all = own;
    all.insert(all.end(), late.begin(), late.end());
    auto record = note_intent(all, place, context);

    auto options = options_for(context);
    if (!definition_.namespace_name.empty()) {
      options.policy = apply::WritePolicy::create_only;
      apply_all(context.client, manifests_of({{"v1", "Namespace", place}}), options);
      options.policy = apply::WritePolicy::apply;
    }
    apply_all(context.client, own, options);
    record.learn_uids(context);
    if (definition_.helm) {
      const HelmRelease release{name(), place};
      release.install(*definition_.helm, definition_.version, context);
      std::ranges::move(release.objects(context), std::back_inserter(own));
    }
    own = placed(std::move(own), place, discover());
    std::erase_if(own, [&](const apply::Manifest& each) {
      return !definition_.wait || each.ref.name.empty() || !apply::has_status(each.ref);
    });
    for (const auto& each : own) record.checks.push_back({name_in(each)});
    record.save(context);
    if (own.empty()) return;
    apply::checked(apply::wait_for_objects({context.client, options, context.deadline}, std::move(own)));
    if (late.empty()) return;
    // A webhook's pod is ready a while before the API server trusts its certificate.
    retry_until({std::chrono::milliseconds{200}, std::chrono::seconds{2}}, context.deadline,
                [&] { apply_all(context.client, late, options); });
    record.learn_uids(context);
    for (const auto& each : late) record.checks.push_back({name_in(each), "Ready"});
    record.save(context);
  }

  void remove(const AddonContext& context) const override {
    auto record = AddonRecord::read(name(), context).without_replaced(context);
    if (!record.helm_namespace.empty()) HelmRelease{name(), record.helm_namespace}.uninstall(context);
    const auto shared = objects_of_others(name(), context);
    std::erase_if(record.objects, [&](const ObjectName& each) { return shared.contains(each.describe()); });
    auto options = options_for(context);
    options.force = false;
    delete_all(context.client, manifests_of(record.objects), options);
  }

  Readiness ready(const AddonContext& context) const override {
    const auto checks = AddonRecord::read(name(), context).checks;
    std::vector<std::string> pending(checks.size());
    parallel_for(checks.size(), apply::requests_in_flight, [&](std::size_t index) {
      const auto lack = lack_of(checks[index], context);
      if (!lack.empty()) pending[index] = fmt::format("{} ({})", checks[index].object.describe(), lack);
    });
    if (!checks.empty() && std::ranges::all_of(pending, &std::string::empty))
      pending.push_back(lack_of_webhook(name(), context));
    std::erase(pending, "");
    return {pending};
  }

  /// As kubectl would, since most addons are another's work.
  static apply::Options reading() { return {.allow_duplicate_keys = true}; }

 private:
  /// Before the first write, and beside what an earlier version had, so that all can be taken away.
  AddonRecord note_intent(const std::vector<apply::Manifest>& own, const std::string& place,
                          const AddonContext& context) const {
    auto record = AddonRecord::read(name(), context);
    record.declared = true;
    record.version = definition_.version;
    record.checks = definition_.ready;
    for (auto& check : record.checks) {
      if (check.object.namespace_name.empty()) check.object.namespace_name = place;
    }
    if (!record.helm_namespace.empty() && record.helm_namespace != place) {
      require_safe_uninstall(record, context);
      HelmRelease{name(), std::exchange(record.helm_namespace, {})}.uninstall(context);
    }
    if (definition_.helm) record.helm_namespace = place;

    // What no addon has made is not ours to take away.
    const auto records = AddonRecord::read_all(context);
    std::mutex mutex;
    parallel_for_each(own, apply::requests_in_flight, [&](const apply::Manifest& each) {
      if (each.ref.name.empty()) return;
      const auto object = name_in(each);
      const auto live = read_object(context.client, object, context.patience());
      const std::scoped_lock lock{mutex};
      std::erase_if(record.objects,
                    [&](const ObjectName& earlier) { return earlier.describe() == object.describe(); });
      record.uids.erase(object.describe());
      if (live.is_null() || any_wrote(records, object, live)) record.objects.push_back(object);
    });
    record.save(context);
    return record;
  }

  AddonDefinition definition_;
  std::vector<apply::Manifest> manifests_;
};

}  // namespace

std::shared_ptr<const Addon> make_addon(AddonDefinition definition, const Progress& progress,
                                        const Patience& patience) {
  definition = completed(std::move(definition));
  try {
    auto options = DeclaredAddon::reading();
    options.timeout = patience.timeout;
    options.stop = patience.stop;
    options.progress = progress;
    auto manifests = load(definition.manifests, options);
    if (definition.helm) HelmRelease::program(progress, patience.stop);
    return std::make_shared<DeclaredAddon>(std::move(definition), std::move(manifests));
  } catch (Error& error) {
    error.add_context("addon " + definition.name);
    throw;
  }
}

std::shared_ptr<const Addon> recorded_addon(const AddonRecord& record) {
  return std::make_shared<DeclaredAddon>(
      AddonDefinition{.name = record.name, .dependencies = record.dependencies},
      std::vector<apply::Manifest>{});
}

}  // namespace slipway::testkit
