#include "slipway/scorecard/result.hpp"

#include <algorithm>

namespace slipway::scorecard {

Result Result::from_error(const Error& error, std::string log) {
  Result result{.state = "fail", .errors = {error.message()}, .log = std::move(log)};
  if (!error.hint().empty()) result.suggestions.push_back(error.hint());
  return result;
}

void Result::fail(std::string reason) {
  state = "fail";
  errors.push_back(std::move(reason));
}

bool Outcome::passed() const {
  return std::ranges::all_of(results, &Result::passed);
}

bool Report::passed() const {
  return std::ranges::all_of(outcomes, &Outcome::passed);
}

}  // namespace slipway::scorecard
