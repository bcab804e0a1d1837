#include "slipway/document/read/tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/limits.hpp"
#include "slipway/document/scalars.hpp"

namespace slipway::document {
namespace {

constexpr std::size_t max_alias_bytes = std::size_t{64} << 20;
constexpr std::size_t bytes_per_value = sizeof(Json) + sizeof(Lines);

/// Adds or replaces a member, keeping values and lines in step.
void put(Tree& mapping, std::string_view key, Json value, Lines lines) {
  auto& members = mapping.value.get_object();
  const auto [member, added] = members.insert_or_assign(key, std::move(value));
  if (added) mapping.lines.children.emplace_back();
  mapping.lines.children[member - members.begin()] = std::move(lines);
}

}  // namespace

void TreeBuilder::begin_mapping(int line, std::string anchor) {
  begin(JsonObject{}, line, std::move(anchor));
}

void TreeBuilder::begin_list(int line, std::string anchor) {
  begin(JsonArray{}, line, std::move(anchor));
}

void TreeBuilder::begin(Json empty, int line, std::string anchor) {
  if (expects_key()) {
    fail(line, fmt::format("a key cannot be {}", describe_type(empty)),
         "quote text that starts with \"{\" or \"[\", and render a template before applying it");
  }
  check_nesting(1, line);
  anchors_.erase(anchor);
  auto& container = open_.emplace_back();
  container.tree.value = std::move(empty);
  container.tree.lines.line = line;
  container.tree.bytes = bytes_per_value;
  container.tree.height = 1;
  container.anchor = std::move(anchor);
}

void TreeBuilder::end_container() {
  auto container = std::move(open_.back());
  open_.pop_back();
  add(std::move(container.tree), container.anchor);
}

void TreeBuilder::add_scalar(Json value, int line, const std::string& anchor) {
  if (value.is_double() && !expects_key()) {
    if (!std::isfinite(value.get_double())) {
      fail(line, "JSON has no infinity and no NaN", "quote the value if it is meant as text");
    }
    value = narrowed(value.get_double());
  }
  Tree tree{.lines = {.line = line}, .bytes = bytes_per_value};
  if (value.is_string()) tree.bytes += value.get_string().size();
  tree.value = std::move(value);
  add(std::move(tree), anchor);
}

void TreeBuilder::add_merge_key(int line) {
  if (expects_key()) {
    open_.back().key = Key{.line = line, .merges = true};
  } else {
    add_scalar("<<", line);
  }
}

void TreeBuilder::add_alias(const std::string& anchor, int line) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    if (std::ranges::count(open_, anchor, &Container::anchor) > 0) {
      fail(line, fmt::format("the alias *{} stands inside its own anchor", anchor));
    }
    fail(line, fmt::format("no anchor &{} comes before this alias", anchor),
         "anchors do not reach past \"---\"; quote text that starts with \"*\"");
  }
  charge(found->second, line);
  check_nesting(found->second.height, line);
  Tree copy = found->second;
  copy.lines.line = line;
  add(std::move(copy), {});
}

Tree TreeBuilder::take() {
  anchors_.clear();
  return std::exchange(document_, {});
}

void TreeBuilder::fail(int line, std::string_view message, std::string hint) const {
  throw error_at({file_, line}, message, std::move(hint));
}

bool TreeBuilder::expects_key() const {
  return !open_.empty() && open_.back().tree.value.is_object() && !open_.back().key;
}

void TreeBuilder::add(Tree tree, const std::string& anchor) {
  const int line = tree.lines.line;
  if (!anchor.empty()) {
    charge(tree, line);
    anchors_[anchor] = tree;
  }
  if (open_.empty()) {
    document_ = std::move(tree);
    return;
  }

  auto& parent = open_.back();
  parent.tree.bytes += tree.bytes;
  parent.tree.height = std::max(parent.tree.height, tree.height + 1);
  if (parent.tree.value.is_array()) {
    parent.tree.value.get_array().push_back(std::move(tree.value));
    parent.tree.lines.children.push_back(std::move(tree.lines));
  } else if (const auto key = std::exchange(parent.key, std::nullopt)) {
    key->merges ? merge(parent, std::move(tree), key->line) : add_member(parent, *key, std::move(tree));
  } else if (tree.value.is_null() || tree.value.is_structured()) {
    fail(line, fmt::format("a key cannot be {}", describe_type(tree.value)), "quote the key");
  } else {
    parent.key = Key{.text = key_text(tree.value), .line = line};
  }
}

void TreeBuilder::add_member(Container& mapping, const Key& key, Tree member) const {
  const Node written{file_, mapping.tree.value, mapping.tree.lines};
  if (written.has(key.text) && mapping.merged.erase(key.text) == 0) {
    const auto earlier = written[key.text];
    const bool same = earlier.value() == member.value;
    const auto message = fmt::format("the key \"{}\" is also on line {}, with {} value", key.text,
                                     earlier.location().line, same ? "the same" : "a different");
    if (!same && !options_.allow_duplicate_keys) {
      fail(key.line, message, hint_for(Cause::duplicate_key));
    }
    options_.progress.warning(fmt::format("{}:{}: {}", file_, key.line, message));
  }
  member.lines.line = key.line;
  put(mapping.tree, key.text, std::move(member.value), std::move(member.lines));
}

void TreeBuilder::merge(Container& mapping, Tree source, int line) const {
  const Node root{file_, source.value, source.lines};
  auto parts = source.value.is_array() ? root.elements() : std::vector{root};
  const Node written{file_, mapping.tree.value, mapping.tree.lines};

  // Going backwards lets the earlier mappings of a list win.
  for (auto index = parts.size(); index-- > 0;) {
    if (!parts[index].value().is_object()) fail(line, "\"<<\" takes a mapping or a list of mappings");
    auto* lines = (source.value.is_array() ? source.lines.children[index] : source.lines).children.data();
    for (const auto& [key, value] : parts[index].value().get_object()) {
      if (mapping.merged.emplace(key).second && written.has(key) && written[key].value() != value) {
        options_.progress.warning(fmt::format(
            "{}:{}: as in kubectl, \"<<\" overwrites the key \"{}\" on line {}; put \"<<\" first to keep it",
            file_, line, std::string_view{key}, written[key].location().line));
      }
      put(mapping.tree, key, value, std::move(*lines++));
    }
  }
}

void TreeBuilder::charge(const Tree& copied, int line) {
  alias_bytes_ += copied.bytes;
  if (alias_bytes_ > max_alias_bytes) {
    fail(line, fmt::format("anchors and aliases expand past the limit of {}", format_size(max_alias_bytes)));
  }
}

void TreeBuilder::check_nesting(std::size_t height, int line) const {
  if (open_.size() + height > max_nesting) {
    fail(line, fmt::format("nested deeper than the limit of {} levels", max_nesting));
  }
}

}  // namespace slipway::document
