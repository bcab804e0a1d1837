#include "slipway/scorecard/bundle/field.hpp"

#include <fmt/core.h>
#include <strings.h>

namespace slipway::scorecard {
namespace {

std::string as_text(const Json& value) {
  if (value.is_string()) return std::string{value.get_string()};
  if (value.is_double()) return fmt::format("{}", value.get_double());
  return value.is_primitive() && !value.is_null() ? to_json(value) : "";
}

}  // namespace

Field Field::operator[](std::string_view name) const {
  // Of several spellings Go keeps the last, after it has sorted them.
  std::string_view found;
  for (const auto& member : members_at(value(), {})) {
    const std::string_view key = member.key();
    if (key.size() == name.size() && key > found && strncasecmp(key.data(), name.data(), name.size()) == 0) {
      found = key;
    }
  }
  return at_key(found.empty() ? name : found);
}

std::string Field::text() const {
  return as_text(value());
}

std::vector<Field> Field::elements() const {
  const auto nodes = node_.elements();
  return std::vector<Field>(nodes.begin(), nodes.end());
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> all;
  for (const auto& element : items_at(value(), {})) all.push_back(as_text(element));
  return all;
}

StringMap Field::text_map() const {
  StringMap all;
  for (const auto& member : members_at(value(), {})) all.emplace(member.key(), as_text(member.value()));
  return all;
}

std::optional<document::Document> read_first_document(std::string bytes, const std::string& file) {
  std::optional<document::Document> first;
  try {
    document::read_documents(std::move(bytes), file, {.allow_duplicate_keys = true},
                             [&](const document::Node& node) {
                               if (!first) first.emplace(node);
                             });
  } catch (const Error&) {
    if (!first) throw;
  }
  return first;
}

}  // namespace slipway::scorecard
