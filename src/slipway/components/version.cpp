#include "slipway/components/version.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/catalog.hpp"

namespace slipway::components {

std::optional<Version> Version::parse(std::string_view text) {
  if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
  if (text.ends_with(".x")) text.remove_suffix(2);
  std::vector<int> numbers;
  for (const auto piece : split(text, '.')) {
    const auto number = parse_integer(piece);
    if (!number || piece.starts_with('-') || *number > 9999) return std::nullopt;
    numbers.push_back(static_cast<int>(*number));
  }
  if (numbers.size() == 2) return Version{numbers[0], numbers[1], std::nullopt};
  if (numbers.size() == 3) return Version{numbers[0], numbers[1], numbers[2]};
  return std::nullopt;
}

std::optional<Version> Version::find_in(std::string_view text) {
  while (!text.empty()) {
    text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
    const auto word = text.substr(0, text.find_first_not_of("0123456789."));
    if (const auto version = parse(word); version && version->patch) return version;
    text.remove_prefix(word.size());
  }
  return std::nullopt;
}

std::string Version::to_string() const {
  return patch ? fmt::format("{}.{}.{}", major, minor, *patch) : fmt::format("{}.{}", major, minor);
}

std::optional<Version> parse_kubernetes_version(std::string_view text) {
  if (text == "latest") return std::nullopt;
  const auto version = Version::parse(text);
  if (!version) {
    throw Error{fmt::format("\"{}\" is not a Kubernetes version", text),
                "write it like 1.34, 1.34.3 or latest"};
  }
  require_supported(program_named("kube-apiserver"), *version);
  return version;
}

std::string checked_kubernetes_version(std::string_view text) {
  const auto version = parse_kubernetes_version(text);
  return version ? version->to_string() : "latest";
}

}  // namespace slipway::components
