#pragma once

#include <string>
#include <string_view>

namespace slipway::net {

/// The parts of a URL that decide where a connection goes.
struct Url {
  std::string scheme;  ///< In lower case.
  std::string host;    ///< In lower case; an IPv6 address keeps its brackets.
  std::string port;    ///< The scheme's default if the URL has none.
  std::string target;  ///< Path and query, still encoded.

  /// Accepts http and https. Throws `Error`.
  static Url parse(const std::string& text);

  std::string authority() const { return host + ":" + port; }
  std::string origin() const { return scheme + "://" + authority(); }
  std::string to_string() const { return origin() + target; }
};

bool is_http_url(std::string_view text);

/// Where `reference`, such as a Location header, leads from `base`. Throws `Error`.
std::string resolve_url(const std::string& base, const std::string& reference);

/// Makes any text one path segment or query value.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

/// A URL without its password and query, which may hold secrets, for messages.
std::string redact_url(std::string_view url);

}  // namespace slipway::net
