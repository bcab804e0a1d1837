#include "slipway/base/environment.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

std::string value_of(std::string_view name) {
  return env(std::string{name}).value_or("");
}

/// The length of the name that `text` starts with, as a shell reads it after a `$`.
std::size_t name_length(std::string_view text) {
  if (consists_of(text.substr(0, 1), "*#$@!?-0123456789")) return 1;
  return std::find_if(text.begin(), text.end(),
                      [](unsigned char c) { return c >= 0x80 || !is_word_rune(c); }) -
         text.begin();
}

Value expand(Values in) {
  Text out;
  for (auto rest = in[0].text(); !rest.empty(); spend()) {
    const auto [before, after, found] = cut(rest, "$");
    out += before;
    if (after.starts_with('{')) {
      const auto name = cut(after.substr(1), "}");
      spend_on(name.before);
      if (name.found) out += value_of(name.before);
      rest = name.found ? name.after : name.before;
    } else {
      const auto length = name_length(after);
      if (found) out += length == 0 ? "$" : value_of(after.substr(0, length));
      rest = after.substr(length);
    }
  }
  return out.take();
}

}  // namespace

Functions environment_functions() {
  return {
      {"env", "s", [](Values in) -> Value { return value_of(in[0].text()); }},
      {"expandenv", "s", expand},
  };
}

}  // namespace slipway::gotemplate
