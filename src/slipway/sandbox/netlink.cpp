#include "slipway/sandbox/netlink.hpp"

#include <linux/netlink.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace slipway::sandbox::netlink {

std::string attribute(int type, std::string content) {
  const nlattr header{static_cast<std::uint16_t>(sizeof(nlattr) + content.size()),
                      static_cast<std::uint16_t>(type)};
  content.resize(NLA_ALIGN(content.size()));
  return bytes_of(header) + content;
}

std::string text_attribute(int type, const std::string& text) {
  return attribute(type, text + '\0');
}

std::string message(int type, int flags, const std::string& content) {
  return bytes_of(nlmsghdr{static_cast<std::uint32_t>(sizeof(nlmsghdr) + content.size()),
                           static_cast<std::uint16_t>(type),
                           static_cast<std::uint16_t>(NLM_F_REQUEST | flags)}) +
         content;
}

bool ask(const Fd& kernel, std::string_view request) {
  struct {
    nlmsghdr header;
    nlmsgerr refusal;
  } answer{};
  // With an address, the sender's rights count, and not also those of the process that made the socket.
  const sockaddr_nl address{.nl_family = AF_NETLINK};
  if (sendto(kernel.get(), request.data(), request.size(), 0, reinterpret_cast<const sockaddr*>(&address),
             sizeof address) < 0 ||
      recv(kernel.get(), &answer, sizeof answer, 0) < 0) {
    return false;
  }
  errno = answer.header.nlmsg_type == NLMSG_ERROR ? -answer.refusal.error : 0;
  return errno == 0;
}

}  // namespace slipway::sandbox::netlink
