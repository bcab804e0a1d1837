#include "slipway/function/deploy/last_words.hpp"

#include "slipway/base/duration.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/objects.hpp"

namespace slipway::function {
namespace {

constexpr int lines_shown = 30;

std::string read_tail(const kube::Pod& pod, kube::LogOptions options) try {
  options.container = container_name;
  options.timeout = std::chrono::seconds{5};
  auto log = pod.logs(options);
  return log.starts_with("unable to retrieve container logs") ? "" : log;
} catch (const Error&) {
  return {};
}

/// In whole seconds, like the times in a status. The kubelet's own words on a missing log have no time.
std::optional<std::chrono::system_clock::time_point> time_of_last_previous_line(const kube::Pod& pod) try {
  const auto line = read_tail(pod, {.previous = true, .timestamps = true, .tail_lines = 1});
  return parse_timestamp(cut(line, " ").before);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

bool last_end_is_previous(const kube::Pod& pod, const Json& status) {
  const auto* earlier = find_at(status, {"lastState", "terminated"});
  if (find_at(status, {"state", "terminated"}) == nullptr) return earlier != nullptr;
  const auto last_line = time_of_last_previous_line(pod);
  const auto earlier_end = text_at(status, {"lastState", "terminated", "finishedAt"});
  return last_line && (earlier_end.empty() || *last_line > parse_timestamp(earlier_end));
}

std::string last_words(const kube::Pod& pod, const Json& status) {
  // In this order, a restart between two requests does no harm.
  auto current = latest_words(pod);
  if (!last_end_is_previous(pod, status)) return current;
  return quote_last_lines(read_tail(pod, {.previous = true, .tail_lines = lines_shown}), lines_shown);
}

std::string latest_words(const kube::Pod& pod) {
  return quote_last_lines(read_tail(pod, {.tail_lines = lines_shown}), lines_shown);
}

}  // namespace slipway::function
