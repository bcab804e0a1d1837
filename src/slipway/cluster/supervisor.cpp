#include "slipway/cluster/supervisor.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "slipway/base/signals.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/idle_memory.hpp"
#include "slipway/cluster/keys.hpp"
#include "slipway/cluster/seed.hpp"
#include "slipway/cluster/servers.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

class Supervisor {
 public:
  explicit Supervisor(Directory directory) : directory_{std::move(directory)} {}

  void run() {
    try {
      start();
      serve();
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the owner left during the start
    } catch (const Error& error) {
      report(error);
    } catch (const std::exception& error) {
      report(Error{error.what()});
    }
    servers_.stop_all();
    if (!directory_.is_committed()) directory_.discard();
  }

 private:
  void start() {
    const auto order = owner_.receive(Deadline{1min});
    if (!order) throw Cancelled{};
    if (integer_at(*order, {"protocol"}) != protocol_version) {
      throw Error{"the slipway program is of another release than the library that started it",
                  "set SLIPWAY_PROGRAM to the matching program"};
    }
    spec_ = Spec::from_order(value_at(*order, {"spec"}));
    if (flag_at(*order, {"attached"})) servers_.group().log_to_standard_error();

    // The owner sends nothing before "ready", so a readable socket is a closed one.
    const StopTrigger abandoned{{owner_.fd(), signals_.fd()}};
    const Deadline deadline{std::chrono::milliseconds{integer_at(*order, {"timeoutMs"}).value_or(0)},
                            abandoned.token()};
    const auto progress = owner_.progress();

    bool bootstrapped = true;
    if (!directory_.is_committed()) {
      write_keys(directory_, spec_);
      bootstrapped =
          !spec_.snapshot.empty() || plant_seed(directory_, spec_, directory_lock_fd, progress, deadline);
    } else if (!path_exists(directory_.etcd_data())) {
      throw Error{"its data is gone from " + directory_.etcd_data().string(),
                  "restore that directory, or delete the cluster"};
    }
    remove_tree(directory_.failure_file());
    servers_.start(bootstrapped, progress, deadline);
    owner_.send("ready");
    servers_.start_controllers();
    if (spec_.spare) shed_idle_memory();
  }

  /// Returns when the cluster is to stop. Throws if a server ends.
  void serve() {
    while (true) {
      auto fds = servers_.group().exit_fds();
      fds.insert(fds.begin(), {signals_.fd(), control_ ? control_.get() : owner_.fd()});
      const auto event = wait_readable(fds, Deadline{});
      if (event == 0) return;
      if (event == 1 && !(control_ ? hear_visitor() : hear_owner())) return;
      if (const auto failure = servers_.group().failure()) throw Error{*failure};
    }
  }

  /// These two return whether the cluster goes on.
  bool hear_owner() {
    const auto message = owner_.receive(Deadline{});
    if (!message) return false;
    const auto type = text_at(*message, {"type"});
    if (type == "ping") answer_ping(owner_);
    if (type != "release") return true;
    if (spec_.spare) move_to(Directory{text_at(*message, {"directory"})});
    write_file_durably(directory_.spec_file(), to_pretty_json(spec_.to_json()));
    control_ = net::listen_unix(directory_.control_socket());
    directory_.commit();
    owner_.send("released");
    return true;
  }

  void move_to(const Directory& home) {
    directory_.move_to(home);
    directory_ = home;
    spec_.name = home.name();
    servers_.note_move(home);
  }

  void answer_ping(const Channel& asker) {
    if (!servers_.group().failure()) asker.send("alive");
  }

  bool hear_visitor() {
    try {
      Channel visitor{Fd::checked(accept4(control_.get(), nullptr, nullptr, SOCK_CLOEXEC), "cannot accept")};
      const auto type = text_at(visitor.receive(Deadline{1s}).value_or(nullptr), {"type"});
      if (type == "ping") answer_ping(visitor);
      return type != "stop";
    } catch (const Error&) {
      return true;
    }
  }

  void report(const Error& error) {
    owner_.send("failed", {{"message", error.message()}, {"hint", error.hint()}});
    servers_.stop_all();
    if (directory_.is_committed()) write_file(directory_.failure_file(), error.message());
  }

  Directory directory_;
  SignalQueue signals_{SIGTERM, SIGINT, SIGHUP};
  Channel owner_{Fd{owner_socket_fd}};
  Fd control_;
  Spec spec_;
  Servers servers_{directory_, spec_, directory_lock_fd};
};

/// Each connection into a node takes two descriptors here.
void allow_many_connections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void supervise(const std::filesystem::path& directory) {
  if (!has_owner() || !FileLock::is_held(Directory{directory}.lock_file())) {
    throw Error{"only Slipway itself can start a supervisor", "use: slipway cluster create NAME"};
  }
  umask(077);
  allow_many_connections();
  Supervisor{Directory{directory}}.run();
}

}  // namespace slipway::cluster
