#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/scorecard/result.hpp"

namespace slipway::scorecard {
namespace {

constexpr std::string_view replacement = "\xEF\xBF\xBD";

/// XML has no way to write most control characters, nor U+FFFE and U+FFFF.
std::string escaped(std::string_view raw, bool keep_lines = false) {
  const auto text = with_valid_utf8(raw);
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (is_one_of(std::string_view{text}.substr(at, 3), {"\xEF\xBF\xBE", "\xEF\xBF\xBF"})) {
      out += replacement;
      at += 2;
      continue;
    }
    switch (c) {
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '&': out += "&amp;"; break;
      case '"': out += "&#34;"; break;
      case '\'': out += "&#39;"; break;
      case '\t': out += "&#x9;"; break;
      case '\r': out += "&#xD;"; break;
      case '\n': out += keep_lines ? "\n" : "&#xA;"; break;
      default: out += c < ' ' ? replacement : std::string_view{&text[at], 1};
    }
  }
  return out;
}

/// A case's `time` is how long it took, which no result tells. The schema wants the log after the failure.
std::string test_case(const Result& result) {
  auto xml = fmt::format("    <testcase name=\"{}\">\n", escaped(result.name));
  if (!result.passed()) {
    auto reasons = result.errors.empty() ? result.suggestions : result.errors;
    if (!is_one_of(result.state, {"fail", "error"})) {
      reasons.insert(reasons.begin(), fmt::format("unknown state \"{}\"", result.state));
    }
    xml += fmt::format("      <{0} type=\"{0}\">{1}</{0}>\n", result.state == "fail" ? "failure" : "error",
                       escaped(join(reasons, "\n"), true));
  }
  return xml + fmt::format("      <system-out>{}</system-out>\n    </testcase>\n", escaped(result.log));
}

std::string test_suite(const Outcome& outcome, std::size_t position) {
  const auto& [test, results] = outcome;
  const auto name =
      test.labels.contains("test") ? test.labels.at("test") : fmt::format("testsuite-{:03}", position);
  const auto failures = std::ranges::count(results, "fail", &Result::state);
  auto xml = fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" skipped=\"0\" failures=\"{}\" errors=\"{}\">\n    "
      "<properties>\n",
      escaped(name), results.size(), failures,
      std::ssize(results) - failures - std::ranges::count_if(results, &Result::passed));
  const auto add_property = [&](std::string_view key, std::string_view value) {
    xml += fmt::format("      <property name=\"{}\" value=\"{}\"></property>\n", key, escaped(value));
  };
  add_property("spec.image", test.image);
  add_property("spec.entrypoint", join(test.entrypoint, " "));
  add_property("labels.test", name);
  if (test.labels.contains("cluster-phase")) {
    add_property("labels.cluster-phase", test.labels.at("cluster-phase"));
  }
  xml += "    </properties>\n";
  for (const auto& result : results) xml += test_case(result);
  return xml + "  </testsuite>\n";
}

}  // namespace

std::string Report::to_xunit() const {
  std::string suites;
  std::size_t position = 0;
  for (const auto& outcome : outcomes) suites += test_suite(outcome, ++position);
  return fmt::format("<testsuites name=\"scorecard\">{}{}</testsuites>\n", suites.empty() ? "" : "\n",
                     suites);
}

}  // namespace slipway::scorecard
