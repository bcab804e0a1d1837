#include "slipway/function/deploy/triggers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/merge.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::function {
namespace {

void update(Json& trigger, const Json& wanted, const Json& owner_reference) {
  for (const auto& annotation : members_at(wanted, {"metadata", "annotations"})) {
    set_at(trigger, {"metadata", "annotations", annotation.key()}, annotation.value());
  }
  set_owner(trigger, owner_reference);
  set_at(trigger, {"spec", "broker"}, value_at(wanted, {"spec", "broker"}));
  for (const auto& member : members_at(wanted, {"spec", "subscriber"})) {
    set_at(trigger, {"spec", "subscriber", member.key()}, member.value());
  }
  Json filter = members_at(trigger, {"spec", "filter"});
  Merge{trigger}.members(filter, value_at(wanted, {"spec", "filter"}), "attributes",
                         Merge::Place{}.below("spec").below("filter"));
  if (members_at(filter, {}).empty()) {
    erase_at(trigger, {"spec", "filter"});
  } else {
    set_at(trigger, {"spec", "filter"}, filter);
  }
}

bool has_same_broker(const Json& first, const Json& second) {
  return text_at(first, {"spec", "broker"}) == text_at(second, {"spec", "broker"});
}

bool has_same_subscription(const Json& first, const Json& second) {
  return has_same_broker(first, second) && string_map_at(first, {"spec", "filter", "attributes"}) ==
                                               string_map_at(second, {"spec", "filter", "attributes"});
}

}  // namespace

Json make_trigger(const FunctionRef& ref, const Subscription& subscription, Json subscriber) {
  auto trigger = named_object(resources::triggers, ref);
  set_at(trigger, {"spec", "broker"}, Json(subscription.broker));
  if (!subscription.filters.empty()) {
    set_at(trigger, {"spec", "filter", "attributes"}, to_json_object(subscription.filters));
  }
  set_at(trigger, {"spec", "subscriber"}, std::move(subscriber));
  return trigger;
}

bool is_aimed_at(const Json& trigger, const FunctionRef& service) {
  const auto& subscriber = value_at(trigger, {"spec", "subscriber"});
  if (const auto* target = find_at(subscriber, {"ref"})) {
    return text_at(*target, {"kind"}) == "Service" && text_at(*target, {"name"}) == service.name &&
           is_one_of(text_at(*target, {"namespace"}), {"", service.namespace_name});
  }
  const auto uri = text_at(subscriber, {"uri"});
  const auto host = cut(cut(cut(uri, "://").after, "/").before, ":").before;
  return fmt::format("{}.", host).starts_with(fmt::format("{}.{}.", service.name, service.namespace_name));
}

Triggers::Triggers(kube::Client& client, const std::string& namespace_name, Test is_ours,
                   const Deadline& deadline)
    : client_{client}, is_ours_{std::move(is_ours)}, deadline_{deadline} {
  try {
    const auto note = [this](const Json& trigger) { live_[kube::name_of(trigger)] = trigger; };
    if (!visit_all(client, {resources::triggers, namespace_name}, deadline, note)) {
      obstacle_.emplace("the function has subscriptions, and the cluster does not serve Triggers",
                        "install Knative Eventing, or remove deploy.subscriptions from func.yaml");
    }
  } catch (const kube::ApiError& error) {
    if (error.code() != 403) throw;
    obstacle_.emplace("the function has subscriptions, and " + error.message());
  }
}

std::vector<Json> Triggers::numbered(std::vector<Json> wanted, const std::string& prefix) const {
  std::vector<std::string> names(wanted.size());
  for (const auto& fits : {&has_same_subscription, &has_same_broker}) {
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      for (const auto& [name, trigger] : live_) {
        const bool is_free = names[index].empty() && std::ranges::count(names, name) == 0;
        if (is_free && is_ours_(trigger) && fits(trigger, wanted[index])) names[index] = name;
      }
    }
  }
  int number = 0;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    while (names[index].empty() || std::ranges::count(names, names[index]) > 1) {
      names[index] = prefix + std::to_string(number++);
    }
    set_at(wanted[index], {"metadata", "name"}, Json(names[index]));
  }
  return wanted;
}

void Triggers::check(const std::vector<Json>& wanted) const {
  if (obstacle_ && !wanted.empty()) throw Error{*obstacle_};
  for (const auto& trigger : wanted) {
    const auto found = live_.find(kube::name_of(trigger));
    if (found != live_.end() && !is_ours_(found->second)) throw not_ours(resources::triggers, found->second);
  }
}

bool Triggers::make(const std::vector<Json>& wanted, const Json& owner_reference) const {
  check(wanted);
  bool changed = false;
  std::vector<Json> made;
  for (const auto& trigger : wanted) {
    const auto found = live_.find(kube::name_of(trigger));
    // Knative does not let a Trigger change its broker.
    if (found != live_.end() && !has_same_broker(found->second, trigger)) {
      client_.remove(resources::triggers, found->second, deadline_);
    }
    const auto written =
        put(client_, resources::triggers, {kube::name_of(trigger), kube::namespace_of(trigger)}, deadline_,
            [&](Json& object) { update(object, trigger, owner_reference); });
    changed |= written.change != Outcome::Change::unchanged;
    made.push_back(written.object);
  }
  for (const auto& trigger : made) {
    const auto broker =
        get_if_allowed(client_, resources::brokers,
                       {text_at(trigger, {"spec", "broker"}), kube::namespace_of(trigger)}, deadline_);
    if (broker && lack_of_readiness(*broker).empty())
      await_object(client_, resources::triggers, trigger, deadline_);
  }
  for (const auto& [name, trigger] : live_) {
    if (!is_ours_(trigger) || std::ranges::count(wanted, name, kube::name_of) > 0) continue;
    client_.remove(resources::triggers, trigger, deadline_);
    changed = true;
  }
  return changed;
}

std::vector<SubscriptionState> Triggers::leading_to(std::initializer_list<FunctionRef> services) const {
  std::vector<SubscriptionState> found;
  for (const auto& [name, trigger] : live_) {
    if (std::ranges::none_of(services, [&](const FunctionRef& each) { return is_aimed_at(trigger, each); }))
      continue;
    found.push_back(
        {{text_at(trigger, {"spec", "broker"}), string_map_at(trigger, {"spec", "filter", "attributes"})},
         lack_of_readiness(trigger)});
  }
  return found;
}

}  // namespace slipway::function
