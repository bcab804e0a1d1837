#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "slipway/base/error.hpp"
#include "slipway/document/edit/yaml_edits.hpp"
#include "slipway/document/edit/yaml_layout.hpp"
#include "slipway/document/edit/yaml_splicer.hpp"

namespace slipway::document {
namespace {

using Form = YamlNode::Form;
using PathView = std::span<const YamlPath::value_type>;

PathView parent_of(const YamlPath& path) {
  return PathView{path}.first(path.size() - 1);
}

bool is_rename(const YamlPath& from, const YamlPath& to) {
  return std::ranges::equal(parent_of(from), parent_of(to));
}

const std::string& name_of(const YamlPath& path) {
  if (path.empty() || !std::holds_alternative<std::string>(path.back())) {
    throw Error{"only a mapping's member can move"};
  }
  return std::get<std::string>(path.back());
}

/// Makes mappings where there is nothing.
JsonObject& mapping_at(Json& value, PathView path) {
  if (const auto* index = path.empty() ? nullptr : std::get_if<std::size_t>(path.data())) {
    if (*index >= items_at(value, {}).size()) throw Error{fmt::format("there is no element {}", *index)};
    return mapping_at(value.get_array()[*index], path.subspan(1));
  }
  if (value.is_null()) value.emplace_object();
  if (!value.is_object()) throw Error{fmt::format("{} is in the way", describe_type(value))};
  auto& members = value.get_object();
  return path.empty() ? members : mapping_at(members[std::get<std::string>(path[0])], path.subspan(1));
}

/// Where a member is written. It has no `entry` if it comes from an alias or merge.
struct Member {
  const YamlNode* parent = nullptr;
  const YamlEntry* entry = nullptr;
  bool in_flow = false;
};

Member find_member(const YamlNode& node, PathView path, bool in_flow = false) {
  in_flow = in_flow || node.form == Form::flow;
  for (std::size_t i = 0; i < node.entries.size(); ++i) {
    const auto& entry = node.entries[i];
    const auto* name = std::get_if<std::string>(path.data());
    if (name != nullptr ? entry.merges || entry.name != *name : i != std::get<std::size_t>(path[0])) continue;
    return path.size() == 1 ? Member{&node, &entry, in_flow}
                            : find_member(entry.node, path.subspan(1), in_flow);
  }
  return {};
}

std::string renamed(const Source& source, const YamlPath& from, const std::string& name) {
  const auto root = outline(source.text).node;
  YamlSplicer out{source};
  if (const auto [parent, entry, in_flow] = find_member(root, from); entry != nullptr) {
    out.replace(entry->key.content, entry->key.end,
                YamlLayout{source, root}.key(name, in_flow, entry->key.style));
  }
  return out.finish();
}

/// Puts the lines of one member in place of those of another, and leaves only its key behind.
std::string transplanted(const Source& source, const YamlPath& from, const YamlPath& to) {
  const auto root = outline(source.text).node;
  const auto origin = find_member(root, from);
  const auto target = find_member(root, to);
  if (origin.entry == nullptr || target.entry == nullptr || origin.in_flow || target.in_flow) {
    return std::string{source.text};
  }

  const auto& entry = *origin.entry;
  const auto column = source.column(entry.begin);
  const auto top = top_of(source, *origin.parent, entry);
  const auto bottom = bottom_of(source, entry);
  const YamlLayout layout{source, root};
  const auto lines =
      fmt::format("{}{}{}{}", std::string(source.column(top), ' '), source.between(top, entry.key.content),
                  layout.key(name_of(to), false, entry.key.style), source.between(entry.key.end, bottom));

  YamlSplicer out{source};
  const auto leave = [&] {
    out.insert_lines(top, layout.block_entry(entry.name, nullptr, YamlLayout::Place::member, column));
    out.skip_to(bottom);
  };
  if (entry.begin < target.entry->begin) leave();
  out.insert_lines(target.entry->begin, reindented(lines, column, source.column(target.entry->begin)));
  out.remove_up_to_comment(target.entry->begin, target.entry->end);
  if (entry.begin > target.entry->begin) leave();
  return out.finish();
}

}  // namespace

Json after_move(Json value, const YamlPath& from, const YamlPath& to) {
  const auto& old_name = name_of(from);
  const auto& new_name = name_of(to);
  auto& origin = mapping_at(value, parent_of(from));
  if (!origin.contains(old_name)) throw Error{"it does not exist"};
  if (is_rename(from, to)) {
    JsonObject members;
    for (const auto& [name, member] : origin) {
      members[name == old_name ? new_name : std::string{name}] = member;
    }
    if (origin.contains(new_name)) throw Error{"that exists already"};
    origin = std::move(members);
    return value;
  }
  auto member = std::move(origin[old_name]);
  origin.stable_erase(old_name);
  if (!mapping_at(value, parent_of(to)).emplace(new_name, std::move(member)).second) {
    throw Error{"that exists already"};
  }
  return value;
}

// The text is moved roughly, and `with_value` then mends what that left behind or did to aliases.
std::string with_move(const Source& source, const Json& value, const YamlPath& from, const YamlPath& to) {
  std::string text;
  if (is_rename(from, to)) {
    text = renamed(source, from, name_of(to));
  } else if (std::ranges::mismatch(from, to).in1 == from.end()) {
    // A member that moves below its own name steps aside first.
    auto aside = from;
    auto copy = value;
    while (mapping_at(copy, parent_of(from)).contains(name_of(aside))) aside.back() = name_of(aside) + '_';
    text = with_move(source, value, from, aside);
    text = with_move({text, source.newline}, after_move(value, from, aside), aside, to);
  } else {
    auto with_room = value;
    mapping_at(with_room, parent_of(to))[name_of(to)] = nullptr;
    text = with_value(source, with_room);
    text = transplanted({text, source.newline}, from, to);
  }
  return with_value({text, source.newline}, after_move(value, from, to));
}

}  // namespace slipway::document
