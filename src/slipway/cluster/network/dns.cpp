#include "slipway/cluster/network/dns.hpp"

#include <fmt/core.h>

#include <csignal>

#include "slipway/base/text/text.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto dns_files = "coredns";
constexpr auto dns_files_inside = "/etc/coredns";
constexpr auto host_resolver = "/etc/resolv.conf";

constexpr auto usual_corefile = R"(.:53 {
    errors
    kubernetes cluster.local in-addr.arpa ip6.arpa {
       pods insecure
    }
    forward . /etc/resolv.conf
}
)";

/// It takes the resolver's place.
constexpr auto dead_end = "127.0.0.53:10053";
constexpr auto dead_end_server = R"(
.:10053 {
    bind 127.0.0.53
    template ANY ANY {
       rcode NXDOMAIN
    }
}
)";

std::string peers_server() {
  const auto answering = [](std::string_view type, net::IpVersion version) {
    return fmt::format("    template IN {0} {{\n       answer \"{{{{ .Name }}}} 30 IN {0} {1}\"\n    }}\n",
                       type, address_of(HubAddress::peers, version).to_string());
  };
  return fmt::format("\n{}:53 {{\n{}{}}}\n", peer_domain, answering("A", net::IpVersion::v4),
                     answering("AAAA", net::IpVersion::v6));
}

}  // namespace

void ClusterDns::prepare(SandboxSetup& hub) {
  remove_tree(hub.directory.configuration() / dns_files);
  hub.write(Path{dns_files} / "Corefile", "");
  hub.layout.shown[dns_files_inside] = canonical(hub.directory.configuration() / dns_files);
}

Json ClusterDns::config_map() {
  return JsonObject{{"metadata", JsonObject{{"namespace", "kube-system"}, {"name", "coredns"}}},
                    {"data", JsonObject{{"Corefile", usual_corefile}}}};
}

ClusterDns::ClusterDns(const Directory& directory, const Record& record, const SandboxSetup& setup,
                       const ClusterSandbox& hub, ServerGroup& servers, bool has_outbound)
    : setup_{setup},
      hub_{hub},
      has_outbound_{has_outbound},
      has_peers_{!record.peer_network.empty()},
      kubeconfig_{
          setup.write("coredns.kubeconfig", inner_kubeconfig(directory, "coredns", {"system:masters"}))} {
  write(string_map_at(config_map(), {"data"}));
  hub.launch("coredns", servers,
             [] { return tool_command({"coredns", "-conf", Path{dns_files_inside} / "Corefile"}); });
}

void ClusterDns::follow(kube::Client& client, const Progress& progress) {
  const auto load = [this](const kube::WatchEvent& event) {
    if (event.type == kube::WatchEvent::Type::deleted || event.objects.empty()) return;
    auto files = string_map_at(event.objects.front(), {"data"});
    if (files == files_) return;
    write(std::move(files));
    hub_.signal("coredns", SIGUSR1, Deadline{1min});
  };
  follower_.emplace(client,
                    kube::Collection{.resource = kube::builtin::config_maps(),
                                     .namespace_name = "kube-system",
                                     .name = "coredns",
                                     .quiet = true,
                                     .watch_length = 1h},
                    controller::Follower::Listener{
                        load, [progress](const Error& error) { progress.warning(error.message()); }});
}

/// A Corefile is written for a pod, which has a service account and hears of no change.
std::string ClusterDns::adapted(std::string_view corefile) const {
  std::string text;
  for (const auto whole_line : split(corefile, '\n')) {
    const auto line = trim(cut(whole_line, "#").before);
    const auto directive = line.substr(0, line.find_first_of(" \t"));
    if (directive == "kubernetes") {
      const auto credentials = fmt::format("kubeconfig {} slipway", kubeconfig_);
      text += line.ends_with('{') ? fmt::format("{}\n{}", line, credentials)
                                  : fmt::format("{} {{\n{}\n}}", line, credentials);
    } else if (const auto parts = cut(line, host_resolver);
               directive == "forward" && parts.found && !has_outbound_) {
      text += fmt::format("{}{}{}", parts.before, dead_end, parts.after);
    } else if (directive != "reload") {
      text += whole_line;
    }
    text += "\n";
  }
  return text + (has_outbound_ ? "" : dead_end_server) + (has_peers_ ? peers_server() : "");
}

/// The API server allows no key that is a path.
void ClusterDns::write(StringMap files) {
  for (const auto& [name, content] : files)
    setup_.write(Path{dns_files} / name, name == "Corefile" ? adapted(content) : content);
  for (const auto& [name, content] : files_) {
    if (!files.contains(name) && name != "Corefile")
      remove_tree(setup_.directory.configuration() / dns_files / name);
  }
  files_ = std::move(files);
}

}  // namespace slipway::cluster
