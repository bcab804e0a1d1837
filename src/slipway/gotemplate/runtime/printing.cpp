#include "slipway/gotemplate/runtime/printing.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"
#include "slipway/gotemplate/runtime/verbs.hpp"

namespace slipway::gotemplate {
namespace {

void write(Text& out, const Value& value, const Verb& verb);

void write_with_type(Text& out, const Value& value, const Verb& verb) {
  out += type_name(value);
  if (value.is_nil()) return;
  out += '=';
  write(out, value, verb);
}

void write_wrong_verb(Text& out, const Value& value, Verb verb) {
  out += "%!" + to_utf8(verb.letter) + "(";
  verb.letter = 'v';
  write_with_type(out, value, verb);
  out += ')';
}

void write_collection(Text& out, const Value& value, const Verb& verb) {
  const Nested nested;
  if (verb.go_syntax) out += type_name(value);
  if (verb.go_syntax && value.is_list() && value.items().data() == nullptr) {
    out += "(nil)";
    return;
  }
  out += verb.go_syntax ? "{" : value.is_list() ? "[" : "map[";
  std::string_view gap;
  const auto separate = [&] {
    out += gap;
    gap = verb.go_syntax ? ", " : " ";
  };
  if (value.is_list()) {
    for (const auto& item : value.items()) {
      separate();
      write(out, item, verb);
    }
  } else {
    for (const auto& [key, item] : value.dict().entries()) {
      separate();
      write(out, key, verb);
      out += ':';
      write(out, item, verb);
    }
  }
  out += verb.go_syntax ? '}' : ']';
}

void write(Text& out, const Value& value, const Verb& verb) {
  spend();
  if (value.is_nil()) {
    out += verb.go_syntax ? "interface {}(nil)" : "<nil>";
  } else if (value.is_list() || value.is_dict()) {
    write_collection(out, value, verb);
  } else if (value.is(Type::object)) {
    write(out, value.object().text(), verb);
  } else if (const auto text = format_scalar(value, verb)) {
    spend_on(*text);
    out += *text;
  } else {
    write_wrong_verb(out, value, verb);
  }
}

class Formatter {
 public:
  Formatter(std::string_view format, Values values) : rest_{format}, values_{values} {}

  std::string run() {
    while (!rest_.empty()) {
      const auto [before, after, found] = cut(rest_, "%");
      out_ += before;
      rest_ = after;
      if (found) write_directive();
    }
    if (!any_index_ && next_ < values_.size()) write_extra();
    return out_.take();
  }

 private:
  /// Go takes no greater width or precision.
  static constexpr std::int64_t largest_number = 1'000'000;

  bool accept(char sign) {
    const bool found = rest_.starts_with(sign);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  void write_directive() {
    spend();
    Verb verb;
    bad_index_ = false;
    read_flags(verb);
    read_width(verb);
    if (rest_.size() > 1 && accept('.')) read_precision(verb);
    if (!after_index_) read_index();
    if (rest_.empty()) {
      out_ += "%!(NOVERB)";
      return;
    }
    verb.letter = take_rune(rest_).code;
    if (verb.letter == '%') {
      out_ += '%';
    } else if (bad_index_ || next_ >= values_.size()) {
      out_ += "%!" + to_utf8(verb.letter) + (bad_index_ ? "(BADINDEX)" : "(MISSING)");
    } else {
      write_argument(values_[next_++], verb);
    }
  }

  void write_argument(const Value& value, Verb verb) {
    if (verb.letter == 'v') {
      verb.go_syntax = verb.sharp;
      verb.sharp = verb.plus = false;
    }
    if (value.is_nil() && (verb.letter == 'v' || verb.letter == 'T')) {
      out_ += padded("<nil>", verb);
    } else if (verb.letter == 'T') {
      verb.letter = 's';
      write(out_, type_name(value), verb);
    } else if (value.is_nil() || verb.letter == 'w' || verb.letter == 'p') {
      write_wrong_verb(out_, value, verb);
    } else {
      write(out_, value, verb);
    }
  }

  void write_extra() {
    out_ += "%!(EXTRA ";
    for (; next_ < values_.size(); ++next_) {
      write_with_type(out_, values_[next_], {});
      out_ += next_ + 1 < values_.size() ? ", " : ")";
    }
  }

  void read_flags(Verb& verb) {
    const auto flags = rest_.substr(0, rest_.find_first_not_of("+-# 0"));
    rest_.remove_prefix(flags.size());
    verb.plus = contains(flags, "+");
    verb.minus = contains(flags, "-");
    verb.sharp = contains(flags, "#");
    verb.space = contains(flags, " ");
    verb.zero = contains(flags, "0");
  }

  void read_width(Verb& verb) {
    read_index();
    if (accept('*')) {
      const auto width = take_number_argument();
      if (!width) out_ += "%!(BADWIDTH)";
      verb.width = std::abs(width.value_or(0));
      verb.minus |= width.value_or(0) < 0;
    } else if (const auto width = read_digits()) {
      verb.width = *width;
      bad_index_ |= after_index_;
    }
  }

  void read_precision(Verb& verb) {
    bad_index_ |= after_index_;
    read_index();
    if (!accept('*')) {
      verb.precision = read_digits().value_or(0);
    } else if (const auto precision = take_number_argument().value_or(-1); precision >= 0) {
      verb.precision = precision;
    } else {
      out_ += "%!(BADPREC)";
    }
  }

  /// A number that is too great takes the rest of the format with it.
  std::optional<std::size_t> read_digits() {
    std::optional<std::size_t> number;
    for (; !rest_.empty() && is_digit(rest_[0]); rest_.remove_prefix(1)) {
      if (number.value_or(0) > largest_number) {
        rest_ = {};
        return std::nullopt;
      }
      number = number.value_or(0) * 10 + (rest_[0] - '0');
    }
    return number;
  }

  /// Reads "[2]", if it comes next.
  void read_index() {
    after_index_ = false;
    if (!accept('[')) return;
    any_index_ = true;
    const auto [digits, after, closed] = cut(rest_, "]");
    spend_on(digits);
    const bool is_whole = closed && rest_.size() > 1;
    if (is_whole) rest_ = after;
    after_index_ = is_whole && consists_of(digits, "0123456789");
    const std::size_t index = after_index_ ? parse_integer(digits).value_or(0) : 0;
    if (index >= 1 && index <= values_.size()) {
      next_ = index - 1;
    } else {
      bad_index_ = true;
    }
  }

  std::optional<std::int64_t> take_number_argument() {
    after_index_ = false;
    if (next_ >= values_.size()) return std::nullopt;
    const auto& value = values_[next_++];
    if (!value.is_integer() || value.integer() > largest_number || value.integer() < -largest_number) {
      return std::nullopt;
    }
    return value.integer();
  }

  std::string_view rest_;
  Values values_;
  std::size_t next_ = 0;
  bool any_index_ = false;
  bool after_index_ = false;
  bool bad_index_ = false;
  Text out_;
};

}  // namespace

std::string to_text(const Value& value) {
  return print({&value, 1});
}

std::string print(Values values) {
  Text out;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (at > 0 && !values[at - 1].is(Type::string) && !values[at].is(Type::string)) out += ' ';
    write(out, values[at], {});
  }
  return out.take();
}

std::string print_formatted(std::string_view format, Values values) {
  return Formatter{format, values}.run();
}

}  // namespace slipway::gotemplate
