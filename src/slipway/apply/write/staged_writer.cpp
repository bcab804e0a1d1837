#include "slipway/apply/write/staged_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "slipway/apply/requests.hpp"
#include "slipway/apply/write/crd_schema.hpp"
#include "slipway/apply/write/definitions.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

using namespace std::chrono_literals;

constexpr auto cache_lag = 2s;

bool is_unwritten(const Target& target) {
  return target.change.action == Action::skipped && !target.change.error;
}

}  // namespace

void StagedWriter::write_namespace(const std::string& name) {
  write_round(plan_.select(
      [&](const Target& target) { return is_namespace(target.ref()) && target.ref().name == name; }));
  retry_held(true);
}

void StagedWriter::write_all() {
  // What a webhook holds back must not hold back that webhook's own pods, so it is awaited only at the end.
  // A second pass then takes what needed a namespace or CRD that was among it.
  write_stages();
  if (!held_.empty()) {
    retry_held(true);
    write_stages();
    retry_held(true);
  }
  // The server behind an APIService may need anything else of the input.
  if (std::ranges::none_of(plan_.targets(), &Target::awaits_api)) return;
  await_apis(operation_, plan_);
  write_round(plan_.select(is_unwritten));
  retry_held(true);
}

void StagedWriter::write_stages() {
  using enum Stage;
  for (const auto stage : {definitions, classes, identities, configuration, workloads, others, gates}) {
    write_round(plan_.select([&](const Target& target) {
      return stage_of(target.ref()) == stage && is_unwritten(target) && !target.awaits_api &&
             !needs_held_definition(target);
    }));
    retry_held(false);
    if (stage != definitions) continue;
    await_definitions(operation_, plan_, plan_.select([&](const Target& target) {
      return is_crd(target.ref()) && std::ranges::count(held_, &target, &Held::target) == 0;
    }));
  }
}

bool StagedWriter::needs_held_definition(const Target& target) const {
  for (const auto& each : held_) {
    const auto& held = each.target->ref();
    if (stage_of(held) != Stage::definitions) break;  // they come first
    if ((is_namespace(held) && held.name == target.ref().namespace_name) ||
        (is_crd(held) && target.kind_is_new)) {
      return true;
    }
  }
  return false;
}

void StagedWriter::write_round(const Targets& targets) {
  const auto presences = list_presence(operation_, targets);
  std::vector<Held> refused;
  std::mutex mutex;
  for_each_target(operation_, targets, [&](std::size_t index) {
    try {
      write_one(*targets[index], presences[index]);
    } catch (const kube::ApiError& error) {
      const std::scoped_lock lock{mutex};
      refused.push_back({targets[index], Obstacle::none, error.status()});
      throw;
    }
  });
  for (const auto* target : targets) note_written(*target);
  std::ranges::sort(refused, {}, &Held::target);  // the plan's order
  hold_or_predict(std::move(refused));
}

void StagedWriter::write_one(Target& target, Presence presence) {
  const auto& ref = target.ref();
  const bool in_new_namespace = new_namespaces_.contains(ref.namespace_name);
  // What has just been given its namespace or its kind need not be looked for.
  if (presence.state == Presence::State::not_looked_for &&
      (in_new_namespace || new_kinds_.contains({ref.group, ref.kind}))) {
    presence.state = Presence::State::absent;
  }
  const bool unverifiable = operation_.options.dry_run && (target.kind_is_new || in_new_namespace);
  if (unverifiable || presence.state != Presence::State::absent) namespaces_.require_active(target);
  const Json schema = operation_.options.dry_run ? new_schema_of(target) : Json{};
  if (!schema.is_null()) require_declared_fields(parse_json(target.body), schema);
  if (unverifiable) {
    if (!target.kind_is_new && schema.is_null()) writer_.validate_in_default_namespace(target);
    writer_.predict(target, schema);
  } else {
    writer_.write(target, presence);
  }
  target.change.error.reset();
}

