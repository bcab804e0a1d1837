#include "slipway/cluster/supervisor/supervisor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <array>
#include <thread>

#include "slipway/base/backoff.hpp"
#include "slipway/base/process/signals.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control.hpp"
#include "slipway/cluster/node/data_plane.hpp"
#include "slipway/cluster/node/images/requests.hpp"
#include "slipway/cluster/state/failure_record.hpp"
#include "slipway/cluster/supervisor/admission.hpp"
#include "slipway/cluster/supervisor/control_server.hpp"
#include "slipway/cluster/supervisor/diagnosis.hpp"
#include "slipway/cluster/supervisor/standalone.hpp"
#include "slipway/cluster/supervisor/startup.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// Brings a cluster to the state that was last asked for, and keeps it there. All but `answer` runs on the
/// main thread.
class Supervisor {
 public:
  Supervisor(Directory directory, Admission admission, Channel& owner, const SignalQueue& signals)
      : directory_{std::move(directory)}, admission_{std::move(admission)}, owner_{owner}, signals_{signals} {
    if (admission_.is_attached) servers_.group().log_to_standard_error();
  }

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
    control_.reset();
    servers_.stop_all();
    if (!directory_.is_committed()) directory_.discard();
  }

 private:
  using Phase = LiveStatus::Phase;
  enum class Goal { running, stopped, gone };

  void start() {
    const StopTrigger abandoned{{owner_.fd(), signals_.fd()}};
    owner_.send("resolved");
    FailureRecord{directory_}.reserve();
    try {
      servers_.start(admission_.resolution.origin, owner_.progress(),
                     Deadline{admission_.timeout, abandoned.token()});
    } catch (const Error& error) {
      throw record_.has_nodes() ? with_diagnosis(error) : error;
    }
    require_identity(admission_.request, admission_.resolution);
    note_running();
    control_.emplace(directory_, std::bind_front(&Supervisor::answer, this));
    owner_.send("ready");
  }

  /// Returns when the supervisor is to end. Throws if the cluster has failed for good.
  void serve() {
    while (true) {
      if (goal_ == Goal::running && phase_ != Phase::running) start_again();
      if (goal_ != Goal::running && phase_ != Phase::stopped) stop();
      if (goal_ == Goal::gone || (goal_ == Goal::stopped && is_released_)) return;
      if (goal_ == Goal::stopped || phase_ == Phase::running) await_event();
    }
  }

  void await_event() try {
    auto fds = servers_.group().exit_fds();
    std::ranges::copy(duty_fds(), std::back_inserter(fds));
    wait_readable(fds, servers_.group().next_restart());
    // Before any question is answered.
    servers_.group().tend(ServerGroup::Phase::running);
    attend();
  } catch (const SandboxLost&) {
    phase_ = Phase::starting;
  }

  std::vector<int> duty_fds() const {
    return {signals_.fd(), is_released_ ? -1 : owner_.fd(), control_->fd()};
  }

  void attend() {
    if (wait_readable(signals_.fd(), Deadline{0s})) aim_for(Goal::gone);
    if (!is_released_ && wait_readable(owner_.fd(), Deadline{0s})) hear_owner();
    control_->run_calls();
  }

  void aim_for(Goal goal, Duration grace = {}) {
    if (goal_ == Goal::gone) return;
    goal_ = goal;
    grace_ = grace;
  }

  /// After a stop, or the loss of the hub.
  void start_again() try {
    phase_ = Phase::starting;
    const StopTrigger signalled{{signals_.fd()}};
    const Deadline deadline{patience_, signalled.token()};
    const auto attend_to_others = [this] {
      attend();
      if (goal_ != Goal::running) throw Cancelled{};
    };
    retry_until({1s, 10s}, deadline, [&] {
      kill_servers();
      attend_to_others();
      recover_components(record_, {.stop = deadline.stop()});
      servers_.start({}, {}, deadline, {duty_fds(), attend_to_others});
    });
    note_running();
  } catch (const Cancelled&) {
    attend();
  }

  void note_running() {
    const std::scoped_lock lock{record_mutex_};
    save_record();
    phase_ = Phase::running;
  }

  /// Runs on a client's thread.
  void save_nodes(const std::vector<NodeRecord>& nodes) {
    const std::scoped_lock lock{record_mutex_};
    record_.data_plane->nodes = nodes;
    save_record();
  }

  void save_record() const {
    const auto text = to_pretty_json(record_.to_json());
    directory_.is_committed() ? write_file_durably(directory_.record_file(), text)
                              : write_file(directory_.record_file(), text);
  }

  void stop() {
    const bool has_pods =
        std::exchange(phase_, Phase::stopping) == Phase::running && servers_.data_plane() != nullptr;
    if (has_pods && grace_ > 0s) let_pods_shut_down(*servers_.data_plane());
    kill_servers();
    phase_ = Phase::stopped;
  }

  void let_pods_shut_down(DataPlane& plane) {
    auto ended = make_pipe();
    const std::jthread shutdown{[&, grace = grace_](const std::stop_token& stop) {
      try {
        plane.shut_down_pods(Deadline{grace, stop});
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): what still runs is killed next
      }
      ended.write.close();
    }};
    auto fds = duty_fds();
    fds.insert(fds.begin(), ended.read.get());
    while (grace_ > 0s && wait_readable(fds, Deadline{}) != 0) attend();
  }

  void kill_servers() {
    if (servers_.data_plane() != nullptr) control_->drop_clients();  // some may be using it
    servers_.stop_all();
  }

  void hear_owner() {
    const auto message = owner_.receive(Deadline{});
    if (!message) return aim_for(Goal::gone);
    if (message->type == "ping") {
      owner_.send(health());
      return;
    }
    message->require_type("release");
    if (admission_.request.spare) move_to(Directory{message->fields().text("directory")});
    directory_.commit();
    is_released_ = true;
    owner_.send("released");
  }

  void move_to(const Directory& home) {
    const std::scoped_lock lock{record_mutex_};
    home.clear_the_way({});
    directory_.move_to(home);
    directory_ = home;
    record_.name = home.name();
    servers_.note_move(home);
    save_record();
  }

  std::string health() {
    return goal_ == Goal::running && phase_ == Phase::running && servers_.group().has_vital_servers()
               ? "alive"
               : "down";
  }

  /// Runs on a client's thread.
  Message answer(const Message& request, const Deadline& deadline) {
    const auto fields = request.fields();
    const auto call = [&](const std::function<void()>& work) { control_->call_supervisor(work, deadline); };
    Message reply{"done"};
    if (request.type == "ping") {
      call([&] { reply.type = health(); });
    } else if (request.type == "status") {
      call([&] { reply = {"status", LiveStatus{phase_, servers_.restarts()}.to_json()}; });
    } else if (request.type == "stop") {
      const Duration grace = 1ms * fields.count("graceMs");
      call([&] { aim_for(Goal::stopped, grace); });
    } else if (request.type == "start") {
      call([&] {
        patience_ = std::max<Duration>(patience_, 1ms * fields.count("timeoutMs"));
        aim_for(Goal::running);
      });
    } else if (request.type == "delete") {
      call([&] {
        if (goal_ != Goal::gone) owner_.send_failure(Error{"it was deleted"});
        aim_for(Goal::gone);
      });
    } else if (request.type == "end-api-server" && !directory_.has_name()) {
      call([&] { servers_.group().stop(record_.api_server()); });
    } else if (request.type == "nodes" || is_about_images(request)) {
      DataPlane* plane = nullptr;
      call([&] { plane = phase_ == Phase::running ? servers_.data_plane() : nullptr; });
      if (plane == nullptr) throw Error{"the cluster has no node that is running", "try again when it is"};
      return plane->answer(request, deadline);
    } else {
      throw Error{fmt::format("the cluster does not know the request \"{}\"", request.type)};
    }
    return reply;
  }

  void fail(const Error& error) {
    FailureRecord{directory_}.fill_in(error.message());
    control_.reset();
    owner_.send_failure(error);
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
  Admission admission_;
  Channel& owner_;
  const SignalQueue& signals_;
  /// For `directory_` and `record_`, while clients are served.
  std::mutex record_mutex_;
  Record record_ = admission_.resolution.record;
  /// For a node's limits, and for a cluster that may outlast the session that started it.
  const std::unique_ptr<sandbox::Delegation> cgroups_ =
      record_.has_nodes() || admission_.durability == Durability::durable
          ? take_own_cgroup("A cluster of Slipway's")
          : nullptr;
  Servers servers_{directory_,           record_,        admission_.durability,
                   admission_.lock.fd(), cgroups_.get(), std::bind_front(&Supervisor::save_nodes, this)};

  Phase phase_ = Phase::starting;
  Goal goal_ = Goal::running;
  /// What pods get to shut down, once the goal is another.
  Duration grace_{};
  /// How long it keeps trying to start the cluster again.
  Duration patience_ = std::max<Duration>(admission_.timeout, 2min);
  bool is_released_ = false;
  std::optional<ControlServer> control_;
};

/// Each connection into the cluster takes two descriptors here.
void allow_many_connections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void supervise(const std::filesystem::path& path) {
  if (!has_owner())
    throw Error{"only Slipway itself can start a supervisor", "use: slipway cluster create NAME"};
  const SignalQueue signals{SIGTERM, SIGINT, SIGHUP};
  Channel owner{Fd{owner_socket_fd}};
  const Directory directory{path};
  try {
    auto admission = admit(owner, directory, signals.fd());
    // Never closed: a free lock is to mean that this process has ended, too.
    std::ignore = fcntl(admission.lock.fd(), F_DUPFD_CLOEXEC, 0);
    allow_many_connections();
    Supervisor{directory, std::move(admission), owner, signals}.run();
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): no one is left to tell
  } catch (const Error& error) {
    owner.send_failure(error);
  }
}

}  // namespace slipway::cluster
