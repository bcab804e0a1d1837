#pragma once

#include <optional>
#include <string>

#include "slipway/base/process/process.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/basics.hpp"

namespace slipway::test {

/// The real registry program.
class Registry {
 public:
  struct Settings {
    /// Ask for the user "ali" with the password "open sesame".
    bool password = false;
    bool read_only = false;
    /// More members of its `http` mapping, in flow style.
    std::string http;
    std::string address = "127.0.0.1";
  };

  explicit Registry(const Settings& settings);
  Registry() : Registry{Settings{}} {}

  int port() const { return port_.number; }
  std::string host() const { return "localhost:" + std::to_string(port()); }

  /// The names of the files and directories under one of its repository's, such as "_manifests/tags".
  std::vector<std::string> stored(const std::string& repository, const std::string& directory) const;
  /// How many uploads to a repository were begun, and neither finished nor withdrawn.
  std::size_t open_uploads(const std::string& repository) const;
  /// Where it keeps a blob.
  Path file_of(const std::string& digest) const;

 private:
  Scratch scratch_;
  net::ReservedPort port_ = net::reserve_port();
  std::optional<Child> server_;
};

}  // namespace slipway::test
