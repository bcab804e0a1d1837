#include "slipway/cluster/envtest/suite.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/pool/pool.hpp"

namespace slipway::cluster {
namespace {

/// The kernel's signal for a parent's death would come when the *thread* ends that has started us, and Go
/// ends threads. An orphan's new parent is in another session.
Fd watch_parent() {
  const auto parent = getppid();
  if (parent == 0 || (getsid(0) != getpid() && getsid(parent) != getsid(0))) return {};
  const auto process = static_cast<int>(syscall(SYS_pidfd_open, parent, 0));
  return process < 0 && errno == ESRCH ? Fd{} : Fd::checked(process, "cannot watch the test's process");
}

bool is_null_device(int stream) {
  struct stat given{};
  struct stat null{};
  return fstat(stream, &given) == 0 && stat("/dev/null", &null) == 0 && S_ISCHR(given.st_mode) &&
         given.st_rdev == null.st_rdev;
}

}  // namespace

Suite::Suite(std::vector<std::string> flags, std::string_view directory_flag)
    : flags_{std::move(flags)}, directory_{value_of(directory_flag)}, process_{watch_parent()} {}

Suite::~Suite() {
  try {
    const bool was_killed = !process_ || wait_readable(process_.get(), Deadline{Duration::zero()});
    if (was_killed && has_scratch_directory()) remove_tree(directory_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): no one is left to tell
  }
}

std::string Suite::value_of(std::string_view name) const {
  const auto start = fmt::format("--{}=", name);
  const auto found = std::find_if(flags_.rbegin(), flags_.rend(),
                                  [&](const std::string& each) { return each.starts_with(start); });
  return found == flags_.rend() ? "" : found->substr(start.size());
}

bool Suite::has_given_only(const StringMap& usual) const {
  return flags_.size() == usual.size() && std::ranges::all_of(usual, [this](const auto& each) {
           return std::ranges::count(flags_, fmt::format("--{}={}", each.first, each.second)) == 1;
         });
}

bool Suite::has_scratch_directory() const {
  return directory_.filename().string().starts_with("k8s_test_framework_");
}

bool Suite::ignores_output() {
  return is_null_device(STDOUT_FILENO) && is_null_device(STDERR_FILENO);
}

std::vector<int> Suite::stop_fds(const std::vector<int>& more) const {
  std::vector fds{signals_.fd(), process_.get()};
  fds.insert(fds.end(), more.begin(), more.end());
  return fds;
}

bool Suite::wants_stop() const {
  return !process_ || wait_readable(stop_fds(), Deadline{Duration::zero()});
}

Child Suite::launch(const Path& program, const std::vector<std::string>& more_flags) const {
  Command command{.arguments = {program}, .inherit_descriptors = true};
  for (const auto* flags : {&flags_, &more_flags})
    command.arguments.insert(command.arguments.end(), flags->begin(), flags->end());
  return Child{command};
}

int Suite::conclude(Child& server, bool is_gentle) const {
  if (!wants_stop()) return server.wait().code;
  if (is_gentle) {
    server.signal(SIGTERM);
    if (process_) wait_readable(std::array{server.exit_fd(), process_.get()}, Deadline{});
  }
  server.signal(SIGKILL);
  server.wait();
  return 0;
}

Path Suite::handover_socket(const std::string& etcd_port) {
  return pool_file(fmt::format("etcd-{}-{}", getppid(), etcd_port), ".socket");
}

}  // namespace slipway::cluster
