#include "slipway/apply/staged_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/definitions.hpp"
#include "slipway/apply/requests.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/text.hpp"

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
  if (held_.empty()) return;
  retry_held(true);
  write_stages();
  retry_held(true);
}

void StagedWriter::write_stages() {
  using enum Stage;
  for (const auto stage : {definitions, classes, identities, configuration, workloads, others, gates}) {
    write_round(plan_.select([&](const Target& target) {
      return stage_of(target.ref()) == stage && is_unwritten(target) && !needs_held_definition(target);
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
  const auto sightings = survey(operation_, targets);
  std::vector<Obstacle> obstacles(targets.size(), Obstacle::none);
  for_each_target(operation_, targets,
                  [&](std::size_t index) { write_one(*targets[index], sightings[index], obstacles[index]); });
  for (std::size_t index = 0; index < targets.size(); ++index) {
    if (obstacles[index] != Obstacle::none) held_.push_back({targets[index], obstacles[index]});
  }
  note_written(targets);
}

void StagedWriter::write_one(Target& target, const Sighting& sighting, Obstacle& obstacle) const {
  const auto& ref = target.ref();
  const bool dry_run = operation_.options.dry_run;
  const bool redefined = redefined_kinds_.contains({ref.group, ref.kind});
  const bool in_new_namespace = new_namespaces_.contains(ref.namespace_name);
  try {
    if (dry_run && (target.kind_is_new || in_new_namespace)) {
      writer_.predict(target);
    } else {
      // What has just been given its namespace or its kind need not be looked for.
      const bool is_new = (in_new_namespace || new_kinds_.contains({ref.group, ref.kind})) &&
                          sighting.state == Sighting::State::not_looked_for;
      writer_.write(target, is_new ? Sighting{.state = Sighting::State::absent} : sighting);
    }
    target.change.error.reset();
  } catch (const kube::ApiError& error) {
    const auto found = obstacle_in(error.status(), redefined);
    if (dry_run && ((redefined && found == Obstacle::cache) || is_missing_in_dry_run(error.status()))) {
      operation_.options.progress.warning(
          fmt::format("{}: the server cannot check {} before the rest of the input is applied: {}",
                      target.change.source, ref.describe(), error.message()));
      return writer_.predict(target);
    }
    // A dry run starts nothing that could bring a webhook up.
    obstacle = dry_run && found == Obstacle::webhook ? Obstacle::cache : found;
    throw;
  }
}

void StagedWriter::retry_held(bool webhooks_too) {
  const auto caches_settled = Clock::now() + cache_lag;
  Backoff backoff{10ms, 1s};
  // A round that the deadline cut short would turn a known refusal into an unknown outcome.
  const auto last_round = operation_.deadline.at_most(operation_.deadline.time() - Clock::now() - 250ms);
  bool announced = false;
  while (true) {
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

void StagedWriter::note_written(const Targets& targets) {
  for (const auto* target : targets) {
    const auto& ref = target->ref();
    const bool created = target->change.action == Action::created;
    if (created && is_namespace(ref)) new_namespaces_.insert(ref.name);
    if (created &&
        is_one_of(ref.kind, {"ServiceAccount", "Role", "ClusterRole", "PriorityClass", "RuntimeClass"})) {
      new_references_.insert(ref.name);
    }
    if (is_crd(ref) && (created || target->change.action == Action::configured)) {
      for (const auto& resource : resources_defined_by(parse_json(target->body))) {
        redefined_kinds_.emplace(resource.group, resource.kind);
        if (created) new_kinds_.emplace(resource.group, resource.kind);
      }
    }
  }
}

bool StagedWriter::is_missing_in_dry_run(const kube::Status& status) const {
  return std::ranges::any_of(new_references_, [&](const std::string& name) {
    return contains(status.message, fmt::format("\"{}\" not found", name)) ||
           contains(status.message, fmt::format("with name {} was found", name));
  });
}

}  // namespace slipway::apply
