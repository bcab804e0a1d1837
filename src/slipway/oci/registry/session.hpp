#pragma once

#include <map>
#include <mutex>
#include <string>

#include "slipway/net/http/client.hpp"
#include "slipway/oci/registry/credentials.hpp"
#include "slipway/oci/registry/error.hpp"
#include "slipway/oci/registry/login.hpp"

namespace slipway::oci {

inline constexpr int most_tries = 3;

/// A response, and where it came from after any redirects.
struct Reply : net::Response {
  std::string url;
};

/// The requests about one repository: which scheme its registry speaks, logging in, redirects and retries.
///
/// A registry on loopback may always use plain HTTP. Credentials are looked up only when it asks for them,
/// and go only to it and to the token server that it names. Any other origin that a request is led to gets an
/// anonymous login of its own. `SSL_CERT_FILE` replaces the system's authorities. Thread-safe.
class Session {
 public:
  explicit Session(Reference repository, Access access = {});

  const Reference& repository() const { return repository_; }
  /// `path` is what follows "/v2/REPOSITORY/".
  std::string url_of(std::string_view path, const Deadline& deadline);
  /// Sets the `actions`, "pull" or "pull,push", that tokens are asked for on a repository of this registry.
  void want_access(const std::string& repository, std::string_view actions);

  /// Returns whatever status came last. A transient status or a broken connection is tried three times, be it
  /// the registry's or its token server's. `sink` gets each byte once, so it is for a body that cannot
  /// change.
  Reply send(const net::Request& request, const Deadline& deadline, const net::BodySink& sink = {});
  /// Asks to mount a blob from another repository of this registry. The request has a token of its own, so a
  /// token server that will not grant both repositories at once fails nothing else.
  Reply send_mount(const std::string& digest, const std::string& source, const Deadline& deadline);

  /// Where a reply's Location header leads. Throws `Error` if it has none, or that would give up encryption.
  std::string location_in(const Reply& reply) const;
  /// Throws a `RegistryError` with the server's reasons unless the status is a success.
  void require_success(const Reply& reply, std::string_view action);

 private:
  /// What stays the same through a request's tries and redirects.
  struct Errand {
    Scopes scopes;
    const Deadline& deadline;
    net::BodySink sink;
  };

  std::string find_origin(const Deadline& deadline);
  Scopes wanted_scopes();
  Login& login_for(const std::string& url);
  Reply send_with_retries(const net::Request& request, const Errand& errand);
  Reply send_through_redirects(net::Request request, const Errand& errand);
  net::Response send_logged_in(const net::Request& request, const Errand& errand);

  const Reference repository_;
  const Access access_;
  /// The two ways to reach the registry. No other origin gets its credentials.
  const std::string encrypted_origin_;
  const std::string plain_origin_;
  net::HttpClient http_;

  std::mutex mutex_;
  std::string origin_;
  Scopes scopes_;
  std::map<std::string, Login> logins_;
};

}  // namespace slipway::oci
