#include "slipway/sandbox/init/init.hpp"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/process/signals.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/net/socket/fd_message.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/sandbox/init/interior.hpp"
#include "slipway/sandbox/namespaces.hpp"

namespace slipway::sandbox {
namespace {

void answer_failure(const Fd& socket, const std::exception& error) {
  net::send_message(socket, to_json(JsonObject{{"error", error.what()}}));
}

/// Nothing of the user's session is to reach the programs, nor the containers that they start.
void forget_the_caller() {
  clearenv();
  umask(022);
  for (int number = 1; number < NSIG; ++number) std::ignore = std::signal(number, SIG_DFL);
}

/// Containers inherit this process's session keyring, which must not be the user's. Where a seccomp filter
/// forbids keyrings, it does so for them too.
void leave_session_keyring() {
  if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr) < 0 && errno != ENOSYS && errno != EPERM) {
    throw_system_error("cannot make the node's keyring");
  }
}

void set_sysctls(const StringMap& settings) {
  for (const auto& [name, value] : settings)
    write_all(open_file(Path{"/proc/sys"} / name, O_WRONLY).get(), value + "\n");
}

std::map<Path, Fd> receive_mapped_shares(const Fd& requests, const Layout& layout) {
  std::map<Path, Fd> mounts;
  for (const auto& [inside, share] : layout.shares) {
    auto message = net::receive_message(requests);
    if (message && !message->descriptors.empty()) mounts[inside] = std::move(message->descriptors.front());
  }
  return mounts;
}

std::vector<pid_t> all_processes() {
  std::vector<pid_t> all;
  for (const auto& entry : list_directory("/proc")) {
    if (const auto pid = parse_integer(entry.filename().string())) all.push_back(static_cast<pid_t>(*pid));
  }
  return all;
}

std::vector<pid_t> halted_processes() {
  auto all = all_processes();
  std::erase_if(all, [](pid_t pid) {
    try {
      return !contains(read_file(Path{"/proc"} / std::to_string(pid) / "status"), "\nState:\tT");
    } catch (const Error&) {
      return true;
    }
  });
  return all;
}

class Init {
 public:
  explicit Init(Fd requests) : requests_{std::move(requests)} {}

  void serve() {
    while (true) {
      std::vector fds{child_ended_.fd(), requests_.get()};
      for (const auto& each : freezers_) fds.push_back(each.get());
      for (const auto& [pid, child] : children_) fds.push_back(child.is_attached ? child.answer.get() : -1);
      const int ready = fds.at(wait_readable(fds, Deadline{}).value_or(0));
      if (ready == child_ended_.fd()) {
        reap();
      } else if (ready != requests_.get()) {
        hear_client(ready);
      } else if (auto request = net::receive_message(requests_)) {
        if (!request->descriptors.empty()) carry_out(*request);
      } else {
        return;
      }
    }
  }

 private:
  struct Started {
    std::string program;
    /// Gets its exit status.
    Fd answer;
    bool is_attached;
  };

  void carry_out(net::FdMessage& request) {
    auto& answer = request.descriptors.front();
    try {
      const auto json = parse_json(request.text);
      const Fields fields{json};
      const auto kind = fields.text("request");
      if (kind == "spawn") return start(fields, request.descriptors);
      Fd result;
      if (kind == "socket") result = net::make_socket(number_in(fields, "family"), number_in(fields, "type"));
      if (kind == "signal") signal_all(fields.text("program"), number_in(fields, "signal"));
      if (kind == "freeze") freeze(answer.duplicate());
      net::send_message(answer, "{}", result ? std::vector{result.get()} : std::vector<int>{});
    } catch (const std::exception& error) {
      answer_failure(answer, error);
    }
  }

  static int number_in(const Fields& fields, std::string_view key) {
    return static_cast<int>(fields.count(key, INT_MAX));
  }

  void start(const Fields& fields, std::vector<Fd>& descriptors) {
    const bool is_attached = fields.flag("attached");
    Command command{.arguments = fields.texts("arguments"), .new_session = is_attached};
    for (const auto& [name, value] : fields.text_map("environment")) command.environment[name] = value;
    for (const auto& each : fields.objects("descriptors")) {
      const int given = descriptors.at(1 + command.descriptors.size()).get();
      command.descriptors[number_in(each, "number")] = given;
    }
    const auto pid = spawn(command);
    children_.emplace(pid, Started{command.arguments.front(), std::move(descriptors.front()), is_attached});
  }

  void signal_all(const std::string& program, int signal) const {
    for (const auto& [pid, child] : children_) {
      if (child.program == program && !child.is_attached) kill(pid, signal);
    }
  }

  void freeze(Fd until_closed) {
    if (freezers_.empty()) halted_before_ = halted_processes();
    freezers_.push_back(std::move(until_closed));
    kill(-1, SIGSTOP);
  }

  void thaw() const {
    for (const auto pid : all_processes()) {
      if (std::ranges::count(halted_before_, pid) == 0) kill(pid, SIGCONT);
    }
  }

  void hear_client(int socket) {
    if (std::erase_if(freezers_, [&](const Fd& each) { return each.get() == socket; }) > 0 &&
        freezers_.empty())
      thaw();
    for (auto& [pid, child] : children_) {
      if (child.answer.get() != socket) continue;
      const auto message = net::receive_message(child.answer);
      child.is_attached = message.has_value();
      const auto signal = message ? integer_at(parse_json_or_null(message->text), {"signal"}) : SIGKILL;
      kill(-pid, static_cast<int>(signal.value_or(0)));
    }
  }

  void reap() {
    child_ended_.take();
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (const auto ours = children_.extract(pid)) {
        net::send_message(ours.mapped().answer, to_json(JsonObject{{"status", status}}));
      }
    }
  }

  Fd requests_;
  SignalQueue child_ended_{SIGCHLD};
  std::map<pid_t, Started> children_;
  std::vector<Fd> freezers_;
  std::vector<pid_t> halted_before_;
};

}  // namespace

void run_init() {
  Fd requests{orders_fd};
  const auto first = getpid() == 1 ? net::receive_message(requests) : std::nullopt;
  if (!first) throw Error{"only Slipway itself can start a node"};
  try {
    const auto layout = Layout::from_json(parse_json(first->text));
    forget_the_caller();
    enter_root(layout, receive_mapped_shares(requests, layout));
    leave_session_keyring();
    stop_passing_on_capabilities();
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // the change of user has undone it
    set_sysctls(layout.sysctls);
    if (sethostname(layout.hostname.data(), layout.hostname.size()) != 0) {
      throw_system_error("cannot set the host name");
    }
  } catch (const std::exception& error) {
    return answer_failure(requests, error);
  }
  net::send_message(requests, "{}");
  Init{std::move(requests)}.serve();
}

}  // namespace slipway::sandbox
