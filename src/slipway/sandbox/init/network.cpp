#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <net/route.h>
#include <sys/ioctl.h>

#include <bit>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/sandbox/init/interior.hpp"

namespace slipway::sandbox {
namespace {

sockaddr socket_address(const std::string& text) {
  sockaddr_in address{.sin_family = AF_INET};
  if (inet_pton(AF_INET, text.c_str(), &address.sin_addr) != 1) throw Error{text + " is not an address"};
  return std::bit_cast<sockaddr>(address);
}

class Interface {
 public:
  explicit Interface(std::string name) : name_{std::move(name)} {}

  void create_as_bridge() { control(SIOCBRADDBR, name_.data(), "create the bridge"); }

  void set_address(const std::string& address, const std::string& mask) {
    auto request = named_request();
    request.ifr_addr = socket_address(address);
    control(SIOCSIFADDR, &request, "give an address to");
    request.ifr_netmask = socket_address(mask);
    control(SIOCSIFNETMASK, &request, "give a network to");
  }

  void bring_up() {
    auto request = named_request();
    control(SIOCGIFFLAGS, &request, "read the state of");
    request.ifr_flags = static_cast<short>(request.ifr_flags | IFF_UP);
    control(SIOCSIFFLAGS, &request, "bring up");
  }

  void add_route(const std::string& network, const std::string& mask) {
    rtentry route{.rt_dst = socket_address(network),
                  .rt_genmask = socket_address(mask),
                  .rt_flags = RTF_UP,
                  .rt_dev = name_.data()};
    control(SIOCADDRT, &route, "add a route through");
  }

 private:
  ifreq named_request() const {
    ifreq request{};
    name_.copy(request.ifr_name, IFNAMSIZ - 1);
    return request;
  }

  void control(unsigned long request, void* argument, std::string_view action) const {
    if (ioctl(socket_.get(), request, argument) != 0) {
      throw_system_error(fmt::format("cannot {} {}", action, name_));
    }
  }

  std::string name_;
  Fd socket_ = net::make_tcp_socket();
};

void set_sysctl(std::string_view name, std::string_view value) {
  write_all(open_file(Path{"/proc/sys/net/ipv4"} / name, O_WRONLY).get(), value);
}

}  // namespace

void set_up_network(const Layout& layout) {
  Interface{"lo"}.bring_up();

  // A bridge without ports does the work of a dummy interface, which fewer kernels have.
  Interface anchor{"node0"};
  anchor.create_as_bridge();
  anchor.set_address(layout.address, "255.255.255.0");
  anchor.bring_up();
  anchor.add_route(layout.virtual_network, "255.255.0.0");

  std::vector<std::string> ports;
  ports.reserve(layout.reserved_ports.size());
  for (const int port : layout.reserved_ports) ports.push_back(std::to_string(port));
  set_sysctl("ip_local_reserved_ports", join(ports, ",") + "\n");
  set_sysctl("ip_forward", "1");
  // A new namespace inherits this from the host, where it would let packets from outside reach loopback.
  for (const auto* scope : {"all", "default"}) set_sysctl(fmt::format("conf/{}/route_localnet", scope), "0");
}

}  // namespace slipway::sandbox
