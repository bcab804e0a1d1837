#include "slipway/gotemplate/runtime/json_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "slipway/base/text/unicode.hpp"
#include "slipway/gotemplate/runtime/printing.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

class Context : public Object {
 public:
  explicit Context(const Value& fields) : fields_{fields} {}

  std::string_view type_name() const override { return "the context"; }
  Value plain() const override { return fields_; }

  std::string text() const override {
    List values;
    for (const auto& field : fields_.dict().entries()) values.add(field.second);
    auto printed = to_text(values.finish());
    printed.front() = '{';
    printed.back() = '}';
    return printed;
  }

  Value member(std::string_view name, Values arguments) const override {
    const auto* field = fields_.dict().find(name);
    if (field == nullptr) {
      std::vector<std::string_view> names;
      for (const auto& known : fields_.dict().entries()) names.push_back(known.first);
      throw Error{no_such_field(name, type_name()).message(),
                  fmt::format("its fields are: {}", fmt::join(names, ", "))};
    }
    if (!arguments.empty()) throw Error{fmt::format("{} is a field, and takes no arguments", name)};
    return *field;
  }

 private:
  Value fields_;
};

Value to_value(const Json& json, bool keep_integers) {
  const Nested nested;
  spend();
  if (json.is_null()) return Value::nil();
  if (json.is_bool()) return json.get_bool();
  if (json.is_string()) return std::string_view{json.get_string()};
  if (json.is_int64() && keep_integers) return json.get_int64();
  if (json.is_number()) return json.to_number<double>();
  if (json.is_array()) {
    List list;
    for (const auto& item : json.get_array()) list.add(to_value(item, keep_integers));
    return list.finish();
  }
  auto& dict = Dict::make();
  for (const auto& member : json.get_object()) {
    dict.set(member.key(), to_value(member.value(), keep_integers));
  }
  return dict;
}

std::string json_number(double number) {
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-6 && std::abs(number) < 1e21);
  std::string text(32, '\0');
  text.resize(std::to_chars(text.data(), text.data() + text.size(), number,
                            is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr -
              text.data());
  if (const auto at = text.find("e-0"); at != text.npos) text.erase(at + 2, 1);
  return text;
}

// Boost.JSON would escape, order and spell numbers otherwise, and templates hash what they get from toJson.
struct JsonWriter {
  JsonStyle style = JsonStyle::raw;
  Text out;
  bool failed = false;

  void write(const Value& value, std::size_t level) {
    const Nested nested;
    spend();
    if (value.is_nil() || (value.is_list() && value.items().data() == nullptr)) {
      out += "null";
    } else if (value.is_list()) {
      write_each("[]", value.items(), level, [&](const Value& item) { write(item, level + 1); });
    } else if (value.is_dict()) {
      write_each("{}", value.dict().entries(), level, [&](const auto& entry) {
        write_string(entry.first);
        out += style == JsonStyle::pretty ? ": " : ":";
        write(entry.second, level + 1);
      });
    } else if (value.is(Type::object)) {
      write(value.object().plain(), level);
    } else if (value.is(Type::string)) {
      write_string(value.text());
    } else if (value.is(Type::float64) || value.is(Type::complex128)) {
      failed |= value.is(Type::complex128) || !std::isfinite(value.real());
      out += json_number(value.real());
    } else {
      out += to_text(value);
    }
  }

  void write_each(std::string_view brackets, const auto& items, std::size_t level, const auto& write_item) {
    out += brackets[0];
    for (std::size_t at = 0; at < items.size(); ++at) {
      if (at > 0) out += ',';
      break_line(level + 1);
      write_item(items[at]);
    }
    if (!items.empty()) break_line(level);
    out += brackets[1];
  }

  void break_line(std::size_t level) {
    if (style != JsonStyle::pretty) return;
    out += '\n';
    out.repeat("  ", level);
  }

  void write_string(std::string_view text) {
    constexpr std::u32string_view with_letter = U"\"\\\b\f\n\r\t";
    const std::u32string_view with_number = style == JsonStyle::raw ? U"\u2028\u2029" : U"\u2028\u2029<>&";
    spend_on(text);
    out += '"';
    while (!text.empty()) {
      const auto rune = take_rune(text);
      if (const auto at = with_letter.find(rune.code); at != text.npos) {
        out += std::string{'\\', "\"\\bfnrt"[at]};
      } else if (rune.code < ' ' || rune.is_broken() || with_number.find(rune.code) != text.npos) {
        out += fmt::format("\\u{:04x}", std::uint32_t{rune.code});
      } else {
        out += rune.bytes;
      }
    }
    out += '"';
  }
};

}  // namespace

Value to_context(const Json& json) {
  const auto value = to_value(json, true);
  return value.is_dict() ? Value{keep(Context{value})} : value;
}

std::optional<Value> read_json(std::string_view text) {
  constexpr std::size_t most_bytes_per_character = 16;
  claim(text.size(), most_bytes_per_character);
  Json json;
  try {
    json = parse_json(with_valid_utf8(text));
  } catch (const Error&) {
    return std::nullopt;
  }
  return to_value(keep(std::move(json)), false);
}

std::optional<std::string> write_json(const Value& value, JsonStyle style) {
  JsonWriter writer{style};
  writer.write(value, 0);
  if (writer.failed) return std::nullopt;
  return writer.out.take();
}

}  // namespace slipway::gotemplate
