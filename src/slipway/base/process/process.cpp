#include "slipway/base/process/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway {
namespace {

std::vector<std::string> environment_with(const EnvironmentChanges& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!changes.contains(std::string{cut(*entry, "=").before})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& string : strings) {
    if (string.find('\0') != std::string::npos) {
      throw Error{"an argument or a variable for a program holds a NUL character", "remove it"};
    }
    pointers.push_back(string.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

Path locate(const Command& command) {
  const auto& name = command.arguments.at(0);
  if (contains(name, "/")) return std::filesystem::absolute(name);
  const auto changed = command.environment.find("PATH");
  auto found = find_program(name, changed == command.environment.end() ? env("PATH") : changed->second);
  if (!found) throw Error{fmt::format("cannot run {}: it is not on PATH", name)};
  return *found;
}

/// All that the child needs, prepared beforehand: between fork and exec it must not allocate.
class Launch {
 public:
  explicit Launch(const Command& command)
      : command_{command},
        program_{locate(command)},
        arguments_{command.arguments},
        environment_{environment_with(command.environment)},
        argv_{c_strings(arguments_)},
        envp_{c_strings(environment_)} {
    auto wanted = command.descriptors;
    Fd null;
    if (!command.inherit_descriptors) {
      null = open_file("/dev/null", O_RDWR);
      for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        wanted.emplace(stream, null.get());
      }
    }
    // Copies above every target cannot be overwritten while the targets are filled in.
    const int first_free = wanted.empty() ? 3 : wanted.rbegin()->first + 1;
    const auto copy = [&](int fd) {
      return Fd::checked(fcntl(fd, F_DUPFD_CLOEXEC, first_free), "cannot pass on a file descriptor");
    };
    for (const auto& [target, source] : wanted) descriptors_.emplace(target, copy(source));
    failure_.write = copy(failure_.write.get());
  }

  pid_t start() {
    const pid_t parent = getpid();
    // glibc's clone() would need a stack. The bare call behaves like fork.
    const auto pid =
        command_.new_namespaces == 0
            ? fork()
            : static_cast<pid_t>(syscall(SYS_clone, command_.new_namespaces | SIGCHLD, 0, 0, 0, 0));
    if (pid < 0) {
      throw_system_error(command_.new_namespaces == 0 ? "cannot start a process" : "cannot make namespaces");
    }
    if (pid == 0) {
      become_program(parent);
      const int code = errno;
      std::ignore = write(failure_.write.get(), &code, sizeof code);
      _exit(127);
    }
    failure_.write.close();
    if (command_.on_created) open_gate(pid);
    int code = 0;
    if (TEMP_FAILURE_RETRY(read(failure_.read.get(), &code, sizeof code)) > 0) {
      waitpid(pid, nullptr, 0);
      throw_system_error(fmt::format("cannot run {}", program_.string()), code);
    }
    return pid;
  }

 private:
  void open_gate(pid_t child) const {
    try {
      command_.on_created(child);
      write_all(gate_.write.get(), "+");
    } catch (...) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      throw;
    }
  }

  bool pass_gate() const {
    close(gate_.write.get());
    char byte = 0;
    return TEMP_FAILURE_RETRY(read(gate_.read.get(), &byte, 1)) == 1;
  }

  /// Returns only on failure.
  void become_program(pid_t parent) const {
    if (command_.on_created && !pass_gate()) return;
    if (command_.prepare && !command_.prepare()) return;
    // This comes after `prepare`, as a change of credentials undoes it.
    if (command_.die_with_parent && prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return;
    const bool sees_parent = (command_.new_namespaces & CLONE_NEWPID) == 0;
    if (command_.die_with_parent && sees_parent && getppid() != parent) return;
    if (command_.new_session && setsid() < 0) return;
    if (command_.process_group && setpgid(0, *command_.process_group) != 0) return;
    if (!command_.directory.empty() && chdir(command_.directory.c_str()) != 0) return;
    if (!command_.inherit_descriptors) close_others_on_exec();
    for (const auto& [target, source] : descriptors_) {
      if (dup2(source.get(), target) < 0) return;
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execve(program_.c_str(), argv_.data(), envp_.data());
  }

  static void close_others_on_exec() {
    if (close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) == 0) return;
    constexpr int usual_limit = 1024;  // before Linux 5.11
    for (int fd = 3; fd < usual_limit; ++fd) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }

  const Command& command_;
  Path program_;
  std::vector<std::string> arguments_;
  std::vector<std::string> environment_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
  std::map<int, Fd> descriptors_;
  Pipe failure_ = make_pipe();
  Pipe gate_ = command_.on_created ? make_pipe() : Pipe{};
};

ExitStatus reap(pid_t pid) {
  int raw = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &raw, 0));
  return ExitStatus::from_wait(raw);
}

}  // namespace

