#pragma once

#include "slipway/base/backoff.hpp"
#include "slipway/kube/api_error.hpp"

namespace slipway::kube {

/// Whether an object changed between a read and the write that was based on it.
inline bool lost_a_race(const ApiError& error) {
  return error.code() == 409 && !error.status().has_cause("FieldManagerConflict");
}

/// Calls `read_and_write` again after each `ApiError` that `is_conflict`, up to a limit, and returns its
/// result.
auto retry_on_conflict(const auto& read_and_write, const auto& is_conflict) {
  constexpr int most_tries = 20;
  return retry_up_to<ApiError>(most_tries, read_and_write, is_conflict);
}

auto retry_on_conflict(const auto& read_and_write) {
  return retry_on_conflict(read_and_write, lost_a_race);
}

}  // namespace slipway::kube
