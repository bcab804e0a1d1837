#include "slipway/cluster/pool/keeper.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <list>

#include "slipway/base/backoff.hpp"
#include "slipway/base/process/own_program.hpp"
#include "slipway/base/process/signals.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/supervisor/standalone.hpp"
#include "slipway/net/socket/fd_message.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

struct Spare {
  explicit Spare(const Request& request) : servers{Directory::unnamed(), request} {}

  Supervised servers;
  const Directory& directory = servers.directory();
  /// Its connection stays open, so that the last check before the handing out is quick.
  kube::Client client{admin_connection(directory, Record::read(directory.record_file()))};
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
      starter_.send_failure(error);
    }
  }

 private:
  bool fill_for_starter() {
    const auto start = starter_.receive(Deadline{1min});
    if (!start) return false;
    start->require_type("start");
    const auto fields = start->fields();
    request_ = Request::from(fields.object("request"));
    preload_ = fields.value("preload");
    timeout_ = 1ms * fields.count("timeoutMs");
    status_.description = fields.text("description");
    configure(fields);
    for (const StopTrigger abandoned{{starter_.fd(), signals_.fd()}}; lacks_spares();) {
      const auto progress = starter_.progress();
      progress.status(fmt::format("starting spare cluster {} of {}", spares_.size() + 1, status_.size));
      spares_.push_back(make_spare(progress, abandoned.token()));
    }
    listener_ = net::listen_unix(pool_file(status_.id, ".socket"), net::Framing::packets);
    last_request_ = Clock::now();
    return starter_.send("ready") && starter_.await("release", {}, Deadline{1min});
  }

  std::unique_ptr<Spare> make_spare(const Progress& progress, const std::stop_token& stop) const {
    auto request = request_;
    request.options.start = {timeout_, progress, stop, program_};
    auto spare = std::make_unique<Spare>(request);
    if (!preload_.is_null()) {
      preloader_(spare->client, preload_, Deadline{timeout_, stop});
      write_file(content_mark(spare->directory), "");
    }
    if (!spare->servers.is_sound(spare->client, Deadline{timeout_, stop})) {
      throw spare->servers.failure().value_or(Error{"a new spare does not answer"});
    }
    return spare;
  }

  void configure(const Fields& settings) {
    status_.size = settings.count("size");
    idle_ = 1ms * settings.count("idleMs");
    last_request_ = Clock::now();
    while (std::ssize(spares_) > status_.size) spares_.pop_back();
  }

  bool lacks_spares() const { return std::ssize(spares_) < status_.size; }

  /// A start would take a core from the tests that are using the pool, so it waits while enough spares are
  /// left.
  Clock::time_point next_refill() const {
    if (!lacks_spares() || refill_) return Clock::time_point::max();
    return last_request_ + (spares_.size() < 2 ? 0s : 5s);
  }

  void serve() {
    for (bool goes_on = true; goes_on && Clock::now() < last_request_ + idle_;) {
      if (Clock::now() >= next_refill()) begin_refill();
      std::vector fds{signals_.fd(), listener_.get(), refill_ ? refill_->ended.read.get() : -1};
      for (const auto& spare : spares_) fds.push_back(spare->servers.fd());

      const auto event =
          wait_readable(fds, Deadline{std::min(last_request_ + idle_, next_refill()) - Clock::now()});
      goes_on = event != 0 && (event != 1 || hear_visitor());
      if (event == 2) end_refill();
      spares_.remove_if([](const auto& spare) { return spare->servers.failure().has_value(); });
    }
    listener_.close();
  }

  void begin_refill() {
    // Whoever just took a spare gets the first moments for themselves.
    const auto pause = failures_ == 0 ? Duration{100ms} : pause_after(failures_, 2s, 1min);
    auto& refill = refill_.emplace();
    refill.thread = std::jthread{[this, &refill, pause](const std::stop_token& stop) {
      try {
        Deadline{stop}.pause_for(pause);
        refill.spare = make_spare({}, stop);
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
  }

  /// Returns whether the pool goes on.
  bool hear_visitor() try {
    const Fd visitor{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    const auto packet =
        wait_readable(visitor.get(), Deadline{2s}) ? net::receive_message(visitor) : std::nullopt;
    if (!packet) return true;
    const auto request = Message::parse(packet->text);
    const auto& type = request.type;
    if (type == "configure") configure(request.fields());
    if (type == "take") {
      hand_out(visitor);
    } else {
      status_.ready = std::ssize(spares_);
      status_.seconds_left = std::max<std::int64_t>((last_request_ + idle_ - Clock::now()) / 1s, 0);
      net::send_message(visitor, to_json(status_.to_json()));
    }
    return type != "stop";
  } catch (const Error&) {
    return true;  // a visitor's fault is not the pool's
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
  Path program_ = this_program();
  PoolStatus status_;
  const Preloader& preloader_;
  Request request_;
  Json preload_;
  Duration timeout_{};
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
  const auto cgroup = take_own_cgroup("A pool of Slipway's");
  Keeper{id, preloader}.run();
}

}  // namespace slipway::cluster
