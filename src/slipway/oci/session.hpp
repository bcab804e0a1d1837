#pragma once

#include <mutex>
#include <set>
#include <string>

#include "slipway/net/http.hpp"
#include "slipway/oci/challenge.hpp"
#include "slipway/oci/credentials.hpp"

namespace slipway::oci {

inline constexpr int most_tries = 3;

/// A registry's refusal.
class RegistryError : public Error {
 public:
  RegistryError(int status, std::string message, std::string hint)
      : Error{std::move(message), std::move(hint)}, status_{status} {}

  int status() const { return status_; }

 private:
  int status_;
};

/// The requests about one repository: which scheme its registry speaks, logging in, redirects and retries.
///
/// A registry on loopback may always use plain HTTP. Credentials are looked up only when it asks for them,
/// and go only to it and to the token server that it names. `SSL_CERT_FILE` replaces the system's
/// authorities. Thread-safe.
class Session {
 public:
  explicit Session(Reference repository, Access access = {});

  const Reference& repository() const { return repository_; }
  /// `path` is what follows "/v2/REPOSITORY/".
  std::string url_of(std::string_view path, const Deadline& deadline);
  /// Adds `actions`, "pull" or "pull,push", on a repository of this registry to what tokens are asked for.
  void want_access(const std::string& repository, std::string_view actions);

  /// Returns whatever status came last. A 429, a 5xx or a broken connection is tried three times. `sink`
  /// gets each byte once, so it is for a body that cannot change.
  net::Response send(const net::Request& request, const Deadline& deadline, const net::BodySink& sink = {});
  /// Throws a `RegistryError` with the registry's reasons unless the status is a success.
  void require_success(const net::Response& response, std::string_view action);

 private:
  std::string find_origin(const Deadline& deadline);
  net::Response send_authorized(net::Request request, const Deadline& deadline, const net::BodySink& sink);
  std::string authorize(const Challenge& challenge, const Deadline& deadline);
  std::string fetch_token(Challenge challenge, const Deadline& deadline);
  RegistryError refusal(const net::Response& response, std::string_view action) const;

  Reference repository_;
  Access access_;
  net::HttpClient http_;

  std::mutex mutex_;
  std::string origin_;
  std::set<std::string> scopes_;
  std::string authorization_;
  bool looked_for_credentials_ = false;
  std::optional<Credentials> credentials_;
};

}  // namespace slipway::oci
