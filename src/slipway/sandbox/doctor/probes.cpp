#include "slipway/sandbox/doctor/probes.hpp"

#include <arpa/inet.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "slipway/sandbox/namespaces.hpp"
#include "slipway/sandbox/netlink.hpp"

namespace slipway::sandbox::probe {
namespace {

using namespace netlink;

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

/// The first answer counts, so only the last message of a request asks for one.
int try_request(int protocol, const std::string& request) {
  return in_new_namespaces([&] {
    const Fd kernel{socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol)};
    return kernel && ask(kernel, request);
  });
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
  return try_request(
      NETLINK_ROUTE,
      message(RTM_NEWLINK, NLM_F_CREATE | NLM_F_ACK,
              bytes_of(ifinfomsg{}) + attribute(IFLA_LINKINFO, text_attribute(IFLA_INFO_KIND, kind))));
}

int address_translation() {
  const auto creating = [](int type, const std::string& attributes, int flags = 0) {
    return message(NFNL_SUBSYS_NFTABLES << 8 | type, NLM_F_CREATE | flags,
                   bytes_of(nfgenmsg{NFPROTO_IPV4}) + attributes);
  };
  const auto edge = [](int type) {
    return message(type, 0, bytes_of(nfgenmsg{.res_id = htons(NFNL_SUBSYS_NFTABLES)}));
  };
  const auto hook = attribute(NFTA_HOOK_HOOKNUM, bytes_of(htonl(NF_INET_POST_ROUTING))) +
                    attribute(NFTA_HOOK_PRIORITY, bytes_of(htonl(0)));
  const auto masquerade = attribute(NFTA_LIST_ELEM, text_attribute(NFTA_EXPR_NAME, "masq"));
  return try_request(
      NETLINK_NETFILTER,
      edge(NFNL_MSG_BATCH_BEGIN) + creating(NFT_MSG_NEWTABLE, text_attribute(NFTA_TABLE_NAME, "t")) +
          creating(NFT_MSG_NEWCHAIN,
                   text_attribute(NFTA_CHAIN_TABLE, "t") + text_attribute(NFTA_CHAIN_NAME, "c") +
                       text_attribute(NFTA_CHAIN_TYPE, "nat") + attribute(NFTA_CHAIN_HOOK, hook)) +
          creating(NFT_MSG_NEWRULE,
                   text_attribute(NFTA_RULE_TABLE, "t") + text_attribute(NFTA_RULE_CHAIN, "c") +
                       attribute(NFTA_RULE_EXPRESSIONS, masquerade),
                   NLM_F_ACK) +
          edge(NFNL_MSG_BATCH_END));
}

}  // namespace slipway::sandbox::probe
