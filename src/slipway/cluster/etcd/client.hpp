#pragma once

#include <functional>
#include <span>

#include "slipway/cluster/state/directory.hpp"
#include "slipway/document/json.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {

struct EtcdEntry {
  std::string key;
  std::string value;
};

/// A cluster's etcd, through its JSON gateway. Calls throw `Error`.
class EtcdClient {
 public:
  EtcdClient(const Directory& directory, Deadline deadline);
  /// Another etcd, at "http://HOST:PORT".
  EtcdClient(std::string origin, Deadline deadline)
      : origin_{std::move(origin)}, deadline_{std::move(deadline)} {}

  /// For one that is starting.
  void await();
  /// Whether nothing was ever written to it.
  bool is_untouched();
  bool has(const std::string& key);
  /// Every entry that does not expire, as they all were at one moment, in the order of their keys.
  void read_all(const std::function<void(EtcdEntry)>& visit);
  void write_all(std::span<const EtcdEntry> entries);
  void remove(const std::string& key);
  /// Removes what is below these paths, from the history too.
  void erase(std::initializer_list<std::string_view> paths);

 private:
  Json call(std::string_view method, const JsonObject& request);

  std::optional<net::SocketPath> socket_;
  std::string origin_ = "http://localhost";
  net::HttpClient http_{{.unix_socket = socket_ ? socket_->string() : ""}};
  Deadline deadline_;
};

}  // namespace slipway::cluster
