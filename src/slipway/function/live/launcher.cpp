#include "slipway/function/live/launcher.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <list>

#include "slipway/archive/tar_reader.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/process/signals.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/invoke/local_run.hpp"
#include "slipway/function/live/switchboard.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::function {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

/// After this, no watch is taken to be there, and the image's own build starts.
constexpr auto patience_for_first_feed = 10s;
constexpr auto time_to_finish = 30s;

/// Beside the program, since /tmp may be a small volume.
FileSlice receive_layer(int socket, std::uint64_t size, const Deadline& deadline) {
  const auto file = std::make_shared<Fd>(open_file(Path{image_program}.parent_path(), O_TMPFILE | O_RDWR));
  std::string piece(mebibyte, '\0');
  for (auto left = size; left > 0;) {
    const auto count = wait_readable(socket, deadline)
                           ? recv(socket, piece.data(), std::min<std::uint64_t>(left, piece.size()), 0)
                           : 0;
    if (count <= 0) throw Error{"the build was cut short"};
    write_all(file->get(), std::string_view{piece}.substr(0, count));
    left -= count;
  }
  return {file, 0, size};
}

/// A file is unlinked and made anew, so that the running process keeps what it has open.
void unpack_in_place(const FileSlice& layer, const Deadline& deadline) {
  using Type = archive::TarReader::Entry::Type;
  archive::TarReader reader{layer, "the build", deadline};
  while (const auto entry = reader.next()) {
    const auto path = (Path{"/"} / entry->path / "").lexically_normal().parent_path();
    if (entry->type == Type::directory && is_directory(fs::symlink_status(path))) continue;
    remove_tree(path);
    if (entry->type == Type::directory) fs::create_directories(path);
    if (entry->type == Type::symbolic_link) fs::create_symlink(entry->link_target, path);
    if (entry->type != Type::file) continue;
    const auto file = open_file(path, O_WRONLY | O_CREAT, entry->executable ? 0755 : 0644);
    reader.copy_to([&](std::string_view bytes) { write_all(file.get(), bytes); });
  }
}

class Launcher {
 public:
  explicit Launcher(std::span<const std::string> arguments)
      : token_digest_{arguments.front()}, command_{arguments.begin() + 1, arguments.end()} {}

  int run() {
    const Deadline unfed{patience_for_first_feed};
    while (true) {
      const std::array sources{signals_.fd(), feeds_.get()};
      const auto ready = wait_readable(sources, !serving_          ? unfed
                                                : leaving_.empty() ? Deadline{}
                                                                   : Deadline{50ms});
      if (!ready && !serving_) serve(start());
      if (ready == 1)
        answer(Fd::checked(accept4(feeds_.get(), nullptr, nullptr, SOCK_CLOEXEC), "cannot accept a build"));
      if (ready == 0) {
        const auto signal = signals_.take().number;
        if (signal != SIGCHLD && !serving_) return 0;
        if (signal != SIGCHLD) serving_->process.signal(signal);
      }
      leaving_.remove_if(has_left);
      if (const auto status = serving_ ? serving_->process.wait(Deadline{0s}) : std::nullopt)
        return status->code;
      reap_orphans();
    }
  }

 private:
  struct Running {
    Child process;
    std::shared_ptr<Switchboard::Backend> backend;
    Deadline leave_by;
  };

  Running start() const {
    const auto port = net::reserve_port().number;
    Command command{.arguments = command_,
                    .environment = listen_variables("127.0.0.1", port),
                    .inherit_descriptors = true};
    // Python tells a stale .pyc by its source's size and the second of its change.
    command.environment["PYTHONDONTWRITEBYTECODE"] = "1";
    return {Child{command}, std::make_shared<Switchboard::Backend>(port), Deadline{}};
  }

  void serve(Running next) {
    switchboard_.lead_to(next.backend);
    if (serving_) leaving_.emplace_back(std::move(*serving_)).leave_by = Deadline{time_to_finish};
    serving_.emplace(std::move(next));
  }

  /// It is told to end once it has begun to answer all its requests.
  static bool has_left(Running& old) {
    if (old.backend->unanswered == 0 && !old.backend->is_ending.exchange(true)) old.process.signal(SIGTERM);
    if (!old.leave_by.expired()) return old.process.wait(Deadline{0s}).has_value();
    old.backend->is_ending = false;  // what the kill cuts short must be closed
    return true;
  }

  void answer(const Fd& feed) {
    JsonObject result;
    try {
      take_build(feed.get());
    } catch (const Error& error) {
      result["error"] = error.message();
    } catch (const Cancelled&) {
      return;  // a later save has overtaken this one
    } catch (const fs::filesystem_error& error) {
      result["error"] = error.what();
    }
    const auto line = to_json(result) + "\n";
    send(feed.get(), line.data(), line.size(), MSG_NOSIGNAL);
  }

  void take_build(int feed) {
    const auto line = parse_json(read_feed_line(feed, Deadline{10s}));
    const Fields order{line};
    if (sha256_hex(order.text("token")) != token_digest_) throw Error{"another watch has started this pod"};
    const Deadline deadline{Duration{1ms * order.count("timeoutMs")}};
    std::vector<FileSlice> layers;
    for (const auto& layer : order.objects("layers"))
      layers.push_back(receive_layer(feed, layer.count("size"), deadline));
    const auto removed = order.texts("remove");
    if (serving_ && layers.empty() && removed.empty()) return;
    for (const auto& path : removed) remove_tree(Path{"/"} / path);
    for (const auto& layer : layers) unpack_in_place(layer, deadline);
    auto next = start();
    // The first is the kubelet's to probe.
    if (serving_) {
      const StopTrigger hung_up{{feed}};
      await_readiness(next.process, fmt::format("http://127.0.0.1:{}", next.backend->port),
                      order.text("readinessPath"), deadline.with_stop(hung_up.token()));
    }
    serve(std::move(next));
  }

  void reap_orphans() const {
    for (siginfo_t ended{}; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
         ended = {}) {
      const auto is_it = [&](const Running& each) { return each.process.pid() == ended.si_pid; };
      if ((serving_ && is_it(*serving_)) || std::ranges::any_of(leaving_, is_it)) return;
      waitpid(ended.si_pid, nullptr, 0);
    }
  }

  const std::string token_digest_;
  const std::vector<std::string> command_;
  const SignalQueue signals_{SIGTERM, SIGINT, SIGCHLD};
  const Fd feeds_ = net::listen_tcp(fmt::format("127.0.0.1:{}", feed_port));
  std::optional<Running> serving_;
  std::list<Running> leaving_;
  /// It goes first, and so passes on the last answers.
  Switchboard switchboard_{net::listen_tcp(fmt::format(":{}", container_port))};
};

}  // namespace

int run_launcher(std::span<const std::string> arguments) {
  return Launcher{arguments}.run();
}

std::string read_feed_line(int socket, const Deadline& deadline) {
  std::string line;
  for (char byte = 0; byte != '\n'; line += byte) {
    if (line.size() > 64 * mebibyte || !wait_readable(socket, deadline) || recv(socket, &byte, 1, 0) != 1) {
      throw Error{"the connection between the watch and the pod has ended"};
    }
  }
  return line;
}

}  // namespace slipway::function
