#pragma once

#include <boost/json/value.hpp>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace slipway {

// Braces around a single Json make an array of it on some compilers: copy with `=` or parentheses.
using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

/// Keys to follow from a value: `{"metadata", "name"}`.
using JsonPath = std::initializer_list<std::string_view>;
using StringMap = std::map<std::string, std::string, std::less<>>;

/// Reads what a program wrote; `read_documents` reads what people write. Throws `Error`.
Json parse_json(std::string_view text);
/// Null for text that is not JSON, as an error page may be.
Json parse_json_or_null(std::string_view text);
std::string to_json(const Json& value);
/// Indented, with a final newline.
std::string to_pretty_json(const Json& value);

// Lookups never throw. What is missing or of another type reads as empty.
const Json* find_at(const Json& value, JsonPath path);
Json* find_at(Json& value, JsonPath path);
const Json& value_at(const Json& value, JsonPath path);
std::string text_at(const Json& value, JsonPath path);
bool flag_at(const Json& value, JsonPath path);
std::optional<std::int64_t> integer_at(const Json& value, JsonPath path);
std::span<const Json> items_at(const Json& value, JsonPath path);
const JsonObject& members_at(const Json& value, JsonPath path);
std::vector<std::string> strings_at(const Json& value, JsonPath path);
StringMap string_map_at(const Json& value, JsonPath path);

/// Sets a value, making the objects on the way where they are missing.
void set_at(Json& value, JsonPath path, Json content);
/// Removes a member, if it is there, and keeps the order of the others. Returns whether it was there.
bool erase_at(Json& value, JsonPath path);
/// Sets each member of `more`. Where both have an object, those are merged in turn.
void lay_over(JsonObject& settings, const JsonObject& more);

JsonArray to_json_array(std::span<const std::string> strings);
JsonObject to_json_object(const StringMap& strings);

/// "a string", "a number", "a list"..., for messages.
std::string_view describe_type(const Json& value);

}  // namespace slipway
