#include "slipway/oci/registry/challenge.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"

namespace slipway::oci {
namespace {

/// Removes one value, quoted or not, and the comma after it, from the front of `rest`.
std::string take_value(std::string_view& rest) {
  std::string value;
  if (rest.starts_with('"')) {
    for (rest.remove_prefix(1); !rest.empty() && rest.front() != '"'; rest.remove_prefix(1)) {
      if (rest.front() == '\\' && rest.size() > 1) rest.remove_prefix(1);
      value += rest.front();
    }
  } else {
    value = trim(cut(rest, ",").before);
  }
  rest = cut(rest, ",").after;
  return value;
}

/// A word that no "=" follows is a scheme, and begins the next challenge.
std::vector<Challenge> parse_all(std::string_view rest) {
  std::vector<Challenge> challenges;
  while (!(rest = trim(rest)).empty()) {
    const auto word = rest.substr(0, rest.find_first_of(" \t,="));
    rest = trim(rest.substr(word.size()));
    if (rest.starts_with('=')) {
      rest = trim(rest.substr(1));
      auto value = take_value(rest);
      if (!challenges.empty()) challenges.back().parameters.emplace(to_lower(word), std::move(value));
    } else if (word.empty()) {
      rest.remove_prefix(1);
    } else {
      challenges.push_back({.scheme = to_lower(word)});
    }
  }
  return challenges;
}

}  // namespace

Challenge Challenge::parse(std::string_view header) {
  const auto challenges = parse_all(header);
  for (const auto* scheme : {"bearer", "basic"}) {
    const auto found = std::ranges::find(challenges, scheme, &Challenge::scheme);
    if (found != challenges.end()) return *found;
  }
  return {};
}

Challenge Challenge::of(const net::Response& response) {
  std::vector<std::string> offers;
  for (const auto& [name, value] : response.headers) {
    if (name == "www-authenticate") offers.push_back(value);
  }
  return parse(join(offers, ","));
}

std::string Challenge::parameter(const std::string& name) const {
  const auto found = parameters.find(name);
  return found != parameters.end() ? found->second : std::string{};
}

std::vector<std::string> Challenge::scopes() const {
  const auto list = parameter("scope");
  std::vector<std::string> scopes;
  for (const auto scope : split(list, ' ')) {
    if (!scope.empty()) scopes.emplace_back(scope);
  }
  return scopes;
}

}  // namespace slipway::oci
