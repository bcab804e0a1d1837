#include "slipway/document/edit/yaml_outline.hpp"

#include <map>

#include "slipway/base/text/text.hpp"
#include "slipway/document/edit/yaml_tokens.hpp"
#include "slipway/document/scalars.hpp"

namespace slipway::document {
namespace {

using Form = YamlNode::Form;

class Outliner {
 public:
  explicit Outliner(std::string_view text) : tokens_{scan_yaml(text)} {}

  YamlEntry read_document() {
    accept(YAML_STREAM_START_TOKEN);
    end_ = next().begin;
    return {.node = read_node()};
  }

 private:
  const YamlToken& next() const { return tokens_[next_]; }
  const YamlToken& last() const { return tokens_[next_ - 1]; }

  bool accept(yaml_token_type_t type) {
    if (next().type != type) return false;
    if (next().end > next().begin) end_ = next().end;
    ++next_;
    return true;
  }

  /// Only a member's value may be a list whose dashes are not indented.
  YamlNode read_node(bool of_member = false) {
    const auto before = end_;
    YamlNode node{.begin = next().begin};
    while (accept(YAML_ANCHOR_TOKEN) || accept(YAML_TAG_TOKEN)) {
      (last().type == YAML_TAG_TOKEN ? node.tag : node.anchor) = last().text;
    }
    node.head_end = std::max(end_, node.begin);
    node.content = next().begin;
    read_content(node, of_member);
    node.end = end_;
    if (end_ == before) node.begin = end_;
    node.content = std::min(node.content, end_);
    if (node.form != Form::block && !is_block(node.style)) node.head_end = end_;
    if (node.form != Form::alias && !node.anchor.empty()) anchors_[node.anchor] = node.value;
    return node;
  }

  void read_content(YamlNode& node, bool of_member) {
    if (accept(YAML_SCALAR_TOKEN)) {
      node.style = last().style;
      node.head_end = last().head_end;
      const bool plain = node.tag.empty() && node.style == ScalarStyle::plain;
      node.value = plain ? resolve_plain(last().text) : resolve_tagged(node.tag, last().text);
    } else if (accept(YAML_ALIAS_TOKEN)) {
      node.form = Form::alias;
      node.anchor = last().text;
      node.value = anchors_[node.anchor];
    } else if (accept(YAML_BLOCK_MAPPING_START_TOKEN)) {
      open(node, Form::block, JsonObject{});
      while (next().type == YAML_KEY_TOKEN) read_member(node);
      accept(YAML_BLOCK_END_TOKEN);
    } else if (const bool indented = accept(YAML_BLOCK_SEQUENCE_START_TOKEN);
               indented || (of_member && next().type == YAML_BLOCK_ENTRY_TOKEN)) {
      open(node, Form::block, JsonArray{});
      while (next().type == YAML_BLOCK_ENTRY_TOKEN) read_element(node);
      if (indented) accept(YAML_BLOCK_END_TOKEN);
    } else if (accept(YAML_FLOW_MAPPING_START_TOKEN)) {
      open(node, Form::flow, JsonObject{});
      read_flow_entries(node, YAML_FLOW_MAPPING_END_TOKEN);
    } else if (accept(YAML_FLOW_SEQUENCE_START_TOKEN)) {
      open(node, Form::flow, JsonArray{});
      read_flow_entries(node, YAML_FLOW_SEQUENCE_END_TOKEN);
    } else if (!node.tag.empty()) {
      node.value = resolve_tagged(node.tag, "");
    }
  }

  static void open(YamlNode& node, Form form, Json empty) {
    node.form = form;
    node.value = std::move(empty);
  }

  void read_flow_entries(YamlNode& node, yaml_token_type_t bracket) {
    while (next().type != bracket) {
      node.value.is_object() ? read_member(node) : read_element(node);
      if (!accept(YAML_FLOW_ENTRY_TOKEN)) break;
      node.entries.back().end = end_;
    }
    accept(bracket);
  }

  void read_member(YamlNode& mapping) {
    YamlEntry entry{.begin = next().begin};
    accept(YAML_KEY_TOKEN);
    entry.key = read_node();
    entry.name = key_text(entry.key.value);
    entry.merges = entry.name == "<<" && (entry.key.tag.empty() ? entry.key.style == ScalarStyle::plain
                                                                : entry.key.tag.ends_with(":merge"));
    if (!accept(YAML_VALUE_TOKEN)) mapping.cramped = true;
    entry.indicator_end = end_;
    entry.node = read_node(true);
    if (mapping.form == Form::flow && end_ == entry.indicator_end) mapping.cramped = true;

    const auto& added = add(mapping, std::move(entry));
    const auto members =
        added.merges ? merged_members(added.node.value) : Json(JsonObject{{added.name, added.node.value}});
    for (const auto& [key, value] : members_at(members, {})) mapping.value.get_object()[key] = value;
  }

  void read_element(YamlNode& list) {
    YamlEntry entry{.begin = next().begin};
    accept(YAML_BLOCK_ENTRY_TOKEN);
    entry.indicator_end = end_;
    if (list.form == Form::flow && next().type == YAML_KEY_TOKEN) {
      open(entry.node, Form::flow, JsonObject{});
      read_member(entry.node);
      entry.node.cramped = true;
      entry.node.begin = entry.node.content = entry.begin;
      entry.node.end = entry.node.head_end = end_;
    } else {
      entry.node = read_node();
    }
    list.value.get_array().push_back(add(list, std::move(entry)).node.value);
  }

  const YamlEntry& add(YamlNode& parent, YamlEntry entry) const {
    entry.end = end_;
    if (auto& value = entry.node.value; value.is_double()) value = narrowed(value.get_double());
    return parent.entries.emplace_back(std::move(entry));
  }

  std::vector<YamlToken> tokens_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;  ///< Of the last token that takes up text.
  std::map<std::string, Json> anchors_;
};

}  // namespace

YamlEntry outline(std::string_view text) {
  auto document = Outliner{text}.read_document();
  document.begin = document.indicator_end = Source{text}.line_start(document.node.begin);
  document.end = document.node.end;
  return document;
}

Json merged_members(const Json& value) {
  JsonObject members;
  for (const auto& part : value.is_array() ? items_at(value, {}) : std::span{&value, 1}) {
    if (!part.is_object()) return nullptr;
    for (const auto& [key, member] : part.get_object()) members.emplace(key, member);
  }
  return members;
}

std::size_t top_of(const Source& source, const YamlNode& parent, const YamlEntry& entry) {
  if (!source.starts_line(entry.begin)) return entry.begin;
  const auto limit = &entry == parent.entries.data() ? 0 : bottom_of(source, *std::prev(&entry));
  auto top = source.line_start(entry.begin);
  while (top > limit) {
    const auto above = source.line_start(top - (source.between(0, top).ends_with("\r\n") ? 2 : 1));
    if (!source.comment_follows(above)) break;
    top = above;
  }
  return trim(source.between(0, top)).empty() ? source.line_start(entry.begin) : top;
}

std::size_t bottom_of(const Source& source, const YamlEntry& entry) {
  auto bottom = source.next_line(entry.end);
  while (source.comment_follows(bottom) && source.indentation(bottom) > source.column(entry.begin)) {
    bottom = source.next_line(bottom);
  }
  return bottom;
}

}  // namespace slipway::document
