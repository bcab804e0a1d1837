#include "slipway/document/edit/yaml_layout.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/document/edit/yaml_tokens.hpp"

namespace slipway::document {
namespace {

constexpr std::size_t usual_indent = 2;  // the writer's, and the width of "- "

/// A string on one line, in quotes if it holds one of the `reserved` characters.
std::string one_line(std::string_view text, ScalarStyle style, std::string_view reserved) {
  if (is_block(style) || contains(text, "\n")) style = ScalarStyle::double_quoted;
  if (style == ScalarStyle::plain && text.find_first_of(reserved) != std::string_view::npos) {
    style = ScalarStyle::single_quoted;
  }
  return std::string{trim(string_to_yaml(text, style))};
}

}  // namespace

YamlLayout::YamlLayout(const Source& source, const YamlNode& root) : json_{is_json(source.text)} {
  learn(source, root);
  if (!mapping_indent_ && dash_indent_ > 0U) mapping_indent_ = dash_indent_;
}

void YamlLayout::learn(const Source& source, const YamlNode& node) {
  for (const auto& entry : node.entries) {
    if (node.value.is_object() && entry.node.form == YamlNode::Form::block) {
      auto& indent = entry.node.value.is_object() ? mapping_indent_ : dash_indent_;
      if (!indent) indent = source.column(entry.node.content) - source.column(entry.begin);
    }
    learn(source, entry.node);
  }
}

std::string YamlLayout::block(const Json& value, Place place, std::size_t column, ScalarStyle style) const {
  auto indent = place == Place::member ? mapping_indent_.value_or(usual_indent) : usual_indent;
  if (has_entries(value)) {
    if (place == Place::document) return block_entries(value, 0);
    if (place == Place::element) return block_entries(value, column + indent).substr(column + 1);
    return '\n' + block_entries(value, column + (value.is_array() ? dash_indent_.value_or(0) : indent));
  }
  const auto text = value.is_string() ? string_to_yaml(value.get_string(), style) : to_yaml(value);
  const auto [head, lines, _] = cut(text, "\n");
  if (contains(head, "2")) indent = usual_indent;  // a block scalar that states its indentation
  return fmt::format("{}{}\n{}", place == Place::document ? "" : " ", head,
                     reindented(lines, usual_indent, column + indent));
}

std::string YamlLayout::block_entry(std::string_view name, const Json& value, Place place,
                                    std::size_t column) const {
  return std::string(column, ' ') + (place == Place::member ? key(name, false) + ':' : "-") +
         block(value, place, column);
}

std::string YamlLayout::block_entries(const Json& collection, std::size_t column) const {
  std::string lines;
  for (const auto& [name, value] : members_at(collection, {})) {
    lines += block_entry(name, value, Place::member, column);
  }
  for (const auto& value : items_at(collection, {})) lines += block_entry({}, value, Place::element, column);
  return lines;
}

std::string YamlLayout::flow(const Json& value, ScalarStyle style, std::size_t indentation) const {
  if (json_ && (indentation > 0 || value.is_primitive())) {
    return std::string{trim(reindented(to_pretty_json(value), 0, indentation))};
  }
  if (value.is_string()) return one_line(value.get_string(), style, ",:?[]{}");
  if (value.is_primitive()) return std::string{trim(to_yaml(value))};

  std::vector<std::string> entries;
  for (const auto& [name, member] : members_at(value, {})) {
    entries.push_back(flow_entry(name, member, Place::member, 0));
  }
  for (const auto& element : items_at(value, {})) entries.push_back(flow(element));
  return value.is_object() ? '{' + join(entries, ", ") + '}' : '[' + join(entries, ", ") + ']';
}

std::string YamlLayout::flow_entry(std::string_view name, const Json& value, Place place,
                                   std::size_t indentation) const {
  return (place == Place::member ? key(name, true) + ": " : "") + flow(value, {}, indentation);
}

std::string YamlLayout::key(std::string_view name, bool in_flow, ScalarStyle style) const {
  return in_flow ? flow(Json(name), style) : one_line(name, style, "");
}

bool has_entries(const Json& value) {
  return !members_at(value, {}).empty() || !items_at(value, {}).empty();
}

}  // namespace slipway::document
