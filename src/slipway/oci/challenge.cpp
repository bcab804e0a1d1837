#include "slipway/oci/challenge.hpp"

#include "slipway/base/text.hpp"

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

}  // namespace

Challenge Challenge::parse(std::string_view header) {
  auto [scheme, rest, has_parameters] = cut(trim(header), " ");
  Challenge challenge{.scheme = to_lower(scheme)};
  while (contains(rest, "=")) {
    const auto pair = cut(rest, "=");
    rest = trim(pair.after);
    challenge.parameters.emplace(to_lower(trim(pair.before)), take_value(rest));
  }
  return challenge;
}

}  // namespace slipway::oci
