#include "slipway/cluster/network/outbound.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/servers/held_program.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/sandbox/doctor/doctor.hpp"
#include "slipway/sandbox/namespaces.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto program = "slirp4netns";

void require_means(const Record& record) {
  if (!record.components.contains(program)) {
    throw Error{"slirp4netns is not installed; try: slipway components install slirp4netns"};
  }
  if (const auto tun = sandbox::examine_tun(); !tun.remedy.empty()) {
    throw Error{fmt::format("{}; to fix it: {}", tun.detail, tun.remedy)};
  }
}

/// A copy of those that came with the component, for a restart after the cache was deleted.
Path libraries_in(const Directory& directory) {
  return directory.hub().path / "slirp4netns-libraries";
}

Child launch(const HeldProgram& file, pid_t init, ServerGroup& servers, const std::stop_token& stop) {
  constexpr int ready_fd = 5;
  const auto& directory = servers.directory();
  const auto log = servers.open_log(program);
  auto ready = make_pipe();
  auto command = file.as_program_of(
      servers.command_for(program,
                          {"--configure", "--mtu=65520", "--disable-host-loopback", "--enable-sandbox",
                           "--enable-seccomp", fmt::format("--ready-fd={}", ready_fd), "--exit-fd=0",
                           std::to_string(init), node_layout::outbound_interface},
                          log));
  // Run by root, its sandbox unmounts what it does not need while it still shares those mounts with the host.
  if (geteuid() == 0) command.prepare = sandbox::isolate_mounts;
  command.descriptors[ready_fd] = ready.write.get();
  if (path_exists(libraries_in(directory))) command.environment["LD_LIBRARY_PATH"] = libraries_in(directory);

  // It changes its credentials, after which the kernel would not kill it with us. So it also gets a pipe
  // whose other end only our exit closes.
  static const auto lifeline = make_pipe();
  command.descriptors[0] = lifeline.read.get();
  Child child{command};
  ready.write.close();

  std::string word;
  if (wait_readable(ready.read.get(), Deadline{20s, stop}) && read_some(ready.read.get(), word)) {
    return child;
  }
  throw Error{"slirp4netns did not start:\n" + quote_log(directory.log_of(program), 3)};
}

}  // namespace

bool start_outbound(const Record& record, const sandbox::Sandbox& sandbox, ServerGroup& servers,
                    const Progress& progress, const std::stop_token& stop) {
  try {
    require_means(record);
    const auto& component = record.component(program);
    remove_tree(libraries_in(servers.directory()));
    if (!component.libraries().empty()) copy_path(component.libraries(), libraries_in(servers.directory()));
    servers.launch(
        program, Role::auxiliary,
        [&servers, stop, init = sandbox.pid(), file = std::make_shared<HeldProgram>(component.path)] {
          return launch(*file, init, servers, stop);
        });
  } catch (const Error& error) {
    progress.notice("pods have no outbound traffic, and images cannot be pulled from outside: " +
                    error.message());
    return false;
  }
  if (!net::has_default_route()) {
    progress.notice("this machine is offline, so pods have no outbound traffic until it has a default route");
  }
  return true;
}

}  // namespace slipway::cluster
