#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/handover.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/peers.hpp"
#include "slipway/function/deploy/references.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/function/deploy/rollout.hpp"
#include "slipway/function/deploy/triggers.hpp"
#include "slipway/function/deploy/workload.hpp"
#include "slipway/kube/host_port.hpp"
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

/// Knative takes those annotations on the revision's template alone.
Json without_autoscaling(Json metadata) {
  for (const auto& [key, value] : string_map_at(metadata, {"annotations"})) {
    if (key.starts_with("autoscaling.knative.dev/")) erase_at(metadata, {"annotations", key});
  }
  return metadata;
}

Merge update_knative_service(Json& service, const Release& release) {
  const auto live = service;
  Merge merge{live};
  auto metadata = metadata_for(release, knative);
  merge_metadata(merge, service, release, without_autoscaling(metadata));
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
  const JsonObject target{{"apiVersion", resources::knative_services.api_version()},
                          {"kind", "Service"},
                          {"name", release.function.name}};
  std::vector<Json> triggers;
  for (const auto& subscription : release.function.subscriptions) {
    triggers.push_back(make_trigger(
        {knative_trigger_prefix(release.ref()) + std::to_string(triggers.size()), release.namespace_name},
        subscription, JsonObject{{"ref", target}}));
  }
  return triggers;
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

std::int64_t traffic_of(const Json& service, const std::string& revision) {
  std::int64_t percent = 0;
  for (const auto& target : items_at(service, {"status", "traffic"})) {
    if (text_at(target, {"revisionName"}) == revision) percent += integer_at(target, {"percent"}).value_or(0);
  }
  return percent;
}

/// Knative raises the share of a revision that it rolls out gradually, so the spec decides.
bool sends_traffic_to(const Json& service, const std::string& revision) {
  const auto targets = items_at(service, {"spec", "traffic"});
  return targets.empty() || std::ranges::any_of(targets, [&](const Json& target) {
           return is_one_of(text_at(target, {"revisionName"}), {"", revision}) &&
                  integer_at(target, {"percent"}) > 0;
         });
}

class KnativePeer : public Peer {
 public:
  KnativePeer(std::shared_ptr<kube::Client> client, Progress progress)
      : client_{std::move(client)}, progress_{std::move(progress)} {}

  std::string deployer_name() const override { return knative; }

  std::vector<Json> objects(const Release& release) const override {
    auto all = knative_triggers(release);
    update_knative_service(*all.insert(all.begin(), named_object(resources::knative_services, release.ref())),
                           release);
    return all;
  }

  void check(const Release& release, const Deadline& deadline) override {
    if (!check_owner(*client_, resources::knative_services, release.ref(), deadline, is_knative_function)) {
      throw Error{"the cluster does not serve Knative Services", hint_for(Cause::no_knative)};
    }
    if (!release.function.subscriptions.empty()) {
      const auto live = triggers(release.ref(), deadline);
      live.check(live.numbered(knative_triggers(release), knative_trigger_prefix(release.ref())));
    }
  }

  Outcome deploy(const Release& release, const HandOver& hand_over, const Deadline& deadline) override {
    auto [service, change] =
        put(*client_, resources::knative_services, release.ref(), deadline, [&](Json& object) {
          if (!kube::uid_of(object).empty() && !is_knative_function(object))
            throw not_ours(resources::knative_services, object);
          const auto whole = with_live_references(*client_, release, object, progress_, deadline);
          update_knative_service(object, whole).record_in(object);
        });
    const auto core = get_if_allowed(*client_, kube::builtin::services(), release.ref(), deadline);
    if (core && !is_knatives(*core)) {
      service = await(service, "ConfigurationsReady", deadline);
      hand_over(std::nullopt);
    }
    service = await(service, "Ready", deadline);
    if (change == Outcome::Change::updated && core && is_knatives(*core))
      remove_kept_from_deployment(*client_, release.ref(), deadline);
    if (const auto newest = text_at(service, {"status", "latestCreatedRevisionName"});
        !sends_traffic_to(service, newest)) {
      progress_.warning(fmt::format(
          "the newest revision, {}, gets no traffic, since spec.traffic of the Knative Service names others",
          newest));
    }
    const auto live = triggers(release.ref(), deadline);
    const bool triggers_changed =
        live.make(live.numbered(knative_triggers(release), knative_trigger_prefix(release.ref())),
                  owner_reference(resources::knative_services, service));
    if (triggers_changed && change == Outcome::Change::unchanged) change = Outcome::Change::updated;
    return {change, url_of(service, deadline)};
  }

  std::vector<Summary> list(const std::string& namespace_name, const Deadline& deadline) override {
    std::map<std::pair<std::string, std::string>, std::size_t> by_revision;
    std::vector<Summary> all;
    visit_if_allowed({resources::knative_services, namespace_name}, deadline, [&](const Json& service) {
      if (!is_knative_function(service)) return;
      by_revision[{kube::namespace_of(service), text_at(service, {"status", "latestReadyRevisionName"})}] =
          all.size();
      auto& summary = all.emplace_back(summarize_workload(service));
      summary.deployer = knative;
      summary.url = text_at(service, {"status", "url"});
      summary.ready = status_of(service, "Ready");
    });
    if (all.empty()) return all;
    add_host_ports(all, deadline);
    visit_if_allowed({resources::revisions, namespace_name}, deadline, [&](const Json& revision) {
      const auto found = by_revision.find({kube::namespace_of(revision), kube::name_of(revision)});
      if (found != by_revision.end()) {
        all[found->second].replicas = integer_at(revision, {"status", "actualReplicas"}).value_or(0);
      }
    });
    return all;
  }

  std::optional<Description> describe(const FunctionRef& ref, const Deadline& deadline) override {
    const auto service = get_if_allowed(*client_, resources::knative_services, ref, deadline);
    if (!service || !is_knative_function(*service)) return std::nullopt;
    auto description = describe_workload(*service);
    description.deployer = knative;
    description.url = url_of(*service, deadline);
    description.ready = status_of(*service, "Ready");
    return description;
  }

  void inspect(Description& description, const Deadline& deadline) override {
    if (description.deployer != knative) return;
    const auto& ref = description.ref;
    description.subscriptions = triggers(ref, deadline).leading_to({ref});
    const auto service =
        get_if_allowed(*client_, resources::knative_services, ref, deadline).value_or(Json{});
    auto revisions = list_if_allowed(
        *client_, {resources::revisions, ref.namespace_name, "serving.knative.dev/service=" + ref.name},
        deadline);
    std::ranges::sort(revisions, std::greater{}, [](const Json& revision) {
      return parse_integer(
          text_at(revision, {"metadata", "labels", "serving.knative.dev/configurationGeneration"}));
    });
    for (const auto& each : revisions) {
      description.revisions.push_back({kube::name_of(each), traffic_of(service, kube::name_of(each)),
                                       integer_at(each, {"status", "actualReplicas"}).value_or(0),
                                       lack_of_readiness(each)});
    }
  }

  bool remove(const FunctionRef& ref, const Deadline& deadline) override {
    const auto service = get_if_allowed(*client_, resources::knative_services, ref, deadline);
    if (!service || !is_knative_function(*service)) return false;
    triggers(ref, deadline).remove_all();
    client_->remove(resources::knative_services, *service, deadline);
    return true;
  }

 private:
  std::string url_of(const Json& service, const Deadline& deadline) const {
    return kube::with_host_port(*client_, text_at(service, {"status", "url"}), knative, deadline);
  }

  /// With one request for all.
  void add_host_ports(std::vector<Summary>& all, const Deadline& deadline) const {
    std::optional<std::string> port;
    for (auto& each : all) {
      if (!each.url.ends_with(".localhost")) continue;
      if (!port) port = kube::with_host_port(*client_, each.url, knative, deadline).substr(each.url.size());
      each.url += *port;
    }
  }

  Json await(const Json& service, std::string_view condition, const Deadline& deadline) const {
    return await_rollout(
        client_, resources::knative_services, service,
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
    progress_.warning("skipping Knative: " + error.message());
  }

  std::shared_ptr<kube::Client> client_;
  Progress progress_;
};

}  // namespace

std::shared_ptr<Peer> make_knative_peer(std::shared_ptr<kube::Client> client, Progress progress) {
  return std::make_shared<KnativePeer>(std::move(client), std::move(progress));
}

}  // namespace slipway::function
