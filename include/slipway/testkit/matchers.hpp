#pragma once

#include <gmock/gmock.h>

#include "slipway/kube/object.hpp"
#include "slipway/testkit/objects.hpp"

// ```
// EXPECT_THAT(live("v1", "ConfigMap", "a"), eventually(has_field("/data/mode", "fast")));
// ```
namespace slipway::testkit {

/// An object as the cluster has it from moment to moment.
struct LiveObject {
  kube::Client& client;
  ObjectName name;

  /// Null if it does not exist.
  Json get() const { return read_object(client, name); }

  friend std::ostream& operator<<(std::ostream& out, const LiveObject& object) {
    return out << object.name.describe();
  }
};

class EventuallyMatcher {
 public:
  using is_gtest_matcher = void;

  EventuallyMatcher(::testing::Matcher<const Json&> inner, Duration timeout)
      : inner_{std::move(inner)}, timeout_{timeout} {}

  // NOLINTBEGIN(readability-identifier-naming)
  bool MatchAndExplain(const LiveObject& object, std::ostream* explanation) const {
    // After a failure GoogleTest asks again for the reason, which must not take the time once more.
    auto observation = std::exchange(*failed_, std::nullopt);
    if (!observation || explanation == nullptr) {
      observation = await_object(object.client, object.name,
                                 [this](const Json& state) { return inner_.Matches(state); }, {timeout_});
    }
    if (observation->is_as_wanted) return true;
    if (explanation == nullptr) {
      *failed_ = observation;
    } else {
      *explanation << (observation->last.is_null()
                           ? "which did not exist"
                           : "which was last seen as:\n" + show_object(observation->last));
    }
    return false;
  }

  void DescribeTo(std::ostream* out) const {
    inner_.DescribeTo(&(*out << "within " << format_duration(timeout_) << " "));
  }
  void DescribeNegationTo(std::ostream* out) const {
    inner_.DescribeTo(&(*out << "at no time in " << format_duration(timeout_) << " "));
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  ::testing::Matcher<const Json&> inner_;
  Duration timeout_;
  std::shared_ptr<std::optional<Observation>> failed_ = std::make_shared<std::optional<Observation>>();
};

/// Watches a `LiveObject` until `inner` matches it. While it is absent, that is given null.
inline EventuallyMatcher eventually(::testing::Matcher<const Json&> inner,
                                    Duration timeout = std::chrono::seconds{30}) {
  return {std::move(inner), timeout};
}

// NOLINTBEGIN(readability-identifier-naming,performance-unnecessary-value-param)
MATCHER(exists, negation ? "does not exist" : "exists") {
  return !arg.is_null();
}

MATCHER(is_gone, negation ? "is not gone" : "is gone") {
  return arg.is_null();
}

/// By a JSON Pointer such as "/spec/replicas", to a value that a `Json` can be made of.
MATCHER_P2(has_field, pointer, value,
           std::string{negation ? "does not have " : "has "} + pointer + " = " + to_json(Json(value))) {
  boost::system::error_code ignored;
  const auto* found = arg.find_pointer(pointer, ignored);
  return found != nullptr && *found == Json(value);
}

MATCHER_P(has_condition, type, std::string{negation ? "is not " : "is "} + type) {
  return kube::condition_of(arg, type).is_true();
}
// NOLINTEND(readability-identifier-naming,performance-unnecessary-value-param)

}  // namespace slipway::testkit
