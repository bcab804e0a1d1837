#include "slipway/net/socket/peer_user.hpp"

#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <set>
#include <sstream>

#include "slipway/base/error.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"

// A socket that its process has closed lingers with no inode, and is then shown as root's.
namespace slipway::net {
namespace {

/// One lookup, however many sockets the host has. It needs a kernel module that some hosts lack.
std::optional<uid_t> ask_socket_diagnostics(const sockaddr_in& peer, const sockaddr_in& local) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } const question{
      {.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
      {.sdiag_family = AF_INET,
       .sdiag_protocol = IPPROTO_TCP,
       .idiag_states = ~0U,
       .id = {.idiag_sport = peer.sin_port,
              .idiag_dport = local.sin_port,
              .idiag_src = {peer.sin_addr.s_addr},
              .idiag_dst = {local.sin_addr.s_addr},
              .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const Fd kernel{socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)};
  const bool found = send(kernel.get(), &question, sizeof question, 0) > 0 &&
                     recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                     answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                     answer.body.id.idiag_dport == local.sin_port && answer.body.idiag_inode != 0;
  return found ? std::optional{answer.body.idiag_uid} : std::nullopt;
}

/// `prefix` stands before each IPv4 address in that table.
std::optional<uid_t> search_socket_table(const Path& file, std::string_view prefix, const sockaddr_in& peer,
                                         const sockaddr_in& local) {
  const auto spelled = [&](const sockaddr_in& each) {
    return fmt::format("{}{:08X}:{:04X}", prefix, each.sin_addr.s_addr, ntohs(each.sin_port));
  };
  const auto table = path_exists(file) ? read_file(file) : "";
  const auto row = cut(table, fmt::format(" {} {} ", spelled(peer), spelled(local))).after;
  std::istringstream columns{std::string{cut(row, "\n").before}};
  std::string skipped;
  uid_t user = 0;
  std::uint64_t inode = 0;
  columns >> skipped >> skipped >> skipped >> skipped >> user >> skipped >> inode;
  return inode != 0 ? std::optional{user} : std::nullopt;
}

}  // namespace

std::optional<uid_t> peer_user(const Fd& connection) {
  sockaddr_in peer{};
  sockaddr_in local{};
  socklen_t size = sizeof peer;
  if (getpeername(connection.get(), reinterpret_cast<sockaddr*>(&peer), &size) != 0 ||
      getsockname(connection.get(), reinterpret_cast<sockaddr*>(&local), &size) != 0) {
    return std::nullopt;
  }
  if (const auto user = ask_socket_diagnostics(peer, local)) return user;
  if (const auto user = search_socket_table("/proc/net/tcp", "", peer, local)) return user;
  // Java, for one, reaches an IPv4 address from an IPv6 socket.
  return search_socket_table("/proc/net/tcp6", fmt::format("{:024X}", htonl(0xFFFF)), peer, local);
}

std::optional<uid_t> udp_port_user(int port) {
  const auto loopback = fmt::format("{:08X}", htonl(INADDR_LOOPBACK));
  std::set<uid_t> users;
  for (const auto* file : {"/proc/net/udp", "/proc/net/udp6"}) {
    std::istringstream table{path_exists(file) ? read_file(file) : ""};
    for (std::string row; std::getline(table, row);) {
      std::istringstream columns{row};
      std::string skipped;
      std::string local;
      uid_t user = 0;
      columns >> skipped >> local >> skipped >> skipped >> skipped >> skipped >> skipped >> user;
      const auto [address, number, found] = cut(local, ":");
      if (columns && number == fmt::format("{:04X}", port) &&
          (address.ends_with(loopback) || consists_of(address, "0"))) {
        users.insert(user);
      }
    }
  }
  return users.size() == 1 ? std::optional{*users.begin()} : std::nullopt;
}

}  // namespace slipway::net
