#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/core_service.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/peers.hpp"
#include "slipway/function/deploy/references.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/rollout.hpp"
#include "slipway/function/deploy/triggers.hpp"
#include "slipway/function/deploy/workload.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::function {
namespace {

constexpr auto knative = "knative";
constexpr auto revision_label = "serving.knative.dev/revision";

bool is_knative_function(const Json& service) {
  return is_a_function(service) && is_one_of(deployer_of(service), {"", knative});
}

void add_scale(const Scale& scale, Json& metadata) {
  const auto annotate = [&](const std::string& key, const std::string& value) {
    set_at(metadata, {"annotations", "autoscaling.knative.dev/" + key}, Json(value));
  };
  if (scale.min) annotate("min-scale", std::to_string(*scale.min));
  if (scale.max) annotate("max-scale", std::to_string(*scale.max));
  if (!scale.metric.empty()) annotate("metric", scale.metric);
  if (scale.target) annotate("target", fmt::format("{:f}", *scale.target));
  if (scale.utilization) annotate("target-utilization-percentage", fmt::format("{:f}", *scale.utilization));
}

Merge update_knative_service(Json& service, const Release& release) {
  const auto live = service;
  Merge merge{live};
  auto metadata = metadata_for(release, knative);
  merge_metadata(merge, service, release, metadata);
  if (release.is_private || is_cluster_local(string_map_at(live, {"metadata", "labels"}))) {
    set_at(service, {"metadata", "labels", visibility_label}, cluster_local);
  }

  add_scale(release.function.scale, metadata);
  merge_template(merge, service, release, metadata);
  Json limit;
  if (release.function.concurrency) set_at(limit, {"containerConcurrency"}, *release.function.concurrency);
  merge.value(*find_at(service, {"spec", "template", "spec"}), limit, "containerConcurrency", pod_place());
  // A name that someone gave to a revision cannot be the next one's too.
  if (value_at(service, {"spec", "template"}) != value_at(live, {"spec", "template"})) {
    erase_at(service, {"spec", "template", "metadata", "name"});
  }
  return merge;
}

std::string knative_trigger_prefix(const FunctionRef& ref) {
  return ref.name + "-function-trigger-";
}

std::vector<Json> knative_triggers(const Release& release) {
  const JsonObject target{
      {"apiVersion", knative_services().api_version()}, {"kind", "Service"}, {"name", release.function.name}};
  std::vector<Json> triggers;
  for (const auto& subscription : release.function.subscriptions) {
    triggers.push_back(make_trigger(
        {knative_trigger_prefix(release.ref()) + std::to_string(triggers.size()), release.namespace_name},
        subscription, JsonObject{{"ref", target}}));
  }
  return triggers;
}

bool is_aimed_at(const Json& trigger, const FunctionRef& ref) {
  const auto& subscriber = value_at(trigger, {"spec", "subscriber"});
  if (const auto* target = find_at(subscriber, {"ref"})) {
    return text_at(*target, {"kind"}) == "Service" && text_at(*target, {"name"}) == ref.name &&
           is_one_of(text_at(*target, {"namespace"}), {"", ref.namespace_name});
  }
  const auto uri = text_at(subscriber, {"uri"});
  const auto host = cut(cut(cut(uri, "://").after, "/").before, ":").before;
  return fmt::format("{}.", host).starts_with(fmt::format("{}.{}.", ref.name, ref.namespace_name));
}

/// Until `condition` holds for the newest version. The route's status lags: it may still tell of a revision
/// that failed before, or of a core Service that has gone since.
RolloutState judge(const Json& service, std::string_view condition) {
  if (integer_at(service, {"status", "observedGeneration"}) <
      integer_at(service, {"metadata", "generation"})) {
    return {.description = "no controller has taken up its Knative Service"};
  }
  const auto found = kube::condition_of(service, condition);
  const auto newest = text_at(service, {"status", "latestCreatedRevisionName"});
  const auto configuration = kube::condition_of(service, "ConfigurationsReady");
  const bool route_has_failed = configuration.is_true() && found.is_false() &&
                                !is_one_of(found.reason, {"NotOwned", "RevisionMissing"});
  RolloutState state{
      .is_done = found.is_true() && newest == text_at(service, {"status", "latestReadyRevisionName"}),
      .failure = configuration.is_false() ? configuration.describe()
                 : route_has_failed       ? found.describe()
                                          : "",
      .description = found.exists() ? found.describe() : "it has no status"};
  // While the configuration catches up, the last revision still stands there, and may be a failed one.
  if (!newest.empty() && configuration.reason != "OutOfDate") {
    state.find_pods = [newest](const Deadline&) { return fmt::format("{}={}", revision_label, newest); };
  }
  return state;
}

class KnativePeer : public Peer {
 public:
  KnativePeer(std::shared_ptr<kube::Client> client, Progress progress)
      : client_{std::move(client)}, progress_{std::move(progress)} {}

  std::string deployer_name() const override { return knative; }

  std::vector<Json> objects(const Release& release) const override {
    auto all = knative_triggers(release);
    update_knative_service(*all.insert(all.begin(), named_object(knative_services(), release.ref())),
                           release);
    return all;
  }

