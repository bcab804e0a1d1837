#include "slipway/cluster/pool/keeper.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include <list>

#include "slipway/base/process/signals.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/idle_memory.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "slipway/cluster/pool/spare_identity.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/net/socket/fd_message.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

struct Spare {
  Spare(const Spec& spec, const StartOptions& options, Supervised::Priority priority)
      : servers{directory, directory.create(options.stop), spec, options, priority} {}

  Directory directory = Directory::unnamed();
  Supervised servers;
  /// Its connection stays open, so that the last check before the handing out is quick.
  kube::Client client{kube::Kubeconfig{{.path = directory.kubeconfig()}}.connection()};
};

/// A spare that starts on a thread of its own.
struct Refill {
  /// Becomes readable when the thread has set one of the next two.
  Pipe ended = make_pipe();
  std::unique_ptr<Spare> spare;
  std::string problem;
  std::jthread thread;
};

class Keeper {
 public:
  Keeper(std::string id, const Preloader& preloader)
      : status_{.id = std::move(id), .pid = getpid()}, preloader_{preloader} {}
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() { unlink(pool_file(status_.id, ".socket").c_str()); }

  void run() {
    try {
      if (fill_for_starter()) serve();
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the starter has left
    } catch (const Error& error) {
      starter_.send("failed", {{"message", error.message()}, {"hint", error.hint()}});
    }
  }

 private:
  bool fill_for_starter() {
    order_ = starter_.receive(Deadline{1min}).value_or(nullptr);
    spec_ = Spec::from_order(value_at(order_, {"spec"}));
    spec_.spare = true;
    status_.description = text_at(order_, {"description"});
    configure(order_);
    for (const StopTrigger abandoned{{starter_.fd(), signals_.fd()}}; lacks_spares();) {
      const auto progress = starter_.progress();
      progress.status(fmt::format("starting spare {} of {}", spares_.size() + 1, status_.size));
      spares_.push_back(make_spare(progress, abandoned.token(), Supervised::Priority::usual));
    }
    shed_idle_memory();
    listener_ = net::listen_unix(pool_file(status_.id, ".socket"), net::Framing::packets);
    last_request_ = Clock::now();
    return starter_.send("ready") && starter_.receive(Deadline{1min});
  }

  std::unique_ptr<Spare> make_spare(const Progress& progress, const std::stop_token& stop,
                                    Supervised::Priority priority) const {
    const Deadline deadline{std::chrono::milliseconds{integer_at(order_, {"timeoutMs"}).value_or(0)}, stop};
    require_same_identity();
    auto spare =
        std::make_unique<Spare>(spec_, StartOptions{deadline.timeout(), progress, stop, program_}, priority);
    if (const auto& preload = value_at(order_, {"preload"}); !preload.is_null()) {
      preloader_(spare->client, preload, Deadline{deadline.timeout(), stop});
      write_file(content_mark(spare->directory), "");
    }
    if (!spare->servers.is_sound(spare->client, Deadline{deadline.timeout(), stop})) {
      throw spare->servers.failure().value_or(Error{"a new spare does not answer"});
    }
    require_same_identity();
    return spare;
  }

  /// Or else a spare would have read one thing, and go to those who have another.
  void require_same_identity() const {
    if (spare_identity(spec_, text_at(order_, {"content"})) == status_.id) return;
    throw Error{"a program, or a file that a flag names, has changed since the pool was started",
                "start the pool again"};
  }

  void configure(const Json& request) {
    status_.size = integer_at(request, {"size"}).value_or(1);
    idle_ = std::chrono::milliseconds{integer_at(request, {"idleMs"}).value_or(0)};
    last_request_ = Clock::now();
    while (std::ssize(spares_) > status_.size) spares_.pop_back();
  }

  bool lacks_spares() const { return std::ssize(spares_) < status_.size; }

  void serve() {
    for (bool goes_on = true; goes_on && Clock::now() < last_request_ + idle_;) {
      if (lacks_spares() && !refill_) begin_refill();
      std::vector fds{signals_.fd(), listener_.get(), refill_ ? refill_->ended.read.get() : -1};
      for (const auto& spare : spares_) fds.push_back(spare->servers.fd());

      const auto event = wait_readable(fds, Deadline{last_request_ + idle_ - Clock::now()});
      goes_on = event != 0 && (event != 1 || hear_visitor());
      if (event == 2) end_refill();
      spares_.remove_if([](const auto& spare) { return spare->servers.failure().has_value(); });
    }
    listener_.close();
  }

  void begin_refill() {
    // Whoever just took a spare gets the first moments for themselves.
    const auto pause = failures_ == 0 ? 100ms : 1000ms * (1 << std::min(failures_, 6));
    auto& refill = refill_.emplace();
    refill.thread = std::jthread{[this, &refill, pause](const std::stop_token& stop) {
      try {
        Deadline{stop}.pause_for(pause);
        refill.spare = make_spare({}, stop, Supervised::Priority::low);
      } catch (const std::exception& error) {
        refill.problem = cut(error.what(), "\n").before;
      }
      refill.ended.write.close();
    }};
  }

  void end_refill() {
    refill_->thread.join();
    status_.problem = refill_->problem;
    failures_ = refill_->spare ? 0 : failures_ + 1;
    if (refill_->spare && lacks_spares()) spares_.push_back(std::move(refill_->spare));
    refill_.reset();
    if (!lacks_spares()) shed_idle_memory();
  }

  /// Returns whether the pool goes on.
  bool hear_visitor() {
    const Fd visitor{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    const auto message =
        wait_readable(visitor.get(), Deadline{2s}) ? net::receive_message(visitor) : std::nullopt;
    const auto request = parse_json_or_null(message ? message->text : "");
    const auto type = text_at(request, {"type"});
    if (type == "configure") configure(request);
    if (type == "take") {
      hand_out(visitor);
    } else {
      status_.ready = std::ssize(spares_);
      status_.seconds_left = (last_request_ + idle_ - Clock::now()) / 1s;
      net::send_message(visitor, to_json(status_.to_json()));
    }
    return type != "stop";
  }

  /// A spare leaves the pool whether or not the visitor gets it. One that no one holds stops.
  void hand_out(const Fd& visitor) {
    last_request_ = Clock::now();
    while (!spares_.empty()) {
      const auto spare = std::move(spares_.front());
      spares_.pop_front();
      if (!spare->servers.is_sound(spare->client, Deadline{3s})) continue;
      net::send_message(visitor, to_json(to_json_object({{"directory", spare->directory.path()}})),
                        {spare->servers.fd()});
      spare->servers.let_go();
      ++status_.handed_out;
      return;
    }
    net::send_message(visitor, "{}");
  }

  SignalQueue signals_{SIGTERM, SIGINT, SIGHUP};
  Channel starter_{Fd{owner_socket_fd}};
  Path program_ = std::filesystem::read_symlink("/proc/self/exe");
  PoolStatus status_;
  const Preloader& preloader_;
  Json order_;
  Spec spec_;
  Duration idle_{};
  Clock::time_point last_request_;
  int failures_ = 0;
  std::list<std::unique_ptr<Spare>> spares_;
  std::optional<Refill> refill_;
  Fd listener_;
};

}  // namespace

void keep_pool(const std::string& id, const Preloader& preloader) {
  if (!has_owner() || !FileLock::is_held(pool_file(id, ".lock"))) {
    throw Error{"only Slipway itself can start this", "use: slipway pool start"};
  }
  mallopt(M_ARENA_MAX, 1);
  Keeper{id, preloader}.run();
}

}  // namespace slipway::cluster
