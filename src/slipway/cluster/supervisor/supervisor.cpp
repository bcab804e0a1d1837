#include "slipway/cluster/supervisor/supervisor.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <thread>

#include "slipway/base/process/signals.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/cluster/channel.hpp"
#include "slipway/cluster/idle_memory.hpp"
#include "slipway/cluster/node/node.hpp"
#include "slipway/cluster/state/failure_record.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/supervisor/control.hpp"
#include "slipway/cluster/supervisor/seed.hpp"
#include "slipway/cluster/supervisor/startup.hpp"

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
      FailureRecord{directory_}.withdraw();
    } catch (const Cancelled&) {
      FailureRecord{directory_}.withdraw();
    } catch (const Error& error) {
      fail(error);
    } catch (const std::exception& error) {
      fail(Error{error.what()});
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

    FailureRecord{directory_}.reserve();
    bool bootstrapped = true;
    if (!directory_.is_committed()) {
      write_keys(directory_, spec_);
      bootstrapped =
          !spec_.snapshot.empty() || plant_seed(directory_, spec_, directory_lock_fd, progress, deadline);
    } else if (!path_exists(directory_.etcd_data())) {
      throw Error{"its data is gone from " + directory_.etcd_data().string(),
                  "restore that directory, or delete the cluster"};
    }
    servers_.start(bootstrapped, progress, deadline);
    control_ = net::listen_unix(directory_.control_socket());
    servers_.start_controllers();
    owner_.send("ready");
    if (spec_.spare) shed_idle_memory();
  }

  /// Returns when the cluster is to stop. Throws if it has failed for good.
  void serve() {
    while (!grace_) {
      auto fds = servers_.group().exit_fds();
      fds.insert(fds.begin(), {signals_.fd(), owner_fd(), control_.get()});
      const auto event = wait_readable(fds, servers_.group().next_restart());
      if (event == 0) return;
      // Before any question is answered.
      tend_servers();
      if (event == 1) hear_owner();
      if (event == 2) hear_visitor();
    }
    if (servers_.node() != nullptr && grace_ > 0s) let_pods_shut_down(*servers_.node());
  }

  void tend_servers() try { servers_.group().tend(); } catch (const NodeLost&) {
    // This thread alone may start servers, so it hears no one meanwhile. The time is less than a stop waits.
    const StopTrigger signalled{{signals_.fd()}};
    servers_.restart_node(Deadline{100s, signalled.token()});
  }

  int owner_fd() const { return is_released_ ? -1 : owner_.fd(); }

  void let_pods_shut_down(Node& node) {
    auto ended = make_pipe();
    const std::jthread shutdown{[&, grace = *grace_](const std::stop_token& stop) {
      try {
        node.shut_down_pods(Deadline{grace, stop});
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): what still runs is killed next
      }
      ended.write.close();
    }};
    const std::array fds{signals_.fd(), ended.read.get(), control_.get()};
    while (grace_ > 0s && wait_readable(fds, Deadline{}) == 2) hear_visitor();
  }

  void hear_owner() {
    const auto message = owner_.receive(Deadline{});
    if (!message) {
      grace_ = 0s;
      return;
    }
    const auto type = text_at(*message, {"type"});
    if (type == "ping") answer_ping(owner_);
    if (type != "release") return;
    if (spec_.spare) move_to(Directory{text_at(*message, {"directory"})});
    write_file_durably(directory_.spec_file(), to_pretty_json(spec_.to_json()));
    directory_.commit();
    is_released_ = true;
    owner_.send("released");
  }

  void move_to(const Directory& home) {
    directory_.move_to(home);
    directory_ = home;
    spec_.name = home.name();
    servers_.note_move(home);
  }

  void answer_ping(const Channel& asker) {
    asker.send(!grace_ && servers_.group().has_vital_servers() ? "alive" : "down");
  }

  void hear_visitor() try {
    Channel visitor{Fd::checked(accept4(control_.get(), nullptr, nullptr, SOCK_CLOEXEC), "cannot accept")};
    const auto message = visitor.receive(Deadline{10s}).value_or(nullptr);
    const auto type = text_at(message, {"type"});
    if (type == "ping") answer_ping(visitor);
    if (type == "status") {
      visitor.send("status", LiveStatus{spec_.controllers, servers_.group().restarts()}.to_json());
    }
    if (type == "stop") grace_ = std::chrono::milliseconds{integer_at(message, {"graceMs"}).value_or(0)};
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a visitor's fault is not the cluster's
  }

  void fail(const Error& error) {
    FailureRecord{directory_}.fill_in(error.message());
    control_.close();
    owner_.send("failed", {{"message", error.message()}, {"hint", error.hint()}});
    servers_.stop_all();
    // The reason and the logs stay for as long as the owner may want them.
    if (directory_.is_committed()) return;
    std::string unheard;
    while (wait_readable(std::array{signals_.fd(), owner_.fd()}, Deadline{}) == 1 &&
           read_some(owner_.fd(), unheard)) {
      unheard.clear();
    }
  }

  Directory directory_;
  SignalQueue signals_{SIGTERM, SIGINT, SIGHUP};
  Channel owner_{Fd{owner_socket_fd}};
  bool is_released_ = false;
  Fd control_;
  Spec spec_;
  /// Set once the cluster is to stop: what its pods get to shut down.
  std::optional<Duration> grace_;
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
