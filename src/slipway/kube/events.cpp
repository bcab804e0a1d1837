#include "slipway/kube/events.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::kube {
namespace {

/// The two APIs for Events keep the time in different fields.
std::string last_seen(const Json& event) {
  return std::max({text_at(event, {"lastTimestamp"}), text_at(event, {"series", "lastObservedTime"}),
                   text_at(event, {"metadata", "creationTimestamp"})});
}

}  // namespace

std::string last_warning_about(Client& client, const Json& object, const Deadline& deadline) try {
  const auto place = namespace_of(object);
  const auto list =
      client.request({.path = builtin::events().path(place.empty() ? "default" : place),
                      .query = {{"fieldSelector", "type=Warning,involvedObject.uid=" + uid_of(object)}},
                      .quiet = true},
                     deadline);
  const auto events = items_at(list, {"items"});
  if (events.empty()) return {};
  const auto& newest = *std::ranges::max_element(events, {}, last_seen);
  return fmt::format("{}: {}", text_at(newest, {"reason"}), trim(text_at(newest, {"message"})));
} catch (const Error&) {
  return {};
}

}  // namespace slipway::kube
