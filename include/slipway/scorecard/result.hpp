#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/scorecard/configuration.hpp"

namespace slipway::scorecard {

struct Result {
  std::string name;
  /// "pass", "fail" or "error". A custom test may print anything, and only the first passes.
  std::string state = "pass";
  std::vector<std::string> errors;
  std::vector<std::string> suggestions;
  std::string log;
  /// RFC 3339 in UTC, if the test gave one.
  std::string creation_timestamp;

  /// For a test that could not give results of its own. The error's hint becomes the suggestion.
  static Result from_error(const Error& error, std::string log = {});

  bool passed() const { return state == "pass"; }
  void fail(std::string reason);
};

struct Outcome {
  Test test;
  /// Empty only in a listing.
  std::vector<Result> results;

  bool passed() const;
};

/// In the order of the configuration.
struct Report {
  std::vector<Outcome> outcomes;

  bool passed() const;

  // As operator-sdk prints them. Each is well formed whatever the results hold.
  std::string to_text() const;
  std::string to_json() const;
  std::string to_xunit() const;
};

/// What a test's container prints: {"results": [...]}.
std::string format_status(const std::vector<Result>& results);
/// Throws `Error` unless the text is that, with at least one result.
std::vector<Result> parse_status(std::string_view text);

}  // namespace slipway::scorecard
