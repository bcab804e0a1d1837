#include <algorithm>
#include <memory>

#include "slipway/apply/operations.hpp"
#include "slipway/base/text.hpp"
#include "slipway/cli/flags.hpp"
#include "slipway/cli/report_format.hpp"

namespace slipway::cli {
namespace {

using Operate = apply::Report (*)(const apply::Operation&, std::vector<apply::Manifest>);

/// What apply, diff, delete and wait have in common.
class ManifestCommand {
 public:
  static std::shared_ptr<ManifestCommand> add_to(Subcommand command) {
    auto self = std::make_shared<ManifestCommand>();
    self->input_.add_to(command, self->options_);
    self->target_.add_to(command);
    add_timeout_flag(command, self->options_.timeout, "the whole command");
    add_output_flag(command, self->json_);
    return self;
  }

  void add_write_flags(Subcommand command) {
    command.flag("--force-conflicts", options_.force, "Take over fields that another manager set");
    command.option(
        "--field-manager", "NAME",
        [this](const std::string& name) { options_.field_manager = not_empty(name); },
        "Who owns the applied fields (default slipway)");
    command.flag("--prune", prune_, "Delete members of the ApplySet that the input lacks");
    command.option("--applyset", "[RESOURCE/]NAME", options_.applyset,
                   "The ApplySet's parent, by default a Secret");
    command.flag(
        "--server-side",
        [](const std::string& text) {
          if (!parse_switch(text)) throw Error{"every apply is server-side"};
        },
        "Accepted as kubectl's; every apply is server-side");
  }

  void add_run_flags(Subcommand command, const std::string& wait_help) {
    command.flag(
        "--dry-run",
        [this](const std::string& mode) {
          options_.dry_run = mode != "none" && (is_one_of(mode, {"server", "client"}) || parse_switch(mode));
        },
        "Have the server check, and change nothing");
    command.flag(
        "--wait", [this](const std::string& text) { options_.wait = parse_switch(text); }, wait_help);
  }

  void add_force_flag(Subcommand command) {
    command.flag("--force", options_.force, "Give pods no grace period");
  }

  /// Prints a line for each object, before any wait begins.
  int report_changes(Operate operate, const Context& context) {
    bool printed = false;
    const auto print = [&](const apply::Report& report) {
      if (!json_ && !std::exchange(printed, true)) {
        context.console.print(format_changes(report, options_.dry_run));
      }
    };
    const auto report = run(operate, context, print);
    print(report);
    return conclude(report, context, 1);
  }

  int report_diffs(const Context& context) {
    options_.dry_run = true;
    const auto report = run(apply::diff_objects, context, {});
    std::string diffs;
    for (const auto& change : report.changes) diffs += change.diff;
    if (!json_) context.console.print(diffs);
    const int code = conclude(report, context, 2);
    return code == 0 && !diffs.empty() ? 1 : code;
  }

 private:
  apply::Report run(Operate operate, const Context& context,
                    std::function<void(const apply::Report&)> on_written) {
    const auto sources = input_.sources();
    if (sources.empty()) {
      throw UsageError{"no manifests were given", "pass -f FILE, DIR, URL or -, or -k DIR"};
    }
    if (prune_ == options_.applyset.empty()) throw UsageError{"--prune and --applyset NAME go together"};
    options_.progress = context.console.progress();
    const Deadline deadline{options_.timeout, context.interrupts.token()};
    auto manifests = apply::load_manifests(sources, options_, deadline);
    kube::Client client{target_.connection(), options_.progress};
    return operate({client, options_, deadline, std::move(on_written)}, std::move(manifests));
  }

  int conclude(const apply::Report& report, const Context& context, int failure_code) const {
    if (json_) context.console.print_json(report_to_json(report, options_.dry_run));
    if (report.ok()) return 0;
    context.console.error(report.to_error());
    if (report.changes.size() > 1) {
      context.console.tell(report.summary() + (options_.dry_run ? " (dry run)" : ""));
    }
    return report.interrupted ? context.interrupts.exit_code() : failure_code;
  }

  InputFlags input_;
  TargetFlags target_;
  apply::Options options_;
  bool prune_ = false;
  bool json_ = false;
};

void add_apply(Subcommand command) {
  const auto self = ManifestCommand::add_to(command);
  self->add_write_flags(command);
  self->add_run_flags(command, "Wait until the objects are ready");
  command.example("slipway apply -f crds/ -k overlays/dev --wait");
  command.action(
      [self](const Context& context) { return self->report_changes(apply::apply_objects, context); });
}

void add_diff(Subcommand command) {
  const auto self = ManifestCommand::add_to(command);
  self->add_write_flags(command);
  command.example(
      "slipway diff -k overlays/dev    # exits 0 if nothing would change, 1 if something would, 2 on an "
      "error");
  command.action([self](const Context& context) { return self->report_diffs(context); }, 2);
}

void add_delete(Subcommand command) {
  const auto self = ManifestCommand::add_to(command);
  self->add_run_flags(command, "Wait until the objects are gone (default true)");
  self->add_force_flag(command);
  command.flag(
      "--ignore-not-found",
      [](const std::string& text) {
        if (!parse_switch(text)) throw Error{"what is absent always counts as deleted", "leave the flag out"};
      },
      "Accepted as kubectl's; what is absent counts as done");
  command.example("slipway delete -k overlays/dev");
  command.action(
      [self](const Context& context) { return self->report_changes(apply::delete_objects, context); });
}

void add_wait(Subcommand command) {
  const auto self = ManifestCommand::add_to(command);
  command.example("slipway wait -f app.yaml --timeout 90s");
  command.action(
      [self](const Context& context) { return self->report_changes(apply::wait_for_objects, context); });
}

}  // namespace

void add_manifest_commands(Subcommand root) {
  add_apply(root.add("apply", "Create or update objects from manifests"));
  add_diff(root.add("diff", "Show what apply would change"));
  add_delete(root.add("delete", "Delete the objects of manifests"));
  add_wait(root.add("wait", "Wait until the objects of manifests are ready"));
}

}  // namespace slipway::cli
