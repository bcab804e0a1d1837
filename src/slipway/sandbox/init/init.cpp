#include "slipway/sandbox/init/init.hpp"

#include <linux/keyctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/process/signals.hpp"
#include "slipway/base/system_error.hpp"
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

class Init {
 public:
  explicit Init(Fd requests) : requests_{std::move(requests)} {}

  void serve() {
    while (true) {
      if (wait_readable(std::array{child_ended_.fd(), requests_.get()}, Deadline{}) == 0) {
        reap();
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
  };

  void carry_out(net::FdMessage& request) {
    auto& answer = request.descriptors.front();
    try {
      const auto json = parse_json(request.text);
      const Fields fields{json};
      if (fields.has("kill")) {
        kill_all(fields.text("kill"));
        net::send_message(answer, "{}");
        return;
      }
      if (!fields.has("arguments")) {
        net::send_message(answer, "{}", {net::make_tcp_socket().get()});
        return;
      }
      Command command{.arguments = fields.texts("arguments")};
      for (const auto& [name, value] : fields.text_map("environment")) command.environment[name] = value;
      const int output = request.descriptors.at(1).get();
      command.descriptors = {{STDOUT_FILENO, output}, {STDERR_FILENO, output}};
      const auto pid = spawn(command);
      children_.emplace(pid, Started{command.arguments.front(), std::move(answer)});
    } catch (const std::exception& error) {
      answer_failure(answer, error);
    }
  }

  void kill_all(const std::string& program) const {
    for (const auto& [pid, child] : children_) {
      if (child.program == program) kill(pid, SIGKILL);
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
};

}  // namespace

void run_init() {
  Fd requests{orders_fd};
  const auto first = getpid() == 1 ? net::receive_message(requests) : std::nullopt;
  if (!first) throw Error{"only Slipway itself can start a node"};
  try {
    const auto layout = Layout::from_json(parse_json(first->text));
    forget_the_caller();
    enter_root(layout);
    leave_session_keyring();
    stop_passing_on_capabilities();
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // the change of user has undone it
    set_up_network(layout);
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
