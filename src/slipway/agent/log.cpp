#include "slipway/agent/log.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/duration.hpp"
#include "slipway/base/text/unicode.hpp"

namespace slipway::agent {

using namespace std::chrono_literals;

Log Log::with(std::string_view key, std::string_view value) const {
  auto log = *this;
  if (!value.empty()) log.fields_[key] = printable(value);
  return log;
}

void Log::debug(std::string_view message) const {
  if (options_.debug) enter("debug", message);
}

void Log::error(std::string_view message, const Error& cause) const {
  with("error", cause.message()).with("hint", cause.hint()).enter("error", message);
}

Progress Log::progress() const {
  return Progress{[log = *this](const ProgressEvent& event) {
    if (event.kind == ProgressEvent::Kind::warning) {
      log.warning(event.text);
    } else if (event.kind != ProgressEvent::Kind::status) {
      log.info(event.text);
    }
  }};
}

void Log::enter(std::string_view level, std::string_view message) const {
  if (!options_.write) return;
  const auto now = std::chrono::system_clock::now();
  auto time = format_timestamp(now);
  time.insert(time.size() - 1, fmt::format(".{:03}", now.time_since_epoch() % 1s / 1ms));
  auto text = printable(message);
  if (!options_.json) {
    std::ranges::replace(text, '\n', ' ');
    return options_.write(
        fmt::format("{}\t{}\t{}{}", time, level, text, fields_.empty() ? "" : "\t" + to_json(fields_)));
  }
  JsonObject entry{{"level", level}, {"time", time}, {"msg", text}};
  entry.insert(fields_.begin(), fields_.end());
  options_.write(to_json(entry));
}

std::string in_full(const Error& error) {
  return error.hint().empty() ? error.message() : fmt::format("{} ({})", error.message(), error.hint());
}

}  // namespace slipway::agent
