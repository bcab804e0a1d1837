#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/functions/durations.hpp"
#include "slipway/gotemplate/functions/time_layout.hpp"
#include "slipway/gotemplate/runtime/literals.hpp"
#include "slipway/gotemplate/runtime/numbers.hpp"

namespace slipway::gotemplate {
namespace {

constexpr std::int64_t day = 24 * hour;

std::int64_t scaled(std::int64_t count, std::int64_t unit) {
  return integer_result(count, Operation::multiply, unit);
}

Value make_time(const Moment& moment);
const Moment& moment_in(const Value& time);

struct Time : Object {
  explicit Time(const Moment& when) : moment{when} {}

  std::string_view type_name() const override { return "time.Time"; }
  std::string text() const override {
    return format_moment(moment, "2006-01-02 15:04:05.999999999 -0700 MST");
  }
  Value plain() const override { return format_moment(moment, "2006-01-02T15:04:05.999999999Z07:00"); }

  Value member(std::string_view name, Values arguments) const override {
    if (name == "Format") {
      check_arguments("s", arguments);
      return format_moment(moment, arguments[0].text());
    }
    if (name == "AddDate") return add_date(arguments);
    if (is_one_of(name, {"Before", "After", "Equal"})) {
      check_arguments("t", arguments);
      const auto& other = moment_in(arguments[0]);
      const auto order =
          std::pair{moment.seconds, moment.nanoseconds} <=> std::pair{other.seconds, other.nanoseconds};
      return name == "Before" ? std::is_lt(order) : name == "After" ? std::is_gt(order) : std::is_eq(order);
    }
    const auto value = property(name);
    check_arguments("", arguments);
    return value;
  }

  Value property(std::string_view name) const {
    const auto fields = moment.fields();
    const auto since_1970 = [&](std::int64_t unit) {
      return Value{
          integer_result(scaled(moment.seconds, second / unit), Operation::add, moment.nanoseconds / unit),
          Type::int64};
    };
    if (name == "Unix") return since_1970(second);
    if (name == "UnixMilli") return since_1970(1'000'000);
    if (name == "UnixNano") return since_1970(1);
    if (name == "Year") return std::int64_t{fields.tm_year + 1900};
    if (name == "YearDay") return std::int64_t{fields.tm_yday + 1};
    if (name == "Day") return std::int64_t{fields.tm_mday};
    if (name == "Hour") return std::int64_t{fields.tm_hour};
    if (name == "Minute") return std::int64_t{fields.tm_min};
    if (name == "Second") return std::int64_t{fields.tm_sec};
    if (name == "IsZero") return moment.seconds == Moment{}.seconds && moment.nanoseconds == 0;
    if (name == "UTC") return make_time({moment.seconds, moment.nanoseconds});
    if (name == "String") return text();
    throw no_such_field(name, type_name());
  }

  Value add_date(Values in) const {
    check_arguments("iii", in);
    const auto count = [&](std::size_t at) {
      if (in[at].integer() < -1'000'000 || in[at].integer() > 1'000'000) {
        throw Error{"the time is out of range"};
      }
      return static_cast<int>(in[at].integer());
    };
    auto fields = moment.fields();
    fields.tm_year += count(0);
    fields.tm_mon += count(1);
    fields.tm_mday += count(2);
    return make_time({timegm(&fields) - moment.offset, moment.nanoseconds, moment.offset});
  }

