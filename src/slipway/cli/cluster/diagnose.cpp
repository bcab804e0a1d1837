#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/testkit/diagnostics.hpp"

namespace slipway::cli {
namespace {

class DiagnoseCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments(
        "CLUSTER", words_,
        "The cluster's name (default: that of the enclosing slipway run, or of the kubeconfig)");
    command.usage("[CLUSTER]");
    target_.add_to(command);
    command.option(
        "-d,--directory", "DIR", [this](const std::string& path) { parent_ = not_empty(path); },
        "Where to make the new directory (default .)");
    command.option("-n,--namespace", "NAME", taking_namespace(options_.namespace_name),
                   "Leave out other namespaces");
    add_timeout_flag(command, options_.patience.timeout, "all of it");
  }

  int run(const Context& context) {
    target_.take_name_from(words_);
    if (!words_.empty()) throw UsageError{"too many names: " + join(words_, " ")};
    target_.take_enclosing();
    options_.patience.stop = context.interrupts.token();
    kube::Client client{target_.connection_even_if_stopped()};
    const auto directory = testkit::write_diagnostics(client, parent_, options_);
    if (path_exists(directory / "errors.txt")) {
      context.console.progress().warning("not everything could be read:\n" +
                                         quote_log(directory / "errors.txt", 5));
    } else if (const auto& name = options_.namespace_name;
               !name.empty() && !client.get(kube::builtin::namespaces(), "", name,
                                            Deadline{options_.patience.timeout, options_.patience.stop})) {
      context.console.progress().warning("there is no namespace " + name);
    }
    context.console.print(directory.string() + "\n");
    return 0;
  }

 private:
  std::vector<std::string> words_;
  TargetFlags target_;
  std::string parent_ = ".";
  testkit::DiagnosticsOptions options_{.occasion = "slipway cluster diagnose"};
};

}  // namespace

void add_diagnose_command(Subcommand cluster) {
  declare<DiagnoseCommand>(
      cluster.add("diagnose", "Write a cluster's objects, events and logs into a directory"));
}

}  // namespace slipway::cli
