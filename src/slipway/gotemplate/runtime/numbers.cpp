#include "slipway/gotemplate/runtime/numbers.hpp"

#include <openssl/bn.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "slipway/base/handle.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/runtime/literals.hpp"

namespace slipway::gotemplate {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw std::bad_alloc{};
}

/// Some digits times a power of ten.
class Decimal {
 public:
  explicit Decimal(double number) {
    if (!std::isfinite(number)) throw Error{"a number is not finite"};
    std::string text(32, '\0');
    text.resize(
        std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::scientific).ptr -
        text.data());
    const auto scientific = cut(text, "e");
    const auto mantissa = cut(scientific.before, ".");
    exponent_ = std::stoi(std::string{scientific.after}) - std::ssize(mantissa.after);
    BIGNUM* digits = nullptr;
    check(BN_dec2bn(&digits, std::string{mantissa.before}.append(mantissa.after).c_str()) != 0);
    digits_.reset(digits);
  }

  void apply(Operation operation, Decimal other) {
    const Handle<BN_CTX, BN_CTX_free> scratch{BN_CTX_new()};
    check(scratch != nullptr);
    spend(BN_num_bytes(digits()));
    if (operation == Operation::multiply) {
      check(BN_mul(digits(), digits(), other.digits(), scratch.get()) == 1);
      exponent_ += other.exponent_;
    } else if (operation == Operation::divide) {
      divide(other, scratch.get());
    } else {
      align(other);
      check((operation == Operation::add ? BN_add : BN_sub)(digits(), digits(), other.digits()) == 1);
    }
  }

  double to_double() {
    char* printed = BN_bn2dec(digits());
    check(printed != nullptr);
    const auto text = printed + ("e" + std::to_string(exponent_));
    OPENSSL_free(printed);
    return std::strtod(text.c_str(), nullptr);
  }

 private:
  BIGNUM* digits() { return digits_.get(); }

  void align(Decimal& other) {
    auto& coarser = exponent_ > other.exponent_ ? *this : other;
    for (const auto finest = std::min(exponent_, other.exponent_); coarser.exponent_ > finest;
         --coarser.exponent_) {
      spend(1 + BN_num_bytes(coarser.digits()) / 256);
      check(BN_mul_word(coarser.digits(), 10) == 1);
    }
  }

  /// Finds one place more than is kept, and rounds by it.
  void divide(Decimal& divisor, BN_CTX* scratch) {
    constexpr int places = 16;
    if (BN_is_zero(divisor.digits()) == 1) throw Error{"division by zero"};
    exponent_ += places + 1;
    align(divisor);
    check(BN_div(digits(), nullptr, digits(), divisor.digits(), scratch) == 1);
    check((BN_is_negative(digits()) == 1 ? BN_sub_word : BN_add_word)(digits(), 5) == 1);
    BN_div_word(digits(), 10);
    exponent_ = -places;
  }

  Handle<BIGNUM, BN_free> digits_;
  std::int64_t exponent_ = 0;
};

}  // namespace

std::int64_t to_integer(const Value& value) {
  if (value.is_integer() || value.is(Type::boolean)) return value.integer();
  if (value.is(Type::float64)) {
    return std::abs(value.real()) < 0x1p63 ? static_cast<std::int64_t>(value.real())
                                           : std::numeric_limits<std::int64_t>::min();
  }
  if (!value.is(Type::string)) return 0;
  const auto number = cut(value.text(), ".");
  return read_integer(consists_of(number.after, "0") ? number.before : value.text()).value_or(0);
}

double to_float(const Value& value) {
  if (value.is(Type::float64)) return value.real();
  if (value.is(Type::string)) return read_float(value.text()).value_or(0);
  return static_cast<double>(to_integer(value));
}

std::int64_t nearest_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::uint64_t size = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), size);
  // Go stops reading when 64 bits overflow, and does not see what follows.
  const bool overflows = problem == std::errc::result_out_of_range;
  if (!overflows && end != text.end()) return 0;
  if (overflows || size > INT64_MAX) return negative ? INT64_MIN : INT64_MAX;
  return static_cast<std::int64_t>(negative ? 0 - size : size);
}

std::int64_t integer_result(std::int64_t left, Operation operation, std::int64_t right) {
  const std::uint64_t bits = left;
  switch (operation) {
    case Operation::add: return static_cast<std::int64_t>(bits + right);
    case Operation::subtract: return static_cast<std::int64_t>(bits - right);
    case Operation::multiply: return static_cast<std::int64_t>(bits * right);
    case Operation::divide: break;
  }
  if (right == 0) throw Error{"division by zero"};
  return right == -1 ? static_cast<std::int64_t>(0 - bits) : left / right;
}

double decimal_result(double first, Operation operation, Values others) {
  Decimal result{first};
  for (const auto& other : others) result.apply(operation, Decimal{to_float(other)});
  return result.to_double();
}

}  // namespace slipway::gotemplate
