#include "slipway/cluster/servers/sandboxed.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/oci/pack/host_program.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

void make_open_directory(const Path& path) {
  make_private_directories(path);
  chmod(path.c_str(), 0755);
}

/// They came with the component, or a copy on `PATH` has its own. That one may look for them by their path or
/// by their name, so they are shown under both.
void show_libraries(const components::Component& component, sandbox::Layout& view, const Deadline& deadline) {
  const Path by_name = components::spare_library_directory;
  if (component.is_from_store()) {
    if (component.libraries().empty()) return;
    for (const auto& file : list_directory(component.libraries())) {
      view.shown[by_name / file.filename()] = file;
    }
    return;
  }
  const auto linkage = oci::read_linkage(component.path, deadline).value_or(oci::Linkage{});
  for (const auto& [name, file] : linkage.libraries) {
    if (sandbox::is_system_path(file)) continue;
    view.shown[by_name / name] = file;
    view.shown[file.lexically_normal()] = file;
  }
}

}  // namespace

SandboxSetup::SandboxSetup(const SandboxDirectory& place, const sandbox::IdMap& owners, std::string hostname)
    : directory{place}, ids{owners} {
  make_open_directory(directory.root());
  ids.give_to_root(directory.root());
  write("resolv.conf", fmt::format("nameserver {}\n", address_of(HubAddress::resolver).to_string()));
  // The path may lead through a descriptor of this process.
  const SandboxDirectory real{canonical(directory.path)};
  layout = {.root = real.root(),
            .shown = {{node_layout::configuration, real.configuration()},
                      {"/etc/resolv.conf", real.configuration() / "resolv.conf"}},
            .hostname = std::move(hostname)};
}

/// The directories stay ours, so nothing inside can put a link where we will write.
std::string SandboxSetup::write(const Path& file, std::string_view content) const {
  const auto path = directory.configuration() / file;
  make_open_directory(directory.configuration());
  make_open_directory(path.parent_path());
  write_file(path, content);
  ids.give_to_root(path);
  return node_layout::configuration / file;
}

void SandboxSetup::show(const components::Component& component, const Deadline& deadline) {
  const auto files = components::program_named(component.name).files();
  for (const auto& file : files) {
    layout.shown[Path{node_layout::programs} / file] =
        file == files.front() ? component.path : component.path.parent_path() / file;
  }
  show_libraries(component, layout, deadline);
}

ClusterSandbox::ClusterSandbox(const std::string& name, const SandboxSetup& setup, ServerGroup& servers,
                               const HeldProgram& slipway, const Deadline& deadline) {
  const auto log = servers.open_log(name);
  auto init = servers.command_for(name, {}, log);
  init.directory = setup.layout.root.parent_path();
  servers.adopt_init(name, start(slipway.as_program_of(std::move(init)), setup.layout, setup.ids, deadline));
  door_.emplace(net::listen_unix(setup.directory.door(), net::Framing::packets),
                [this](const Fd& visitor, const std::stop_token&) { admit(visitor); });
}

void ClusterSandbox::launch(const std::string& name, ServerGroup& servers,
                            const std::function<sandbox::InnerCommand()>& command) const {
  servers.launch(name, Role::auxiliary, [this, name, &servers, command] {
    const auto log = servers.open_log(name);
    auto logging = command();
    logging.descriptors = {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}};
    return spawn(logging);
  });
}

void ClusterSandbox::await_listener(const net::SocketAddress& place, const Deadline& deadline) const {
  if (poll_until({10ms, 10ms}, deadline, [&] { return connect(place, deadline.at_most(20ms)); })) return;
  throw TimedOut{"nothing answers at " + place.to_string()};
}

void ClusterSandbox::load_rules(std::string_view script, const Deadline& deadline) const {
  const auto file = make_memory_file("rules");
  write_all(file.get(), script);
  lseek(file.get(), 0, SEEK_SET);
  auto command = tool_command({"nft", "-f", "-"});
  command.descriptors[STDIN_FILENO] = file.get();
  run(std::move(command), deadline);
}

sandbox::InnerCommand tool_command(std::vector<std::string> arguments) {
  return {std::move(arguments),
          {{"PATH", fmt::format("{}:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", node_layout::programs)},
           {"HOME", "/root"},
           {"LD_LIBRARY_PATH", std::string{components::spare_library_directory}}}};
}

/// The zeros keep it from setting sysctls that belong to the host.
sandbox::InnerCommand configure_proxy(const SandboxSetup& setup, const Directory& directory,
                                      const Record& record, const std::vector<net::IpRange>& own_ranges) {
  JsonObject gates;
  for (const auto gate : split(record.feature_gates, ','))
    gates[cut(gate, "=").before] = gate.ends_with("=true");
  if (record.component("kube-proxy").version < components::Version{1, 31}) gates["NFTablesProxyMode"] = true;
  const auto kubeconfig =
      setup.write("kube-proxy.kubeconfig", inner_kubeconfig(directory, "system:kube-proxy"));
  const auto settings =
      fmt::format(R"(apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
featureGates: {gates}
clientConnection: {{kubeconfig: {kubeconfig}}}
clusterCIDR: "{ranges}"
oomScoreAdj: {oom_score}
mode: nftables
nftables: {{minSyncPeriod: 10ms}}
conntrack: {{maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}}
)",
                  fmt::arg("oom_score", own_oom_score()), fmt::arg("gates", to_json(gates)),
                  fmt::arg("kubeconfig", kubeconfig), fmt::arg("ranges", join(to_strings(own_ranges), ",")));
  auto merged = document::read_values(settings, "built-in settings").at(0).as_object();
  lay_over(merged, record.data_plane->system.kube_proxy);
  return tool_command({"kube-proxy", "--config", setup.write("kube-proxy.yaml", document::to_yaml(merged))});
}

std::string inner_kubeconfig(const Directory& directory, const std::string& user,
                             const std::vector<std::string>& groups) {
  auto credential = issue_certificate(directory, {.common_name = user, .organizations = groups});
  const net::SocketAddress server{address_of(HubAddress::control_plane), node_layout::api_port};
  return kube::format_kubeconfig({.server = "https://" + server.to_string(),
                                  .ca_pem = read_file(directory.path() / key_files::authority),
                                  .certificate_pem = std::move(credential.certificate_pem),
                                  .key_pem = std::move(credential.key_pem),
                                  .disable_compression = true},
                                 "slipway");
}

int own_oom_score() {
  return static_cast<int>(parse_integer(trim(read_file("/proc/self/oom_score_adj"))).value_or(0));
}

}  // namespace slipway::cluster