void StagedWriter::hold_or_predict(std::vector<Held> refused) {
  std::vector<Held> unverifiable;
  for (auto& each : refused) {
    const auto& ref = each.target->ref();
    const bool redefined = redefined_kinds_.contains({ref.group, ref.kind});
    each.obstacle = obstacle_in(each.refusal, redefined);
    const bool needs_input = (redefined && each.obstacle == Obstacle::cache) ||
                             prerequisites_.may_lift(*each.target, each.refusal);
    if (needs_input && each.obstacle == Obstacle::none) each.obstacle = Obstacle::cache;
    if (needs_input && operation_.options.dry_run) {
      unverifiable.push_back(std::move(each));
    } else if (each.obstacle != Obstacle::none) {
      held_.push_back(std::move(each));
    }
  }
  predict(unverifiable);
}

void StagedWriter::predict(const std::vector<Held>& unverifiable) {
  Targets targets;
  for (const auto& each : unverifiable) {
    operation_.options.progress.warning(
        fmt::format("{}: the server cannot check {} before the rest of the input is applied: {}",
                    each.target->change.source, each.target->ref().describe(), each.refusal.message));
    targets.push_back(each.target);
  }
  for_each_target(operation_, targets, [&](std::size_t index) {
    writer_.predict(*targets[index], new_schema_of(*targets[index]));
    targets[index]->change.error.reset();
  });
  for (const auto* target : targets) note_written(*target);
}

Json StagedWriter::new_schema_of(const Target& target) const {
  const auto definition = redefined_kinds_.find({target.ref().group, target.ref().kind});
  if (definition == redefined_kinds_.end()) return nullptr;
  const auto crd = parse_json(definition->second->body);
  return schema_in(crd, target.resource->version);
}

/// A dry run starts nothing that could bring a webhook up, so it does not wait for one.
void StagedWriter::settle_webhooks_of_dry_run() {
  const auto awaits_webhook = [](const Held& each) { return each.obstacle == Obstacle::webhook; };
  std::vector<Held> unverifiable;
  std::ranges::copy_if(held_, std::back_inserter(unverifiable), [&](const Held& each) {
    return awaits_webhook(each) && prerequisites_.may_start_webhook(each.refusal);
  });
  std::erase_if(held_, awaits_webhook);
  predict(unverifiable);
}

void StagedWriter::retry_held(bool webhooks_too) {
  const auto caches_settled = Clock::now() + cache_lag;
  Backoff backoff{10ms, 1s};
  // A round that the deadline cut short would turn a known refusal into an unknown outcome.
  const auto last_round = operation_.deadline.at_most(operation_.deadline.time() - Clock::now() - 250ms);
  bool announced = false;
  while (true) {
    if (webhooks_too && operation_.options.dry_run) settle_webhooks_of_dry_run();
    if (Clock::now() > caches_settled) {
      std::erase_if(held_, [](const Held& each) { return each.obstacle == Obstacle::cache; });
    }
    const auto is_due = [&](const Held& each) { return webhooks_too || each.obstacle != Obstacle::webhook; };
    Targets due;
    for (const auto& each : held_) {
      if (is_due(each)) due.push_back(each.target);
    }
    if (due.empty()) return;

    if (const auto& error = due.front()->change.error;
        error && Clock::now() > caches_settled && !std::exchange(announced, true)) {
      operation_.options.progress.step(
          fmt::format("trying {} until the timeout of {}: {}", count_of(due.size(), "object"),
                      format_duration(operation_.deadline.timeout()), error->message()));
    }
    if (!backoff.pause(last_round)) {
      throw TimedOut{fmt::format("timed out after {} with {} still refused",
                                 format_duration(operation_.deadline.timeout()),
                                 count_of(held_.size(), "object"))};
    }
    std::erase_if(held_, is_due);
    write_round(due);
  }
}

void StagedWriter::note_written(const Target& target) {
  const auto& ref = target.ref();
  if (target.change.error) return;
  if (is_namespace(ref) && operation_.options.policy == WritePolicy::apply) namespaces_.note_active(ref.name);
  const bool created = target.change.action == Action::created;
  if (!created && target.change.action != Action::configured) return;

  prerequisites_.note(target);
  if (created && is_namespace(ref)) new_namespaces_.insert(ref.name);
  if (!is_crd(ref)) return;
  for (const auto& resource : resources_defined_by(parse_json(target.body))) {
    redefined_kinds_[{resource.group, resource.kind}] = &target;
    if (created) new_kinds_.emplace(resource.group, resource.kind);
  }
}

}  // namespace slipway::apply
