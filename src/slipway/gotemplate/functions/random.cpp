#include <openssl/rand.h>

#include <algorithm>
#include <cctype>
#include <random>

#include "slipway/base/text/encoding.hpp"
#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"
#include "slipway/gotemplate/runtime/strings.hpp"

namespace slipway::gotemplate {
namespace {

void fill(void* bytes, std::size_t count) {
  if (RAND_bytes(static_cast<unsigned char*>(bytes), static_cast<int>(count)) != 1) {
    throw Error{"cannot get random bytes"};
  }
}

/// Fit for secrets, which is what templates make with it.
struct Generator {
  using result_type = std::uint64_t;

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }

  result_type operator()() const {
    constexpr std::size_t steps_per_draw = 8;
    spend(steps_per_draw);
    result_type bits = 0;
    fill(&bits, sizeof bits);
    return bits;
  }
};

std::int64_t draw(std::int64_t least, std::int64_t most) {
  Generator generator;
  return std::uniform_int_distribution{least, most}(generator);
}

template <int (*is_wanted)(int)>
Value random_text(Values in) {
  check_text_size(std::max<std::int64_t>(in[0].integer(), 0));
  std::string text;
  while (std::ssize(text) < in[0].integer()) {
    const auto letter = static_cast<char>(draw(' ', '~'));
    if (is_wanted(letter) != 0) text += letter;
  }
  return text;
}

Value random_integer(Values in) {
  if (in[0].integer() >= in[1].integer()) throw Error{"the second number must be greater than the first"};
  return draw(in[0].integer(), in[1].integer() - 1);
}

Value random_bytes(Values in) {
  if (in[0].integer() < 0) throw Error{"the count is negative"};
  check_text_size(in[0].integer());
  std::string bytes(in[0].integer(), '\0');
  fill(bytes.data(), bytes.size());
  return to_base64(bytes);
}

Value shuffled(Values in) {
  List runes;
  for (auto rest = in[0].text(); !rest.empty();) runes.add(take_rune(rest).bytes);
  std::shuffle(runes.items().begin(), runes.items().end(), Generator{});
  return joined(runes.items(), "");
}

Value uuid(Values) {
  return random_uuid();
}

}  // namespace

Functions random_functions() {
  return {
      {"randAlphaNum", "i", random_text<isalnum>},
      {"randAlpha", "i", random_text<isalpha>},
      {"randNumeric", "i", random_text<isdigit>},
      {"randAscii", "i", random_text<isprint>},
      {"randInt", "ii", random_integer},
      {"randBytes", "i", random_bytes},
      {"shuffle", "s", shuffled},
      {"uuidv4", "", uuid},
  };
}

}  // namespace slipway::gotemplate
