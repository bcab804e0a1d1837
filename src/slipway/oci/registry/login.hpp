#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "slipway/net/http/client.hpp"
#include "slipway/oci/registry/challenge.hpp"
#include "slipway/oci/registry/credentials.hpp"
#include "slipway/oci/registry/error.hpp"

namespace slipway::oci {

/// What a token is asked for, each like "repository:team/app:pull,push". Some token servers read only the
/// first.
using Scopes = std::vector<std::string>;

/// Answers the challenges of one origin. What it returns is for that origin alone. Thread-safe.
class Login {
 public:
  /// Whose stored credentials to use.
  struct Account {
    Reference repository;
    Access access;
  };

  /// Without an `account` it is anonymous.
  Login(net::HttpClient& http, std::string origin, std::optional<Account> account);

  /// The value of the Authorization header. It is empty until the server has asked for one. No I/O.
  std::string authorization(const Scopes& scopes);
  /// The value to try after the server answered `refused` with a challenge. Of the threads that are refused
  /// together, one logs in. Throws `Error`, and `RegistryError` for a token server's refusal.
  std::string renew(const Scopes& scopes, const std::string& refused, const Challenge& challenge,
                    const Deadline& deadline);

  /// The error for an unsuccessful response of this origin.
  RegistryError refusal(const net::Response& response, std::string_view action);

 private:
  Scopes scopes_to_ask_for(const Scopes& wanted, const Challenge& challenge, bool had_token) const;
  std::string token_server(const Challenge& challenge) const;
  std::string fetch_token(const Challenge& challenge, const Scopes& scopes, const Deadline& deadline);
  net::Response ask_token_server(const Challenge& challenge, const Scopes& scopes, const Deadline& deadline);
  std::string server_name() const;
  std::string how_to_get_in() const;

  net::HttpClient& http_;
  const std::string origin_;
  const std::optional<Account> account_;

  std::mutex mutex_;
  std::map<Scopes, std::string> authorizations_;
  bool looked_for_credentials_ = false;
  std::optional<Credentials> credentials_;
};

}  // namespace slipway::oci