  void check(const Release& release, const Deadline& deadline) override {
    const auto check_owner = [](const Json& service) {
      if (!is_knative_function(service)) throw not_ours(knative_services(), service);
    };
    if (!visit_all(*client_,
                   {.resource = knative_services(),
                    .namespace_name = release.namespace_name,
                    .name = release.function.name},
                   deadline, check_owner)) {
      throw Error{"the cluster does not serve Knative Services", hint_for(Cause::no_knative)};
    }
    if (!release.function.subscriptions.empty()) {
      const auto live = triggers(release.ref(), deadline);
      live.check(live.numbered(knative_triggers(release), knative_trigger_prefix(release.ref())));
    }
  }

  Outcome deploy(const Release& release, const HandOver& hand_over, const Deadline& deadline) override {
    auto [service, change] = put(*client_, knative_services(), release.ref(), deadline, [&](Json& object) {
      if (!kube::uid_of(object).empty() && !is_knative_function(object))
        throw not_ours(knative_services(), object);
      const auto whole = with_live_references(*client_, release, object, progress_, deadline);
      update_knative_service(object, whole).record_in(object);
    });
    const auto core = get_if_allowed(*client_, kube::builtin::services(), release.ref(), deadline);
    if (core && !is_knatives(*core)) {
      service = await(service, "ConfigurationsReady", deadline);
      hand_over(std::nullopt);
    }
    service = await(service, "Ready", deadline);
    const auto live = triggers(release.ref(), deadline);
    const bool triggers_changed =
        live.make(live.numbered(knative_triggers(release), knative_trigger_prefix(release.ref())),
                  owner_reference(knative_services(), service));
    if (triggers_changed && change == Outcome::Change::unchanged) change = Outcome::Change::updated;
    return {change, text_at(service, {"status", "url"})};
  }

  std::vector<Summary> list(const std::string& namespace_name, const Deadline& deadline) override {
    std::map<std::pair<std::string, std::string>, std::size_t> by_revision;
    std::vector<Summary> all;
    visit_if_allowed({knative_services(), namespace_name}, deadline, [&](const Json& service) {
      if (!is_knative_function(service)) return;
      by_revision[{kube::namespace_of(service), text_at(service, {"status", "latestReadyRevisionName"})}] =
          all.size();
      auto& summary = all.emplace_back(summarize_workload(service));
      summary.deployer = knative;
      summary.url = text_at(service, {"status", "url"});
      summary.ready = status_of(service, "Ready");
    });
    if (all.empty()) return all;
    static const kube::Resource revisions{"serving.knative.dev", "v1", "Revision", "revisions", true};
    visit_if_allowed({revisions, namespace_name}, deadline, [&](const Json& revision) {
      const auto found = by_revision.find({kube::namespace_of(revision), kube::name_of(revision)});
      if (found != by_revision.end()) {
        all[found->second].replicas = integer_at(revision, {"status", "actualReplicas"}).value_or(0);
      }
    });
    return all;
  }

  std::optional<Description> describe(const FunctionRef& ref, const Deadline& deadline) override {
    const auto service = get_if_allowed(*client_, knative_services(), ref, deadline);
    if (!service || !is_knative_function(*service)) return std::nullopt;
    auto description = describe_workload(*service);
    description.deployer = knative;
    description.url = text_at(*service, {"status", "url"});
    description.ready = status_of(*service, "Ready");
    description.subscriptions =
        triggers(ref, deadline).subscriptions([&](const Json& trigger) { return is_aimed_at(trigger, ref); });
    return description;
  }

  bool remove(const FunctionRef& ref, const Deadline& deadline) override {
    const auto service = get_if_allowed(*client_, knative_services(), ref, deadline);
    if (!service || !is_knative_function(*service)) return false;
    triggers(ref, deadline).remove_all();
    client_->remove(knative_services(), *service, deadline);
    return true;
  }

 private:
  Json await(const Json& service, std::string_view condition, const Deadline& deadline) const {
    return await_rollout(
        client_, knative_services(), service,
        [condition](const Json& object) { return judge(object, condition); }, progress_, deadline);
  }

  Triggers triggers(const FunctionRef& ref, const Deadline& deadline) const {
    const auto is_own = [ref, prefix = knative_trigger_prefix(ref)](const Json& trigger) {
      const auto name = kube::name_of(trigger);
      return name.starts_with(prefix) && consists_of(name.substr(prefix.size()), "0123456789") &&
             is_aimed_at(trigger, ref);
    };
    return {*client_, ref.namespace_name, is_own, deadline};
  }

  void visit_if_allowed(const kube::Collection& collection, const Deadline& deadline,
                        const std::function<void(const Json&)>& visit) const try {
    visit_all(*client_, collection, deadline, visit);
  } catch (const kube::ApiError& error) {
    if (error.code() != 403) throw;
    progress_.warning("passing over Knative: " + error.message());
  }

  std::shared_ptr<kube::Client> client_;
  Progress progress_;
};

}  // namespace

const kube::Resource& knative_services() {
  static const kube::Resource resource{"serving.knative.dev", "v1", "Service", "services", true};
  return resource;
}

std::shared_ptr<Peer> make_knative_peer(std::shared_ptr<kube::Client> client, Progress progress) {
  return std::make_shared<KnativePeer>(std::move(client), std::move(progress));
}

}  // namespace slipway::function
