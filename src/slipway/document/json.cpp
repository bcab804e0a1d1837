#include "slipway/document/json.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/document/limits.hpp"

namespace slipway {
namespace {

template <class Value>
Value* follow(Value& root, std::span<const std::string_view> path) {
  Value* value = &root;
  for (const auto key : path) {
    auto* object = value->if_object();
    value = object != nullptr ? object->if_contains(key) : nullptr;
    if (value == nullptr) return nullptr;
  }
  return value;
}

void append_pretty(std::string& out, const Json& value, std::size_t depth) {
  auto next_entry = [&, first = true]() mutable {
    out += std::exchange(first, false) ? "\n" : ",\n";
    out.append(2 * (depth + 1), ' ');
  };
  if (const auto* object = value.if_object(); object != nullptr && !object->empty()) {
    out += '{';
    for (const auto& [key, member] : *object) {
      next_entry();
      out.append(boost::json::serialize(key)).append(": ");
      append_pretty(out, member, depth + 1);
    }
    out.append("\n").append(2 * depth, ' ').append("}");
  } else if (const auto* array = value.if_array(); array != nullptr && !array->empty()) {
    out += '[';
    for (const auto& element : *array) {
      next_entry();
      append_pretty(out, element, depth + 1);
    }
    out.append("\n").append(2 * depth, ' ').append("]");
  } else {
    out += value.is_double() ? fmt::format("{}", value.get_double()) : to_json(value);
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = max_nesting + 100;  // lists and managed fields wrap a user's document
  options.allow_invalid_utf8 = true;
  boost::system::error_code problem;
  auto value = boost::json::parse(text, problem, {}, options);
  if (problem) throw Error{fmt::format("not valid JSON ({})", problem.message())};
  return value;
}

Json parse_json_or_null(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error&) {
    return nullptr;
  }
}

std::string to_json(const Json& value) {
  return boost::json::serialize(value);
}

std::string to_pretty_json(const Json& value) {
  std::string out;
  append_pretty(out, value, 0);
  return out + '\n';
}

const Json* find_at(const Json& value, JsonPath path) {
  return follow(value, path);
}

Json* find_at(Json& value, JsonPath path) {
  return follow(value, path);
}

const Json& value_at(const Json& value, JsonPath path) {
  static const Json null;
  const auto* found = find_at(value, path);
  return found != nullptr ? *found : null;
}

std::string text_at(const Json& value, JsonPath path) {
  const auto* text = value_at(value, path).if_string();
  return text != nullptr ? std::string{*text} : std::string{};
}

bool flag_at(const Json& value, JsonPath path) {
  const auto* flag = value_at(value, path).if_bool();
  return flag != nullptr && *flag;
}

std::optional<std::int64_t> integer_at(const Json& value, JsonPath path) {
  const auto& found = value_at(value, path);
  if (found.is_uint64()) return static_cast<std::int64_t>(found.get_uint64());
  return found.is_int64() ? std::optional{found.get_int64()} : std::nullopt;
}

std::span<const Json> items_at(const Json& value, JsonPath path) {
  const auto* array = value_at(value, path).if_array();
  return array != nullptr ? std::span{array->data(), array->size()} : std::span<const Json>{};
}

const JsonObject& members_at(const Json& value, JsonPath path) {
  static const JsonObject empty;
  const auto* object = value_at(value, path).if_object();
  return object != nullptr ? *object : empty;
}

std::vector<std::string> strings_at(const Json& value, JsonPath path) {
  std::vector<std::string> strings;
  for (const auto& item : items_at(value, path)) strings.push_back(text_at(item, {}));
  return strings;
}

StringMap string_map_at(const Json& value, JsonPath path) {
  StringMap map;
  for (const auto& [key, member] : members_at(value, path)) map.emplace(key, text_at(member, {}));
  return map;
}

void set_at(Json& value, JsonPath path, Json content) {
  Json* place = &value;
  for (const auto key : path) {
    place = &(place->is_object() ? place->get_object() : place->emplace_object())[key];
  }
  *place = std::move(content);
}

bool erase_at(Json& value, JsonPath path) {
  const std::span<const std::string_view> keys = path;
  auto* parent = follow(value, keys.first(keys.size() - 1));
  return parent != nullptr && parent->is_object() && parent->get_object().stable_erase(keys.back()) > 0;
}

JsonArray to_json_array(std::span<const std::string> strings) {
  JsonArray array;
  for (const auto& string : strings) array.emplace_back(string);
  return array;
}

JsonObject to_json_object(const StringMap& strings) {
  JsonObject object;
  for (const auto& [key, value] : strings) object[key] = value;
  return object;
}

std::string_view describe_type(const Json& value) {
  if (value.is_object()) return "a mapping";
  if (value.is_array()) return "a list";
  if (value.is_string()) return "a string";
  if (value.is_bool()) return "a boolean";
  return value.is_null() ? "null" : "a number";
}

void lay_over(JsonObject& settings, const JsonObject& more) {
  for (const auto& [key, value] : more) {
    auto& own = settings[key];
    if (own.is_object() && value.is_object()) {
      lay_over(own.get_object(), value.get_object());
    } else {
      own = value;
    }
  }
}

}  // namespace slipway
