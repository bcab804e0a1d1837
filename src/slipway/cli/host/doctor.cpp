#include "slipway/sandbox/doctor/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/cluster/node/config.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::cli {
namespace {

using sandbox::Finding;

Finding examine_components(const Deadline& deadline) {
  std::vector<std::string_view> names{"etcd", "kube-apiserver", "slirp4netns"};
  names.insert(names.end(), cluster::node_programs().begin(), cluster::node_programs().end());
  std::vector<std::string> missing;
  try {
    const components::Toolbox toolbox;
    for (const auto name : names) {
      if (!toolbox.find(name, deadline)) missing.emplace_back(name);
    }
  } catch (const Error& error) {
    return {"components", Finding::State::failed, error.message(), error.hint()};
  }
  if (missing.empty()) return {"components", Finding::State::ok, "all are installed"};
  return {"components", Finding::State::warning, "the first start will download " + join(missing, ", "),
          "slipway components install"};
}

/// No list of checks covers all that a start uses.
Finding try_a_node(const Context& context) try {
  const cluster::ControlPlane trial{{.node = true, .start = attached({}, context)}};
  return {"node", Finding::State::ok, "one has started, and is gone again"};
} catch (const Error& error) {
  return {"node", Finding::State::failed, error.message(), error.hint()};
}

int examine(bool json, const Context& context) {
  const Deadline deadline{context.interrupts.token()};
  auto findings = sandbox::examine_host(state_directory());
  const auto is_fit = [&] {
    return std::ranges::count(findings, Finding::State::failed, &Finding::state) == 0;
  };
  findings.push_back(sandbox::examine_limits(deadline.at_most(std::chrono::minutes{1})));
  findings.push_back(examine_components(deadline));
  const bool can_try = is_fit() && findings.back().state == Finding::State::ok;
  if (can_try) findings.push_back(try_a_node(context));
  const bool fit = is_fit();

  JsonArray checks;
  std::string text;
  for (const auto& each : findings) {
    checks.emplace_back(JsonObject{{"name", each.name},
                                   {"status", to_string(each.state)},
                                   {"detail", each.detail},
                                   {"hint", each.remedy}});
    text += fmt::format("{:9}{}\n", to_string(each.state), each.describe());
  }
  if (json) {
    context.console.print_json(JsonObject{{"ok", fit}, {"checks", checks}});
  } else {
    const auto* if_fit =
        can_try ? "This machine can run a node."
                : "No fault was found, but a node can be tried only when its components are installed.";
    context.console.print(fmt::format("{}\n{}\n", text, fit ? if_fit : "This machine cannot run a node."));
  }
  return fit ? 0 : 1;
}

}  // namespace

void add_doctor_command(Subcommand root) {
  const auto command = root.add("doctor", "Check that this machine can run a node, and say how to fix it");
  const auto json = std::make_shared<bool>();
  add_output_flag(command, *json);
  command.action([json](const Context& context) { return examine(*json, context); });
}

}  // namespace slipway::cli
