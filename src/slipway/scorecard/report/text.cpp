#include "slipway/base/text/text.hpp"

#include <fmt/core.h>

#include "slipway/base/text/unicode.hpp"
#include "slipway/document/json.hpp"
#include "slipway/scorecard/result.hpp"

namespace slipway::scorecard {
namespace {

std::string section(std::string_view heading, const auto& lines) {
  std::string text = lines.empty() ? "" : fmt::format("\t{}:\n", heading);
  for (const auto& line : lines) text += fmt::format("\t\t{}\n", line);
  return text;
}

std::string describe(const Result& result) {
  std::string text = result.name.empty() ? "" : fmt::format("\tName: {}\n", result.name);
  text += is_one_of(result.state, {"pass", "fail", "error"}) ? fmt::format("\tState: {}\n\n", result.state)
                                                             : "\tState: unknown\n";
  auto log = split(result.log, '\n');
  if (!log.empty() && log.back().empty()) log.pop_back();
  for (auto& line : log) line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  return text + section("Suggestions", result.suggestions) + section("Errors", result.errors) +
         section("Log", log) + "\n";
}

std::string describe(const Outcome& outcome) {
  const auto& test = outcome.test;
  auto text = fmt::format("{}\nImage:      {}\n", std::string(80, '-'), test.image);
  if (!test.entrypoint.empty()) text += fmt::format("Entrypoint: [{}]\n", join(test.entrypoint, " "));
  if (!test.labels.empty()) text += "Labels:\n";
  for (const auto& [key, value] : test.labels) {
    text += fmt::format("\t{}:{}\n", to_json(Json(key)), to_json(Json(value)));
  }
  if (!outcome.results.empty()) text += "Results:\n";
  for (const auto& result : outcome.results) text += describe(result);
  return text + "\n";
}

}  // namespace

std::string Report::to_text() const {
  std::string text = outcomes.empty() ? "0 tests selected\n" : "";
  for (const auto& outcome : outcomes) text += describe(outcome);
  return printable(text);
}

}  // namespace slipway::scorecard