  Moment moment;
};

Value make_time(const Moment& moment) {
  return keep(Time{moment});
}

const Moment& moment_in(const Value& time) {
  return static_cast<const Time&>(time.object()).moment;
}

Moment now() {
  const std::int64_t count = std::chrono::nanoseconds{present_time().time_since_epoch()}.count();
  return {count / second, count % second};
}

/// A time, or seconds since 1970. sprig takes anything else for the present.
Moment to_moment(const Value& value) {
  if (type_name(value) == "time.Time") return moment_in(value);
  return value.is(Type::integer) || value.is(Type::int64) ? Moment{value.integer()} : now();
}

Value format_in_zone(std::string_view layout, const Value& time, std::string_view zone = "") {
  if (!is_one_of(zone, {"", "UTC", "Etc/UTC", "Local"})) {
    throw Error{fmt::format("the time zone {} is left out of Slipway", quote(zone.substr(0, 100))),
                "use UTC"};
  }
  auto moment = to_moment(time);
  moment.offset = 0;
  return format_moment(moment, layout);
}

Value shifted(const Value& time, std::int64_t nanoseconds) {
  auto moment = moment_in(time);
  const auto total = moment.nanoseconds + nanoseconds % second;
  moment.nanoseconds = (total + second) % second;
  moment.seconds += nanoseconds / second + (total - moment.nanoseconds) / second;
  return make_time(moment);
}

Value must_shift(Values in) {
  if (const auto shift = read_nanoseconds(in[0].text())) return shifted(in[1], *shift);
  throw Error{"not a valid duration"};
}

Value must_read_time(Values in) {
  if (const auto moment = parse_moment(in[1].text(), in[0].text())) return make_time(*moment);
  throw Error{"the text does not fit the layout"};
}

/// No more than fits in 64 bits of nanoseconds, as in Go.
std::int64_t seconds_since(const Moment& then) {
  constexpr std::int64_t most = INT64_MAX / second;
  const auto present = now();
  const auto whole =
      present.seconds - std::clamp(then.seconds, present.seconds - most, present.seconds + most);
  return std::clamp(whole + (present.nanoseconds - then.nanoseconds) * 2 / second, -most, most);
}

Value as_duration(std::int64_t seconds) {
  return format_nanoseconds(scaled(seconds, second));
}

Value duration(Values in) {
  if (in[0].is(Type::string)) return as_duration(nearest_integer(in[0].text()));
  return as_duration(in[0].is(Type::int64) ? in[0].integer() : 0);
}

Value rough_duration(Values in) {
  std::int64_t length = in[0].is(Type::int64) ? in[0].integer() : 0;
  if (in[0].is(Type::string)) length = read_nanoseconds(in[0].text()).value_or(0);
  if (type_name(in[0]) == "time.Time") length = seconds_since(moment_in(in[0])) * second;
  constexpr std::array<std::pair<std::int64_t, std::string_view>, 6> units{
      {{365 * day, "y"}, {30 * day, "mo"}, {day, "d"}, {hour, "h"}, {minute, "m"}, {second, "s"}}};
  for (const auto& [size, name] : units) {
    if (length > size || length < -size) return fmt::format("{}{}", std::abs(length / size), name);
  }
  return "0s";
}

}  // namespace

Functions date_functions() {
  return {
      {"now", "", [](Values) { return make_time(now()); }},
      {"date", "sa", [](Values in) { return format_in_zone(in[0].text(), in[1]); }},
      {"dateInZone", "sas", [](Values in) { return format_in_zone(in[0].text(), in[1], in[2].text()); },
       "date_in_zone"},
      {"htmlDate", "a", [](Values in) { return format_in_zone("2006-01-02", in[0]); }},
      {"htmlDateInZone", "as", [](Values in) { return format_in_zone("2006-01-02", in[0], in[1].text()); }},
      {"unixEpoch", "t", [](Values in) -> Value { return std::to_string(moment_in(in[0]).seconds); }},
      {"toDate", "ss",
       [](Values in) { return make_time(parse_moment(in[1].text(), in[0].text()).value_or(Moment{})); }},
      {"mustToDate", "ss", must_read_time},
      {"dateModify", "st",
       [](Values in) { return shifted(in[1], read_nanoseconds(in[0].text()).value_or(0)); }, "date_modify"},
      {"mustDateModify", "st", must_shift, "must_date_modify"},
      {"ago", "a", [](Values in) { return as_duration(seconds_since(to_moment(in[0]))); }},
      {"duration", "a", duration},
      {"durationRound", "a", rough_duration},
  };
}

}  // namespace slipway::gotemplate
