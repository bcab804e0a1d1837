#include "slipway/agent/metrics.hpp"

#include <fmt/core.h>

namespace slipway::agent {

void Metrics::count_done(Duration took) {
  const double seconds = std::chrono::duration<double>{took}.count();
  const std::scoped_lock lock{mutex_};
  ++done_;
  seconds_ += seconds;
  for (std::size_t index = 0; index < bounds.size(); ++index) {
    if (seconds <= bounds.at(index)) ++within_.at(index);
  }
}

std::string Metrics::to_text(std::string_view subjects) const {
  std::string text;
  const auto declare = [&](std::string_view name, std::string_view type, std::string_view help) {
    text += fmt::format("# HELP slipway_agent_{0} {1}\n# TYPE slipway_agent_{0} {2}\n", name, help, type);
  };
  const auto sample = [&](std::string_view name, auto value) {
    text += fmt::format("slipway_agent_{} {}\n", name, value);
  };
  const auto count = [&](std::string_view what, std::int64_t value, std::string_view help) {
    const auto name = fmt::format("{}_{}", subjects, what);
    declare(name, what.ends_with("_total") ? "counter" : "gauge", help);
    sample(name, value);
  };

  const std::scoped_lock lock{mutex_};
  count("done_total", done_, "Those that this process released.");
  count("failed_total", failed_passes, "Passes that failed.");
  count("waiting", waiting, "Those that are not released yet.");
  count("failing", failing, "Those of the waiting ones whose last pass failed.");
  declare("leader", "gauge", "Whether this process does the work.");
  sample("leader", leading ? 1 : 0);
  declare("latency_seconds", "histogram", "Time from the first sight to the release.");
  for (std::size_t index = 0; index < bounds.size(); ++index) {
    sample(fmt::format("latency_seconds_bucket{{le=\"{}\"}}", bounds.at(index)), within_.at(index));
  }
  sample("latency_seconds_bucket{le=\"+Inf\"}", done_);
  sample("latency_seconds_sum", seconds_);
  sample("latency_seconds_count", done_);
  return text;
}

}  // namespace slipway::agent
