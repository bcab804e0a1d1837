#include "slipway/cluster/network/firewall/cni.hpp"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/process/own_program.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/network/firewall/firewall.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto cni_version = "0.4.0";

/// A copy, if the file has been replaced since this process began or is closed to a node's root.
Path own_program_for(const SandboxSetup& node) {
  auto program = this_program();
  struct stat status{};
  if (stat(program.c_str(), &status) == 0 && (geteuid() != 0 || (status.st_mode & S_IXOTH) != 0))
    return program;
  program = canonical(node.directory.path) / cni_plugin_name;
  remove_tree(program);
  copy_path("/proc/self/exe", program);
  chmod(program.c_str(), 0755);
  return program;
}

std::vector<Path> own_libraries() {
  std::vector<Path> files;
  dl_iterate_phdr(
      [](dl_phdr_info* each, std::size_t, void* list) {
        if (each->dlpi_name[0] == '/') static_cast<std::vector<Path>*>(list)->emplace_back(each->dlpi_name);
        return 0;
      },
      &files);
  return files;
}

Attachment attachment_in(const Fields& request, const std::string& node) {
  StringMap arguments;
  const auto list = request.text("arguments");
  for (const auto each : split(list, ';')) arguments.emplace(cut(each, "=").before, cut(each, "=").after);
  Attachment pod{node, arguments["K8S_POD_NAMESPACE"], arguments["K8S_POD_NAME"], arguments["K8S_POD_UID"]};
  for (const auto& each : items_at(request.value("result"), {"ips"})) {
    pod.addresses.push_back(net::IpAddress::of(cut(text_at(each, {"address"}), "/").before));
  }
  return pod;
}

void hear_plugin(Channel& plugin, const std::string& node, PodFirewall& firewall,
                 const std::stop_token& stop) try {
  const auto request = plugin.receive(Deadline{1min, stop});
  if (!request) return;
  const auto fields = request->fields();
  const StopTrigger left{{plugin.fd()}, stop};
  if (request->type == "ADD")
    firewall.attach(fields.text("sandbox"), attachment_in(fields, node), Deadline{2min, left.token()});
  if (request->type == "DEL") firewall.detach(fields.text("sandbox"));
  plugin.send("done");
} catch (const Error& error) {
  plugin.send_failure(error);
}

}  // namespace

/// With the bridge plugin, pods would reach Services only on a host that has loaded br_netfilter.
void configure_cni(SandboxSetup& node, const std::vector<net::IpRange>& pod_ranges) {
  JsonArray ranges;
  JsonArray routes;
  for (const auto& range : pod_ranges) {
    ranges.emplace_back(JsonArray(1, JsonObject{{"subnet", range.to_string()}}));
    routes.emplace_back(JsonObject{{"dst", net::IpRange::around(range.first, 0).to_string()}});
  }
  const JsonObject addresses{
      {"type", "host-local"}, {"ranges", ranges}, {"routes", routes}, {"dataDir", "/run/cni"}};
  const JsonArray plugins{JsonObject{{"type", "ptp"}, {"ipam", addresses}},
                          JsonObject{{"type", cni_plugin_name}}};
  node.write(
      "cni/10-slipway.conflist",
      to_pretty_json(JsonObject{{"cniVersion", cni_version}, {"name", "slipway"}, {"plugins", plugins}}));

  node.layout.shown[Path{node_layout::programs} / cni_plugin_name] = own_program_for(node);
  const Path spare = components::spare_library_directory;
  for (const auto& file : own_libraries()) {
    // A package's program looks in ../lib/slipway, where they are also out of other programs' way.
    if (file.parent_path().filename() == "slipway") {
      node.layout.shown.emplace(spare / "slipway" / file.filename(), file);
    } else if (!sandbox::is_system_path(file)) {
      node.layout.shown.emplace(spare / file.filename(), file);
    }
  }
}

std::unique_ptr<net::Acceptor> serve_cni_plugin(const sandbox::Sandbox& sandbox, const std::string& node,
                                                PodFirewall& firewall) {
  auto socket = sandbox.make_socket(AF_UNIX, SOCK_STREAM);
  net::listen_abstract(socket, std::string{cni_plugin_name});
  return std::make_unique<net::Acceptor>(
      std::move(socket), [node, &firewall](const Fd& connection, const std::stop_token& stop) {
        Channel plugin{connection.duplicate()};
        hear_plugin(plugin, node, firewall, stop);
      });
}

CniOutcome run_cni_plugin() try {
  const auto command = env("CNI_COMMAND").value_or("");
  if (command == "VERSION") {
    return {
        to_json(JsonObject{{"cniVersion", cni_version}, {"supportedVersions", JsonArray(1, cni_version)}})};
  }
  const auto configuration = parse_json(read_all(STDIN_FILENO, mebibyte));
  const auto& result = value_at(configuration, {"prevResult"});
  auto socket = net::make_socket(AF_UNIX, SOCK_STREAM);
  net::connect_abstract(socket, std::string{cni_plugin_name});
  Channel supervisor{std::move(socket)};
  supervisor.send(command, {{"sandbox", env("CNI_CONTAINERID").value_or("")},
                            {"arguments", env("CNI_ARGS").value_or("")},
                            {"result", result}});
  if (!supervisor.await("done", {}, Deadline{})) throw Error{"the cluster's supervisor has hung up"};
  return {command == "ADD" ? to_json(result) : ""};
} catch (const Error& error) {
  constexpr int try_again_later = 11;
  return {
      to_json(JsonObject{{"cniVersion", cni_version}, {"code", try_again_later}, {"msg", error.message()}}),
      1};
}

}  // namespace slipway::cluster
