#include "slipway/document/fields.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"

namespace slipway {
namespace {

[[noreturn]] void refuse_type(std::string_view path, const Json& found, std::string_view wanted) {
  throw Error{
      fmt::format("{} is {}, and must be {}", path.empty() ? "it" : path, describe_type(found), wanted)};
}

std::string require_text(const Json& value, std::string_view path) {
  if (!value.is_string()) refuse_type(path, value, "a string");
  return std::string{value.get_string()};
}

}  // namespace

Fields::Fields(const Json& value, std::string path) : object_{value.if_object()}, path_{std::move(path)} {
  if (object_ == nullptr) refuse_type(path_, value, "an object");
}

std::string Fields::path_of(std::string_view key) const {
  return fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key);
}

std::vector<std::string> Fields::keys() const {
  std::vector<std::string> all;
  for (const auto& member : *object_) all.emplace_back(member.key());
  return all;
}

const Json& Fields::value(std::string_view key) const {
  const auto* found = object_->if_contains(key);
  if (found == nullptr) throw Error{"it has no " + path_of(key)};
  return *found;
}

std::string Fields::text(std::string_view key) const {
  return require_text(value(key), path_of(key));
}

bool Fields::flag(std::string_view key) const {
  if (!value(key).is_bool()) refuse_type(path_of(key), value(key), "true or false");
  return value(key).get_bool();
}

std::int64_t Fields::count(std::string_view key, std::int64_t most) const {
  const auto number = integer_at(value(key), {});
  if (!number) refuse_type(path_of(key), value(key), "a whole number");
  if (*number < 0 || *number > most)
    throw Error{fmt::format("{} is {}, which is out of range", path_of(key), *number)};
  return *number;
}

const JsonArray& Fields::list(std::string_view key) const {
  if (!value(key).is_array()) refuse_type(path_of(key), value(key), "a list");
  return value(key).get_array();
}

std::vector<std::string> Fields::texts(std::string_view key) const {
  std::vector<std::string> all;
  for (const auto& item : list(key))
    all.push_back(require_text(item, fmt::format("{}[{}]", path_of(key), all.size())));
  return all;
}

StringMap Fields::text_map(std::string_view key) const {
  const auto members = object(key);
  StringMap all;
  for (const auto& name : members.keys()) all.emplace(name, members.text(name));
  return all;
}

Fields Fields::object(std::string_view key) const {
  return {value(key), path_of(key)};
}

std::vector<Fields> Fields::objects(std::string_view key) const {
  std::vector<Fields> all;
  for (const auto& item : list(key)) all.push_back({item, fmt::format("{}[{}]", path_of(key), all.size())});
  return all;
}

void Fields::require_format(int known) const {
  if (const auto format = count("formatVersion"); format != known) {
    throw Error{fmt::format("it has format {}, and this release reads format {}", format, known),
                "upgrade Slipway"};
  }
}

}  // namespace slipway
