#include "slipway/apply/operations.hpp"

#include <algorithm>

#include "slipway/apply/applyset.hpp"
#include "slipway/apply/remove/remover.hpp"
#include "slipway/apply/wait/waiting.hpp"
#include "slipway/apply/write/staged_writer.hpp"

namespace slipway::apply {
namespace {

bool any_target(const Target&) {
  return true;
}

void announce(const Operation& operation, const Plan& plan) {
  if (operation.on_written) operation.on_written(plan.report());
}

void check_field_manager(const std::string& name) {
  constexpr std::size_t longest = 128;
  if (name.empty() || name.size() > longest) throw Error{"a field manager's name has 1 to 128 characters"};
}

bool has_failed(const Target* target) {
  return target->change.error.has_value();
}

/// Adds the members that the plan lacks to it, and deletes them. Returns whether that worked for all.
bool remove_strays(const ApplySet& applyset, Plan& plan, Remover& remover, bool with_diffs) {
  Remover::Uids uids;
  for (auto& [target, uid] : applyset.find_strays(plan, with_diffs)) {
    uids.emplace(target.ref(), uid);
    target.is_stray = true;
    plan.add(std::move(target));
  }
  const auto strays = plan.select(&Target::is_stray);
  remover.remove(strays, uids);
  return std::ranges::none_of(strays, has_failed);
}

/// One apply or diff, from the checked plan to the last wait.
class Application {
 public:
  Application(const Operation& operation, std::vector<Manifest> manifests, bool with_diffs)
      : operation_{operation},
        with_diffs_{with_diffs},
        plan_{operation, std::move(manifests), Plan::Purpose::apply},
        ledger_{operation, plan_} {
    check_field_manager(operation.options.field_manager);
    if (!operation.options.applyset.empty()) applyset_.emplace(operation, plan_);
  }

  Report run() {
    auto report = report_on(plan_, [this] {
      write();
      const bool all_landed = std::ranges::none_of(
          plan_.targets(), [](const Target& each) { return each.change.error.has_value(); });
      if (applyset_ && all_landed && remove_strays(*applyset_, plan_, pruner_, with_diffs_))
        applyset_->narrow(plan_);
      if (applyset_ && !all_landed) {
        operation_.options.progress.warning("nothing was pruned, because some objects failed");
      }
      announce(operation_, plan_);
      if (!waits() || !all_landed) return;
      pruner_.await_all();
      await_readiness(operation_, plan_.select([](const Target& each) { return !each.is_stray; }));
    });
    ledger_.save();
    return report;
  }

 private:
  bool waits() const { return operation_.options.wait.value_or(false) && !operation_.options.dry_run; }

  void write() {
    const ObjectWriter writer{operation_, ledger_, {with_diffs_, applyset_ ? applyset_->id() : ""}};
    StagedWriter stages{operation_, plan_, writer};
    if (applyset_) {
      stages.write_namespace(applyset_->parent().namespace_name);
      applyset_->widen();
    }
    stages.write_all();
  }

  const Operation& operation_;
  bool with_diffs_;
  Plan plan_;
  Ledger ledger_;
  std::optional<ApplySet> applyset_;
  Remover pruner_{operation_, Action::pruned, waits()};
};

}  // namespace

Report apply_objects(const Operation& operation, std::vector<Manifest> manifests) {
  return Application{operation, std::move(manifests), false}.run();
}

Report diff_objects(const Operation& operation, std::vector<Manifest> manifests) {
  auto options = operation.options;
  options.dry_run = true;
  return Application{
      {operation.client, options, operation.deadline, operation.on_written}, std::move(manifests), true}
      .run();
}

Report delete_objects(const Operation& operation, std::vector<Manifest> manifests) {
  Plan plan{operation, std::move(manifests), Plan::Purpose::remove};
  std::ranges::reverse(plan.targets());
  return report_on(plan, [&] {
    Remover remover{operation, Action::deleted, operation.options.wait.value_or(true)};
    remover.remove(plan.select(any_target));
    announce(operation, plan);
    remover.await_all();
  });
}

Report delete_set(const Operation& operation) {
  Plan plan{operation, {}, Plan::Purpose::remove};
  const ApplySet applyset{operation, plan, ApplySet::Purpose::remove};
  return report_on(plan, [&] {
    Remover remover{operation, Action::deleted, operation.options.wait.value_or(true)};
    // The parent goes last, so that a run which is cut short can be repeated.
    if (remove_strays(applyset, plan, remover, false)) {
      remover.await_all();
      plan.add({.change = applyset.dissolve()});
    }
    announce(operation, plan);
  });
}

Report wait_for_objects(const Operation& operation, std::vector<Manifest> manifests) {
  Plan plan{operation, std::move(manifests), Plan::Purpose::wait};
  const auto targets = plan.select(any_target);
  for (auto* target : targets) target->change.action = Action::pending;
  return report_on(plan, [&] {
    await_readiness(operation, targets, [](Target& target) { target.change.action = Action::ready; });
  });
}

}  // namespace slipway::apply
