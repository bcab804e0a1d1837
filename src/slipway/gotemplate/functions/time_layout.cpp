#include "slipway/gotemplate/functions/time_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/runtime/arena.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

/// A part of a layout that stands for a number.
struct NumberField {
  std::string_view spelling;
  int std::tm::* member;
  int bias;  ///< What is shown, less what is stored.
  std::size_t width;
  int least;
  int most;
};

constexpr std::array<NumberField, 16> number_fields{{{"2006", &std::tm::tm_year, 1900, 4, 0, 9999},
                                                     {"002", &std::tm::tm_yday, 1, 3, 1, 366},
                                                     {"__2", &std::tm::tm_yday, 1, 3, 1, 366},
                                                     {"01", &std::tm::tm_mon, 1, 2, 1, 12},
                                                     {"02", &std::tm::tm_mday, 0, 2, 1, 31},
                                                     {"03", &std::tm::tm_hour, 0, 2, 0, 12},
                                                     {"04", &std::tm::tm_min, 0, 2, 0, 59},
                                                     {"05", &std::tm::tm_sec, 0, 2, 0, 59},
                                                     {"06", &std::tm::tm_year, 1900, 2, 0, 99},
                                                     {"15", &std::tm::tm_hour, 0, 2, 0, 23},
                                                     {"_2", &std::tm::tm_mday, 0, 2, 1, 31},
                                                     {"1", &std::tm::tm_mon, 1, 1, 1, 12},
                                                     {"2", &std::tm::tm_mday, 0, 1, 1, 31},
                                                     {"3", &std::tm::tm_hour, 0, 1, 0, 12},
                                                     {"4", &std::tm::tm_min, 0, 1, 0, 59},
                                                     {"5", &std::tm::tm_sec, 0, 1, 0, 59}}};

