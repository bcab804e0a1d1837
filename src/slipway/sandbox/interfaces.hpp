#pragma once

#include <optional>
#include <string>

#include "slipway/net/socket/address.hpp"
#include "slipway/sandbox/sandbox.hpp"

namespace slipway::sandbox {

/// Sets up a sandbox's network from outside, where its owner has all rights over it. Calls throw `Error`.
class Interfaces {
 public:
  struct Route {
    net::IpRange destination;
    /// Without one, the destination is unreachable.
    std::string interface;
    std::optional<net::IpAddress> gateway;
    /// For the sandbox's own connections.
    std::optional<net::IpAddress> source;
  };

  explicit Interfaces(const Sandbox& sandbox);

  /// An interface that only holds addresses.
  void add_anchor(const std::string& name) const;
  /// A veth pair into another sandbox. Neither end needs to look up its neighbour.
  void add_cable(const std::string& name, const Sandbox& other, const std::string& name_there) const;
  /// Removes it, if it is there.
  void remove(const std::string& name) const;
  /// An interface that goes down loses its routes.
  void set_up(const std::string& name, bool is_up = true) const;
  void add_address(const std::string& name, const net::IpAddress& address) const;
  void add_route(const Route& route) const;

 private:
  int index_of(const std::string& name) const;
  void request(int type, int flags, const std::string& content, const std::string& action) const;

  Fd kernel_;
};

}  // namespace slipway::sandbox
