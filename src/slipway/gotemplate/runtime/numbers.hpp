#pragma once

#include <cstdint>

#include "slipway/gotemplate/runtime/value.hpp"

namespace slipway::gotemplate {

/// As sprig converts: what is no number gives 0.
std::int64_t to_integer(const Value& value);
double to_float(const Value& value);

/// What Go's strconv.Atoi returns beside its error: 0 for what is no decimal number, and the nearest limit
/// for one that is too great.
std::int64_t nearest_integer(std::string_view text);

enum class Operation { add, subtract, multiply, divide };

/// Wraps around, as Go does. Throws `Error` for a division by zero.
std::int64_t integer_result(std::int64_t left, Operation operation, std::int64_t right);

/// Calculates in decimal digits, so that 0.1 and 0.2 make 0.3. A quotient is rounded to 16 places. Throws
/// `Error`.
double decimal_result(double first, Operation operation, Values others);

}  // namespace slipway::gotemplate
