#include "fuzz/targets.hpp"
#include "slipway/base/duration.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/oci/reference.hpp"
#include "slipway/oci/registry/challenge.hpp"
#include "slipway/scorecard/bundle/syntax.hpp"
#include "slipway/scorecard/checks/cel/cel.hpp"

namespace slipway::fuzz {

void selector(std::string_view input) {
  const auto whole = kube::Selector::parse(input);
  if (trim(input).empty()) return;
  const auto twice = read_back(kube::Selector::parse, std::string{input} + "," + std::string{input});
  for (const auto& labels : {StringMap{}, StringMap{{"a", "b"}, {"c", ""}}, StringMap{{"a", "7"}}}) {
    require(whole.matches(labels) == twice.matches(labels), "a requirement counts once");
  }
}

void reference(std::string_view input) {
  oci::Challenge::parse(input);
  const auto parsed = oci::Reference::parse(input);
  const auto text = parsed.to_string();
  require(read_back(oci::Reference::parse, text) == parsed, "a reference reads back: " + text);
  require(
      consists_of(to_lower(text), "abcdefghijklmnopqrstuvwxyz0123456789._-:/@[]") && !contains(text, "/../"),
      "a reference is safe in a URL: " + text);
}

void duration(std::string_view input) {
  if (contains(input, "T")) {
    const auto text = format_timestamp(parse_timestamp(input));
    return require(format_timestamp(read_back(parse_timestamp, text)) == text, "a time reads back: " + text);
  }
  const auto parsed = parse_duration(input);
  const auto again = read_back(parse_duration, format_duration(parsed));
  require(parsed >= Duration{}, "a duration is not negative");
  require(abs(again - parsed) <= parsed / 100 + std::chrono::milliseconds{1}, "a duration is only rounded");
}

void bundle_syntax(std::string_view input) {
  scorecard::is_semver_range(input);
  scorecard::is_webhook_url(input);
  scorecard::is_printable_line(input);
  const bool is_loose = scorecard::is_loose_semver(input);
  require(is_loose || !scorecard::is_semver(input), "a strict version is a loose one too");
  scorecard::check_cel_rule(input);
}

}  // namespace slipway::fuzz
