#include "slipway/sandbox/interfaces.hpp"

#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include "slipway/base/system_error.hpp"
#include "slipway/sandbox/netlink.hpp"

namespace slipway::sandbox {
namespace {

using namespace netlink;

/// That of slirp4netns, through which images are pulled.
constexpr std::uint32_t cable_mtu = 65520;

std::string link_named(const std::string& name, ifinfomsg settings = {}) {
  return bytes_of(settings) + text_attribute(IFLA_IFNAME, name);
}

/// Without ARP an interface sends to its own hardware address, so both ends have the same.
std::string cable_end(const std::string& name) {
  return link_named(name, {.ifi_flags = IFF_NOARP, .ifi_change = IFF_NOARP}) +
         attribute(IFLA_ADDRESS, std::string(6, '\2')) + attribute(IFLA_MTU, bytes_of(cable_mtu));
}

}  // namespace

Interfaces::Interfaces(const Sandbox& sandbox) : kernel_{sandbox.make_socket(AF_NETLINK, SOCK_RAW)} {}

/// A bridge without ports does the work of a dummy interface, which fewer kernels have.
void Interfaces::add_anchor(const std::string& name) const {
  request(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL,
          link_named(name) + attribute(IFLA_LINKINFO, text_attribute(IFLA_INFO_KIND, "bridge")),
          "create the bridge " + name);
}

void Interfaces::add_cable(const std::string& name, const Sandbox& other,
                           const std::string& name_there) const {
  const auto far_end = cable_end(name_there) + attribute(IFLA_NET_NS_PID, bytes_of(other.pid()));
  request(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL,
          cable_end(name) +
              attribute(IFLA_LINKINFO, text_attribute(IFLA_INFO_KIND, "veth") +
                                           attribute(IFLA_INFO_DATA, attribute(VETH_INFO_PEER, far_end))),
          "create the veth pair " + name);
}

void Interfaces::remove(const std::string& name) const {
  if (!ask(kernel_, message(RTM_DELLINK, NLM_F_ACK, link_named(name))) && errno != ENODEV) {
    throw_system_error("cannot remove " + name);
  }
}

void Interfaces::set_up(const std::string& name, bool is_up) const {
  request(RTM_SETLINK, 0, link_named(name, {.ifi_flags = is_up ? unsigned{IFF_UP} : 0, .ifi_change = IFF_UP}),
          "change the state of " + name);
}

void Interfaces::add_address(const std::string& name, const net::IpAddress& address) const {
  const ifaddrmsg head{.ifa_family = static_cast<std::uint8_t>(address.family()),
                       .ifa_prefixlen = static_cast<std::uint8_t>(address.bits()),
                       .ifa_flags = IFA_F_NODAD,
                       .ifa_index = static_cast<std::uint32_t>(index_of(name))};
  request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE, bytes_of(head) + attribute(IFA_LOCAL, address.bytes()),
          "take the address " + address.to_string());
}

void Interfaces::add_route(const Route& route) const {
  const auto& [first, bits] = route.destination;
  auto content =
      bytes_of(rtmsg{
          .rtm_family = static_cast<std::uint8_t>(first.family()),
          .rtm_dst_len = static_cast<std::uint8_t>(bits),
          .rtm_table = RT_TABLE_MAIN,
          .rtm_protocol = RTPROT_STATIC,
          .rtm_type = static_cast<std::uint8_t>(route.interface.empty() ? RTN_UNREACHABLE : RTN_UNICAST),
          .rtm_flags = route.gateway ? unsigned{RTNH_F_ONLINK} : 0}) +
      attribute(RTA_DST, first.bytes());
  // A route to nowhere yields to one for the very same range.
  content += route.interface.empty() ? attribute(RTA_PRIORITY, bytes_of(2048))
                                     : attribute(RTA_OIF, bytes_of(index_of(route.interface)));
  if (route.gateway) content += attribute(RTA_GATEWAY, route.gateway->bytes());
  if (route.source) content += attribute(RTA_PREFSRC, route.source->bytes());
  request(RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE, content,
          "add a route to " + route.destination.to_string());
}

int Interfaces::index_of(const std::string& name) const {
  ifreq question{};
  name.copy(question.ifr_name, IFNAMSIZ - 1);
  if (ioctl(kernel_.get(), SIOCGIFINDEX, &question) != 0) throw_system_error("cannot find " + name);
  return question.ifr_ifindex;
}

void Interfaces::request(int type, int flags, const std::string& content, const std::string& action) const {
  const auto bytes = message(type, flags | NLM_F_ACK, content);
  if (ask(kernel_, bytes)) return;
  const int code = errno;
  throw_system_error("cannot " + action, code);
}

}  // namespace slipway::sandbox
