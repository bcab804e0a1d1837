#include "slipway/cluster/outbound.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/base/text.hpp"
#include "slipway/cluster/node_layout.hpp"
#include "slipway/sandbox/doctor.hpp"
#include "slipway/sandbox/namespaces.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto program = "slirp4netns";

bool host_has_default_route() {
  const auto table = read_file("/proc/net/route");
  return std::ranges::any_of(
      split(table, '\n'), [](std::string_view row) { return cut(row, "\t").after.starts_with("00000000"); });
}

Child launch(const Directory& directory, const Spec& spec, pid_t init, const ServerGroup& servers,
             const Deadline& deadline) {
  if (!spec.components.contains(program)) {
    throw Error{"slirp4netns is not installed; try: slipway components install slirp4netns"};
  }
  if (const auto tun = sandbox::examine_tun(); !tun.remedy.empty()) {
    throw Error{fmt::format("{}; to mend it: {}", tun.detail, tun.remedy)};
  }

  constexpr int ready_fd = 5;
  const auto& component = spec.component(program);
  const auto log = servers.open_log(program);
  auto ready = make_pipe();
  auto command =
      servers.command_for({component.path, "--configure", "--mtu=65520", "--disable-host-loopback",
                           "--enable-sandbox", "--enable-seccomp", fmt::format("--ready-fd={}", ready_fd),
                           "--exit-fd=0", std::to_string(init), node_layout::outbound_interface},
                          log);
  // Run by root, its sandbox unmounts what it does not need while it still shares those mounts with the host.
  if (geteuid() == 0) command.prepare = sandbox::isolate_mounts;
  command.descriptors[ready_fd] = ready.write.get();
  if (!component.libraries().empty()) command.environment["LD_LIBRARY_PATH"] = component.libraries();

  // It changes its credentials, after which the kernel would not kill it with us. So it also gets a pipe
  // whose other end only our exit closes.
  static const auto lifeline = make_pipe();
  command.descriptors[0] = lifeline.read.get();
  Child child{command};
  ready.write.close();

  std::string word;
  if (wait_readable(ready.read.get(), deadline.at_most(20s)) && read_some(ready.read.get(), word)) {
    return child;
  }
  throw Error{"slirp4netns did not start:\n" + quote_log(directory.log_of(program), 3)};
}

}  // namespace

bool start_outbound(const Directory& directory, const Spec& spec, const sandbox::Sandbox& sandbox,
                    ServerGroup& servers, const Progress& progress, const Deadline& deadline) {
  try {
    servers.adopt(program, launch(directory, spec, sandbox.pid(), servers, deadline));
  } catch (const Error& error) {
    progress.notice("pods have no outbound traffic, and images cannot be pulled from outside: " +
                    error.message());
    return false;
  }
  if (!host_has_default_route()) {
    progress.notice("this machine is offline, so pods have no outbound traffic until it has a default route");
  }
  return true;
}

}  // namespace slipway::cluster
