#include "slipway/net/http/retries.hpp"

#include <optional>
#include <random>

#include "slipway/base/text/text.hpp"

namespace slipway::net {
namespace {

std::optional<Duration> retry_after(const Response& response) {
  const auto seconds = parse_integer(response.header("retry-after"));
  if (!seconds || (response.status != 429 && response.status < 500)) return std::nullopt;
  return std::chrono::seconds{std::clamp<std::int64_t>(*seconds, 0, 3600)};
}

}  // namespace

bool RetryBudget::spend(const Response& refusal, const Deadline& deadline) {
  return retries_-- > 0 && deadline.pause_for(retry_after(refusal).value_or(next_pause()));
}

bool RetryBudget::spend(const Error& failure, const Deadline& deadline) {
  const bool is_routine = dynamic_cast<const ConnectionRetired*>(&failure) != nullptr;
  return retries_-- > 0 && deadline.pause_for(is_routine ? Duration::zero() : next_pause());
}

Duration RetryBudget::next_pause() {
  const auto longest = backoff_.next().count();
  std::random_device source;
  return Duration{std::uniform_int_distribution{longest / 2, longest}(source)};
}

bool has_retry_after(const Response& response) {
  return retry_after(response).has_value();
}

bool is_broken_connection(const Error& failure) {
  const auto* transport = dynamic_cast<const TransportError*>(&failure);
  return transport != nullptr && transport->kind() == TransportError::Kind::broken;
}

}  // namespace slipway::net
