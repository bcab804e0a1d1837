#include "slipway/function/project/setting.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/document/scalars.hpp"

namespace slipway::function {
namespace {

using document::Node;
using document::YamlPath;

std::string format_path(const YamlPath& path) {
  std::string text;
  for (const auto& step : path) {
    const auto* key = std::get_if<std::string>(&step);
    text +=
        key == nullptr ? fmt::format("[{}]", std::get<std::size_t>(step)) : (text.empty() ? "" : ".") + *key;
  }
  return text;
}

/// A step that is not there is passed over, since a migration may have added it.
Node nearest_to(const YamlPath& path, Node node) {
  for (const auto& step : path) {
    if (const auto* index = std::get_if<std::size_t>(&step)) {
      if (const auto elements = node.elements(); *index < elements.size()) node = elements[*index];
      continue;
    }
    for (const auto& member : members_at(node.value(), {})) {
      if (to_lower(member.key()) != to_lower(std::get<std::string>(step))) continue;
      node = node[member.key()];
      break;
    }
  }
  return node;
}

}  // namespace

std::string Complaints::describe(const YamlPath& path, std::string_view problem) const {
  const auto place =
      written_ == nullptr ? "" : nearest_to(path, written_->root()).location().to_string() + ": ";
  return fmt::format("{}{}{}{}", place, format_path(path), path.empty() ? "" : ": ", problem);
}

void Complaints::refuse(const YamlPath& path, std::string_view problem) {
  refusals_.push_back(describe(path, problem));
}

void Complaints::warn(const YamlPath& path, std::string_view problem) const {
  progress_.warning(describe(path, problem));
}

void Complaints::throw_if_any() const {
  if (!refusals_.empty()) {
    throw Error{join(refusals_, "\n"),
                written_ == nullptr ? "" : "correct the file, which was left as it was"};
  }
}

bool Setting::has_shape(bool fits, std::string_view expected) const {
  if (exists() && !fits) {
    refuse(fmt::format("this must be {}, not {}", expected,
                       value_->is_string() ? fmt::format("\"{}\"", text()) : describe_type(*value_)));
  }
  return fits;
}

void Setting::check_shape(const Field& field) const {
  switch (field.type) {
    case Field::Type::scalar:
      has_shape(!value_->is_structured(),
                value_->is_object() ? "text (put a value with {{ in quotes)" : "text");
      break;
    case Field::Type::scalar_list:
      has_shape(value_->is_array(), "a list");
      for (const auto& element : elements()) element.check_shape({});
      break;
    case Field::Type::scalar_map:
      has_shape(value_->is_object(), "a mapping");
      for (const auto& member : members_at(*value_, {})) (*this)[member.key()].check_shape({});
      break;
    case Field::Type::record: check_members(field); break;
    case Field::Type::record_list:
      has_shape(value_->is_array(), "a list");
      for (const auto& element : elements()) element.check_members(field);
      break;
  }
}

void Setting::check_members(const Field& field) const {
  if (!has_shape(value_->is_object(), "a mapping")) return;
  std::vector<std::string> known;
  for (const auto& member : field.members) known.emplace_back(member.key);
  for (const auto& written : value_->get_object()) {
    const auto setting = (*this)[written.key()];
    if (const auto* member = field.member(written.key())) {
      setting.check_shape(*member);
    } else if (!setting.is_empty()) {
      const auto meant = nearest(written.key(), known);
      setting.warn(meant ? fmt::format("this key is unknown; did you mean {}?", *meant)
                         : "this key is unknown");
    }
  }
}

Setting Setting::below(const Json& value, YamlPath::value_type step) const {
  auto path = path_;
  path.push_back(std::move(step));
  return {value, *complaints_, std::move(path)};
}

Setting Setting::operator[](std::string_view key) const {
  return below(value_at(*value_, {key}), std::string{key});
}

std::vector<Setting> Setting::elements() const {
  std::vector<Setting> all;
  for (const auto& element : items_at(*value_, {})) all.push_back(below(element, all.size()));
  return all;
}

bool Setting::is_empty() const {
  return text().empty() && items_at(*value_, {}).empty() && members_at(*value_, {}).empty();
}

std::string Setting::text(bool (*fits)(std::string_view), std::string_view expected) const {
  if (text().empty() || fits(text())) return text();
  refuse(fmt::format("\"{}\" is not {}", text(), expected));
  return {};
}

std::string Setting::choice(const std::vector<std::string>& choices) const {
  if (text().empty()) return {};
  const auto found = std::ranges::find(choices, to_lower(text()), to_lower);
  if (found != choices.end()) return *found;
  refuse(fmt::format("\"{}\" is none of {}", text(), join(choices, ", ")));
  return {};
}

bool Setting::flag() const {
  const auto value = document::resolve_plain(text());
  return exists() && has_shape(value.is_bool(), "true or false") && value.get_bool();
}

std::optional<std::int64_t> Setting::count() const {
  const auto number = integer_at(document::resolve_plain(text()), {}).value_or(-1);
  return exists() && has_shape(number >= 0 && number <= INT32_MAX, "a whole number from 0 on")
             ? std::optional{number}
             : std::nullopt;
}

std::optional<double> Setting::number(double least, double most) const {
  const auto value = document::resolve_plain(text());
  const bool fits =
      value.is_number() && value.to_number<double>() >= least && value.to_number<double>() <= most;
  return exists() && has_shape(fits, fmt::format("a number from {} to {}", least, most))
             ? std::optional{value.to_number<double>()}
             : std::nullopt;
}

StringMap Setting::texts() const {
  StringMap all;
  for (const auto& member : members_at(*value_, {})) all.emplace(member.key(), text_at(member.value(), {}));
  return all;
}

const Setting& Setting::required() const {
  if (is_empty()) refuse("this is missing");
  return *this;
}

std::optional<document::Document> read_settings(std::string bytes, const std::string& file) {
  std::optional<document::Document> only;
  document::read_documents(std::move(bytes), file, {.scalars_as_text = true}, [&](const Node& node) {
    if (only) {
      throw document::error_at(node.location(), "a second document begins here",
                               "remove it, or the --- before it");
    }
    only.emplace(node);
  });
  return only;
}

}  // namespace slipway::function