constexpr std::array<std::string_view, 12> months{"January",   "February", "March",    "April",
                                                  "May",       "June",     "July",     "August",
                                                  "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> weekdays{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                   "Thursday", "Friday", "Saturday"};
constexpr std::array<std::string_view, 2> halves_of_day{"AM", "PM"};

struct Piece {
  enum class Kind { literal, number, month, weekday, half_of_day, zone, offset, fraction };

  Kind kind;
  std::string_view spelling;
  const NumberField* field = nullptr;
};

using Kind = Piece::Kind;

Piece first_piece(std::string_view layout) {
  const auto at = [&](std::size_t index) { return index < layout.size() ? layout[index] : ' '; };
  for (const auto& field : number_fields) {
    if (layout.starts_with(field.spelling) && !layout.starts_with("_2006")) {
      return {Kind::number, field.spelling, &field};
    }
  }
  for (const std::string_view name : {"January", "Monday", "Jan", "Mon"}) {
    const bool goes_on = name.size() == 3 && at(3) >= 'a' && at(3) <= 'z';
    if (layout.starts_with(name) && !goes_on) return {name[0] == 'J' ? Kind::month : Kind::weekday, name};
  }
  for (const std::string_view form : {"070000", "07:00:00", "0700", "07:00", "07"}) {
    if ((at(0) == '-' || at(0) == 'Z') && layout.substr(1).starts_with(form)) {
      return {Kind::offset, layout.substr(0, form.size() + 1)};
    }
  }
  if (layout.starts_with("MST")) return {Kind::zone, "MST"};
  if (layout.starts_with("PM") || layout.starts_with("pm")) return {Kind::half_of_day, layout.substr(0, 2)};
  if ((at(0) == '.' || at(0) == ',') && (at(1) == '0' || at(1) == '9')) {
    const auto fraction = layout.substr(0, layout.find_first_not_of(at(1), 1));
    if (!is_digit(at(fraction.size()))) return {Kind::fraction, fraction};
  }
  return {Kind::literal, layout.substr(0, 1)};
}

Piece take_piece(std::string_view& layout) {
  spend();
  const auto piece = first_piece(layout);
  layout.remove_prefix(piece.spelling.size());
  return piece;
}

std::string format_number(const NumberField& field, const std::tm& fields) {
  auto number = fields.*field.member + field.bias;
  if (field.spelling == "06") number = std::max(number, 0) % 100;
  if (field.spelling.ends_with('3')) number = (number + 11) % 12 + 1;
  if (field.spelling[0] == '_') return fmt::format("{:{}}", number, field.width);
  return fmt::format("{:0{}}", number, field.width + (number < 0 ? 1 : 0));
}

std::string format_offset(std::int64_t offset, std::string_view form) {
  if (offset == 0 && form[0] == 'Z') return "Z";
  const auto size = std::abs(offset);
  const auto* colon = contains(form, ":") ? ":" : "";
  return fmt::format("{}{:02}{}{:02}{}{:02}", offset < 0 ? '-' : '+', size / 3600, colon, size / 60 % 60,
                     colon, size % 60)
      .substr(0, form.size());
}

std::string format_piece(const Piece& piece, const Moment& moment, const std::tm& fields) {
  const auto form = piece.spelling;
  const auto name_length = form.size() == 3 ? 3 : form.npos;
  switch (piece.kind) {
    case Kind::number: return format_number(*piece.field, fields);
    case Kind::month: return std::string{months[fields.tm_mon].substr(0, name_length)};
    case Kind::weekday: return std::string{weekdays[fields.tm_wday].substr(0, name_length)};
    case Kind::half_of_day: {
      const auto half = halves_of_day[fields.tm_hour / 12];
      return form == "pm" ? to_lower(half) : std::string{half};
    }
    case Kind::zone: return moment.offset == 0 ? "UTC" : format_offset(moment.offset, "-0700");
    case Kind::offset: return format_offset(moment.offset, form);
    case Kind::fraction: {
      const auto text = fmt::format("{}{:09}", form[0], moment.nanoseconds).substr(0, form.size());
      return text.substr(0, form[1] == '9' ? text.find_last_not_of("0.,") + 1 : text.npos);
    }
    default: return std::string{form};
  }
}

struct Reader {
  std::string_view text;
  std::tm fields{.tm_mday = 1, .tm_year = -1900, .tm_yday = -1};
  Moment moment;
  std::optional<int> half_of_day;

  bool accept(std::string_view wanted) {
    const bool found = text.starts_with(wanted);
    if (found) text.remove_prefix(wanted.size());
    return found;
  }

  std::string_view take_digits(std::size_t most) {
    const auto digits = text.substr(0, std::min(most, text.find_first_not_of("0123456789")));
    text.remove_prefix(digits.size());
    return digits;
  }

  bool read_name(const auto& names, std::size_t length, int& index) {
    for (index = 0; index < std::ssize(names); ++index) {
      const auto name = names[index].substr(0, length);
      if (to_lower(text.substr(0, name.size())) == to_lower(name)) return accept(text.substr(0, name.size()));
    }
    return false;
  }

  bool read_number(const NumberField& field) {
    while (field.spelling[0] == '_' && accept(" ")) continue;
    const auto digits = take_digits(std::max<std::size_t>(field.width, 2));
    const auto number = static_cast<int>(parse_integer(digits).value_or(-1));
    const int century = field.spelling != "06" ? 0 : number >= 69 ? 1900 : 2000;
    fields.*field.member = century + number - field.bias;
    const bool may_be_short = field.spelling[0] == '_' || field.spelling == "15";
    return number >= field.least && number <= field.most && (may_be_short || digits.size() >= field.width);
  }

  /// Returns how many digits there were.
  std::size_t read_fraction() {
    if (text.size() < 2 || !is_digit(text[1]) || !(accept(".") || accept(","))) return 0;
    const auto digits = take_digits(text.npos);
    moment.nanoseconds = *parse_integer(fmt::format("{:0<9.9}", digits));
    return digits.size();
  }

  bool read_offset(std::string_view form) {
    if (form[0] == 'Z' && accept("Z")) return true;
    const int sign = accept("+") ? 1 : accept("-") ? -1 : 0;
    std::int64_t unit = 3600;
    for (auto rest = form.substr(1); !rest.empty(); unit /= 60) {
      if (rest[0] == ':' && !accept(":")) return false;
      rest.remove_prefix(rest[0] == ':' ? 3 : 2);
      const auto digits = take_digits(2);
      if (digits.size() != 2) return false;
      moment.offset += sign * unit * *parse_integer(digits);
    }
    return sign != 0;
  }

  bool read(const Piece& piece) {
    const auto length = piece.spelling.size() == 3 ? 3 : text.npos;
    switch (piece.kind) {
      case Kind::number: return read_number(*piece.field);
      case Kind::month: return read_name(months, length, fields.tm_mon);
      case Kind::weekday: return read_name(weekdays, length, fields.tm_wday);
      case Kind::half_of_day: return read_name(halves_of_day, 2, half_of_day.emplace());
      case Kind::offset: return read_offset(piece.spelling);
      case Kind::fraction: return read_fraction() + 1 == piece.spelling.size() || piece.spelling[1] == '9';
      case Kind::zone: {
        const auto name = text.substr(0, text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
        return name.size() >= 3 && accept(name);
      }
      default: return accept(piece.spelling);
    }
  }

  std::optional<Moment> finish() {
    if (half_of_day) fields.tm_hour = fields.tm_hour % 12 + 12 * *half_of_day;
    const auto day_of_month = fields.tm_mday;
    const bool by_day_of_year = fields.tm_yday >= 0;
    if (by_day_of_year) {
      fields.tm_mon = 0;
      fields.tm_mday = fields.tm_yday + 1;
    }
    moment.seconds = timegm(&fields) - moment.offset;
    if (!text.empty() || (!by_day_of_year && fields.tm_mday != day_of_month)) return std::nullopt;
    return moment;
  }
};

}  // namespace

std::tm Moment::fields() const {
  constexpr std::int64_t farthest = std::int64_t{1} << 50;
  if (seconds < -farthest || seconds > farthest) throw Error{"the time is out of range"};
  const std::time_t local = seconds + offset;
  std::tm result{};
  gmtime_r(&local, &result);
  return result;
}

std::string format_moment(const Moment& moment, std::string_view layout) {
  const auto fields = moment.fields();
  Text out;
  while (!layout.empty()) out += format_piece(take_piece(layout), moment, fields);
  return out.take();
}

std::optional<Moment> parse_moment(std::string_view text, std::string_view layout) {
  Reader reader{text};
  while (!layout.empty()) {
    spend_on(reader.text);
    const auto piece = take_piece(layout);
    if (!reader.read(piece)) return std::nullopt;
    // Seconds may have a fraction that the layout does not mention.
    const bool is_seconds = piece.field != nullptr && piece.field->member == &std::tm::tm_sec;
    if (is_seconds && (layout.empty() || first_piece(layout).kind != Kind::fraction)) reader.read_fraction();
  }
  return reader.finish();
}

}  // namespace slipway::gotemplate
