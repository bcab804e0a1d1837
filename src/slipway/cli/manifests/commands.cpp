#include <algorithm>
#include <array>
#include <memory>

#include "slipway/apply/operations.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cli/report_format.hpp"

namespace slipway::cli {
namespace {

enum class Verb { apply, diff, remove, wait };

/// What apply, diff, delete and wait have in common.
class ManifestCommand {
 public:
  static std::shared_ptr<ManifestCommand> add_to(Subcommand command, Verb verb) {
    auto self = std::make_shared<ManifestCommand>();
    self->verb_ = verb;
    self->input_.add_to(command, self->options_);
    self->target_.add_to(command);
    add_timeout_flag(command, self->options_.timeout, "the whole command");
    add_output_flag(command, self->json_);
    return self;
  }

  void add_write_flags(Subcommand command) {
    command.flag("--force-conflicts", options_.force, "Take over fields that another manager set");
    add_field_manager_flag(command, "Who owns the applied fields (default slipway)");
    command.flag("--prune", prune_, "Delete members of the ApplySet that the input lacks");
    command.option("--applyset", "[RESOURCE/]NAME", options_.applyset,
                   "The ApplySet's parent, by default a Secret");
    command.flag("--allow-empty", options_.allow_empty, "Prune even if a source holds no objects");
    add_delete_contents_flag(command, options_.delete_contents, "the set");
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

  void add_delete_flags(Subcommand command) {
    command.flag("--force", options_.force, "Give pods no grace period");
    command.option(
        "--applyset", "[RESOURCE/]NAME",
        [this](const std::string& name) { options_.applyset = not_empty(name); },
        "In place of manifests: delete this ApplySet with all its members");
    add_field_manager_flag(command, "Who applied an ApplySet that does not record it (default slipway)");
    add_delete_contents_flag(command, options_.delete_contents, "the set");
  }

  /// Prints a line for each object, before any wait begins.
  int report_changes(const Context& context) {
    bool printed = false;
    const auto print = [&](const apply::Report& report) {
      if (!json_ && !std::exchange(printed, true)) {
        context.console.print(format_changes(report, options_.dry_run));
      }
    };
    const auto report = run(context, print);
    print(report);
    return conclude(report, context, 1);
  }

  int report_diffs(const Context& context) {
    options_.dry_run = true;
    const auto report = run(context, {});
    std::string diffs;
    for (const auto& change : report.changes) diffs += change.diff;
    if (!json_) context.console.print(diffs);
    const int code = conclude(report, context, 2);
    return code == 0 && !diffs.empty() ? 1 : code;
  }

 private:
  void add_field_manager_flag(Subcommand command, const std::string& help) {
    command.option(
        "--field-manager", "NAME",
        [this](const std::string& name) { options_.field_manager = not_empty(name); }, help);
  }

  bool deletes_set() const { return verb_ == Verb::remove && !options_.applyset.empty(); }

  void check_flags() const {
    const bool has_sources = !input_.sources().empty();
    if (deletes_set()) {
      if (!has_sources && options_.selector.empty()) return;
      throw UsageError{"--applyset deletes a whole set, and cannot go with -f, -k or -l"};
    }
    if (!has_sources) {
      throw UsageError{"no manifests were given", options_.allow_empty
                                                      ? "to empty the set, pass -f /dev/null"
                                                      : "pass -f FILE, DIR, URL or -, or -k DIR"};
    }
    if (prune_ == options_.applyset.empty()) throw UsageError{"--prune and --applyset NAME go together"};
    if (!prune_ && (options_.allow_empty || options_.delete_contents)) {
      throw UsageError{std::string{options_.allow_empty ? "--allow-empty" : "--delete-contents"} +
                       " is only for an ApplySet"};
    }
  }

  apply::Report run(const Context& context, std::function<void(const apply::Report&)> on_written) {
    check_flags();
    options_.progress = context.console.progress();
    const Deadline deadline{options_.timeout, context.interrupts.token()};
    std::vector<apply::Manifest> manifests;
    if (!deletes_set()) manifests = apply::load_manifests(input_.sources(), options_, deadline);
    kube::Client client{target_.connection(), options_.progress};
    if (verb_ != Verb::wait && !options_.dry_run) target_.announce(options_.progress);

    const apply::Operation operation{client, options_, deadline, std::move(on_written)};
    if (deletes_set()) return apply::delete_set(operation);
    constexpr std::array by_verb{apply::apply_objects, apply::diff_objects, apply::delete_objects,
                                 apply::wait_for_objects};
    return by_verb.at(static_cast<std::size_t>(verb_))(operation, std::move(manifests));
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

  Verb verb_ = Verb::apply;
  InputFlags input_;
  TargetFlags target_;
  apply::Options options_;
  bool prune_ = false;
  bool json_ = false;
};

void add_apply(Subcommand command) {
  const auto self = ManifestCommand::add_to(command, Verb::apply);
  self->add_write_flags(command);
  self->add_run_flags(command, "Wait until the objects are ready");
  command.example("slipway apply -f crds/ -k overlays/dev --wait");
  command.action([self](const Context& context) { return self->report_changes(context); });
}

void add_diff(Subcommand command) {
  const auto self = ManifestCommand::add_to(command, Verb::diff);
  self->add_write_flags(command);
  command.example(
      "slipway diff -k overlays/dev    # exits 0 if nothing would change, 1 if something would, 2 on an "
      "error");
  command.action([self](const Context& context) { return self->report_diffs(context); }, 2);
}

void add_delete(Subcommand command) {
  const auto self = ManifestCommand::add_to(command, Verb::remove);
  self->add_run_flags(command, "Wait until the objects are gone (default true)");
  self->add_delete_flags(command);
  command.flag(
      "--ignore-not-found",
      [](const std::string& text) {
        if (!parse_switch(text)) throw Error{"what is absent always counts as deleted", "leave the flag out"};
      },
      "Accepted as kubectl's; what is absent counts as done");
  command.example("slipway delete -k overlays/dev");
  command.action([self](const Context& context) { return self->report_changes(context); });
}

void add_wait(Subcommand command) {
  const auto self = ManifestCommand::add_to(command, Verb::wait);
  command.example("slipway wait -f app.yaml --timeout 90s");
  command.action([self](const Context& context) { return self->report_changes(context); });
}

}  // namespace

void add_manifest_commands(Subcommand root) {
  add_apply(root.add("apply", "Create or update objects from manifests"));
  add_diff(root.add("diff", "Show what apply would change"));
  add_delete(root.add("delete", "Delete the objects of manifests, or an ApplySet"));
  add_wait(root.add("wait", "Wait until the objects of manifests are ready"));
}

}  // namespace slipway::cli
