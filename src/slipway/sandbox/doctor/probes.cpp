#include "slipway/sandbox/doctor/probes.hpp"

#include <arpa/inet.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "slipway/sandbox/namespaces.hpp"

namespace slipway::sandbox::probe {
namespace {

/// `attempt` runs in a copy of this process that has only one of its threads, so it must not allocate.
int in_new_namespaces(const std::function<bool()>& attempt) {
  const SingleIdMap as_root{0, 0, geteuid(), getegid()};
  constexpr int flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWCGROUP | SIGCHLD;
  const auto pid = static_cast<pid_t>(syscall(SYS_clone, flags, 0, 0, 0, 0));
  if (pid < 0) return errno;
  if (pid == 0) {
    const bool works =
        as_root.write() && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 && attempt();
    _exit(works ? 0 : errno);
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

bool ask_kernel(int protocol, const auto& request) {
  struct {
    nlmsghdr header;
    nlmsgerr refusal;
  } answer{};
  const Fd kernel{socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol)};
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0 ||
      recv(kernel.get(), &answer, sizeof answer, 0) < 0) {
    return false;
  }
  errno = answer.header.nlmsg_type == NLMSG_ERROR ? -answer.refusal.error : 0;
  return errno == 0;
}

}  // namespace

int namespaces() {
  return in_new_namespaces([] { return true; });
}

int kernel_file_system(const char* type) {
  return in_new_namespaces([type] {
    return mount(type, "/dev", type, MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) == 0;
  });
}

int overlay(const Path& directory) {
  const TempDir scratch{directory};
  for (const auto* name : {"lower", "upper", "work", "merged"}) {
    make_private_directories(scratch.path() / name);
  }
  const int result = in_new_namespaces([&] {
    return chdir(scratch.path().c_str()) == 0 &&
           mount("overlay", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work,userxattr") ==
               0;
  });
  std::error_code absent;
  permissions(scratch.path() / "work/work", std::filesystem::perms::owner_all, absent);  // the kernel's is 0
  return result;
}

int link(const char* kind) {
  struct {
    nlmsghdr header;
    ifinfomsg interface;
    rtattr information;
    rtattr kind_header;
    std::array<char, 16> kind;
  } request{.header = {sizeof request, RTM_NEWLINK, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK},
            .information = {RTA_LENGTH(RTA_LENGTH(sizeof request.kind)), IFLA_LINKINFO},
            .kind_header = {RTA_LENGTH(sizeof request.kind), IFLA_INFO_KIND}};
  std::strncpy(request.kind.data(), kind, request.kind.size() - 1);
  return in_new_namespaces([&] { return ask_kernel(NETLINK_ROUTE, request); });
}

int nftables() {
  struct {
    nlmsghdr header;
    nfgenmsg family;
  } const request{.header = {sizeof request, NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETGEN, NLM_F_REQUEST}};
  return in_new_namespaces([&] { return ask_kernel(NETLINK_NETFILTER, request); });
}

}  // namespace slipway::sandbox::probe