ExitStatus ExitStatus::from_wait(int raw) {
  if (WIFSIGNALED(raw)) return {.code = 128 + WTERMSIG(raw), .signal = WTERMSIG(raw)};
  return {.code = WEXITSTATUS(raw)};
}

std::string ExitStatus::describe() const {
  if (signal == 0) return fmt::format("exited with code {}", code);
  const char* name = sigabbrev_np(signal);
  return fmt::format("was killed by signal {} (SIG{})", signal, name != nullptr ? name : "RT");
}

pid_t spawn(const Command& command) {
  return Launch{command}.start();
}

Child::Child(const Command& command)
    : pid_{spawn(command)}, pidfd_{static_cast<int>(syscall(SYS_pidfd_open, pid_, 0))} {
  if (!pidfd_) {
    const int code = errno;
    kill(pid_, SIGKILL);
    reap(pid_);
    throw_system_error("cannot watch a child process (Slipway needs Linux 5.3 or later)", code);
  }
}

Child::~Child() {
  if (!pidfd_ || status_) return;
  signal(SIGKILL);
  reap(pid_);
}

void Child::signal(int number) const {
  syscall(SYS_pidfd_send_signal, pidfd_.get(), number, nullptr, 0);
}

std::optional<ExitStatus> Child::wait(const Deadline& deadline) {
  if (status_ || wait_readable(pidfd_.get(), deadline)) return wait();
  return std::nullopt;
}

ExitStatus Child::wait() {
  if (!status_) status_ = reap(pid_);
  return *status_;
}

ExitStatus Child::terminate(Duration grace) {
  signal(SIGTERM);
  if (!wait(Deadline{grace})) signal(SIGKILL);
  return wait();
}

void Child::release() {
  pidfd_.close();
  if (!status_) std::thread{reap, pid_}.detach();
}

Captured capture(Command command, const Deadline& deadline, std::size_t limit) {
  auto output = make_pipe();
  auto errors = make_pipe();
  command.descriptors[STDOUT_FILENO] = output.write.get();
  command.descriptors.emplace(STDERR_FILENO, errors.write.get());
  Child child{command};
  output.write.close();
  errors.write.close();

  // The pipes come first, so they are empty when the exit is seen. A daemon that the program started may
  // hold them open for ever.
  Captured captured;
  const auto& name = command.arguments.front();
  while (true) {
    const auto ready =
        wait_readable(std::array{output.read.get(), errors.read.get(), child.exit_fd()}, deadline);
    if (ready == 2) break;
    if (!ready || deadline.expired()) {
      throw TimedOut{fmt::format("{} did not end within {}", name, format_duration(deadline.timeout()))};
    }
    auto& pipe = ready == 0 ? output.read : errors.read;
    auto& text = ready == 0 ? captured.output : captured.errors;
    if (!read_some(pipe.get(), text)) pipe.close();
    if (text.size() > limit) {
      throw Error{fmt::format("{} printed more than the limit of {}", name, format_size(limit))};
    }
  }
  captured.status = child.wait();
  return captured;
}

Captured run_checked(const Command& command, const Deadline& deadline) {
  auto captured = capture(command, deadline);
  if (captured.status.ok()) return captured;
  const auto words = quote_last_lines(trim(captured.errors).empty() ? captured.output : captured.errors, 15);
  throw Error{fmt::format("{} {}{}{}", Path{command.arguments.front()}.filename().string(),
                          captured.status.describe(), words.empty() ? "" : ":\n", words)};
}

void replace_process(const Command& command) {
  const auto program = locate(command);
  auto arguments = command.arguments;
  auto environment = environment_with(command.environment);
  sigset_t none{};
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  execve(program.c_str(), c_strings(arguments).data(), c_strings(environment).data());
  throw_system_error("cannot run " + program.string());
}

}  // namespace slipway
