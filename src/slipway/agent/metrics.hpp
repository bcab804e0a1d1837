#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string>

#include "slipway/base/duration.hpp"

namespace slipway::agent {

/// What the agent counts. Thread-safe.
class Metrics {
 public:
  /// Seen and not yet released, and those of them whose last pass failed.
  std::atomic<std::int64_t> waiting = 0;
  std::atomic<std::int64_t> failing = 0;
  std::atomic<std::int64_t> failed_passes = 0;
  std::atomic<bool> leading = false;

  /// `took` is from the first sight to the release.
  void count_done(Duration took);

  /// In Prometheus' text format. `subjects` is "workspaces" or "namespaces".
  std::string to_text(std::string_view subjects) const;

 private:
  static constexpr std::array bounds{0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0};

  mutable std::mutex mutex_;
  std::array<std::int64_t, bounds.size()> within_{};
  std::int64_t done_ = 0;
  double seconds_ = 0;
};

}  // namespace slipway::agent
