#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace slipway::gotemplate {

/// A point in time, and the zone that it is shown in. The default is Go's zero time, in the year 1.
struct Moment {
  std::int64_t seconds = -62'135'596'800;  ///< Since 1970.
  std::int64_t nanoseconds = 0;
  std::int64_t offset = 0;  ///< Seconds east of UTC.

  /// Throws `Error` for a year that is out of range.
  std::tm fields() const;
};

// A layout is Go's reference time, "Mon Jan 2 15:04:05 MST 2006", written in the wanted form.

std::string format_moment(const Moment& moment, std::string_view layout);
std::optional<Moment> parse_moment(std::string_view text, std::string_view layout);

}  // namespace slipway::gotemplate
