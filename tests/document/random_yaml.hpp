#pragma once

#include <fmt/core.h>
#include <rapidcheck.h>

#include <algorithm>
#include <string>
#include <vector>

#include "slipway/base/text/text.hpp"
#include "slipway/document/edit/yaml_editor.hpp"

// Documents and edits for use inside a RapidCheck property.
namespace slipway::test {

/// From 0 to `count` - 1.
inline int pick(std::size_t count) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, static_cast<int>(count)));
}

inline std::string pick(const std::vector<std::string>& choices) {
  return choices[pick(choices.size())];
}

inline std::string pointer_to(const document::YamlPath& path) {
  std::string pointer;
  for (const auto& part : path) {
    std::visit([&](const auto& step) { pointer += fmt::format("/{}", step); }, part);
  }
  return pointer;
}

inline bool is_within(const document::YamlPath& path, const document::YamlPath& outer) {
  return std::ranges::mismatch(outer, path).in1 == outer.end();
}

/// A document in mixed styles, whose comments all differ.
class RandomYaml {
 public:
  RandomYaml() {
    text_ = pick({"", "---\n", "# head\n", "# head\n\n"});
    text_ += entries(pick(4) > 0, 0);
    text_ += pick({"", "...\n", "---\n"});
    if (pick(4) == 0) text_ = replaced(text_, "\n", "\r\n");
  }

  const std::string& text() const { return text_; }

  /// The comments of all entries but the one at `path` and those inside it.
  std::vector<std::string> comments_outside(const document::YamlPath& path) const {
    std::vector<std::string> outside;
    for (const auto& [comment, owner] : comments_) {
      if (!is_within(owner, path)) outside.push_back(comment);
    }
    return outside;
  }

 private:
  static std::string replaced(std::string text, std::string_view part, const std::string& by) {
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + by.size())) {
      text.replace(at, part.size(), by);
    }
    return text;
  }

  std::string comment() { return comments_.emplace_back(fmt::format("# é{}.", count_++), path_).first; }
  std::string line_end() { return pick(3) == 0 ? " " + comment() + "\n" : "\n"; }

  std::string entries(bool mapping, std::size_t column) {
    const std::string margin(column, ' ');
    std::string lines;
    const std::size_t count = 1 + pick(3);
    for (std::size_t i = 0; i < count; ++i) {
      if (mapping && !mapping_anchors_.empty() && pick(5) == 0) lines += margin + merge();
      const std::string key(1, static_cast<char>('a' + i));
      mapping ? path_.emplace_back(key) : path_.emplace_back(i);
      if (pick(6) == 0) lines += "\n";
      if (pick(4) == 0) lines += margin + comment() + "\n";
      lines += margin + (mapping ? replaced(pick({"@:", "@:", "'@':", "\"@\" :"}), "@", key) : "-");
      lines += value(mapping, column);
      path_.pop_back();
    }
    return lines;
  }

  /// It may hide the members above it, which an edit is then free to rewrite.
  std::string merge() {
    std::erase_if(comments_, [&](const auto& comment) { return is_within(comment.second, path_); });
    return "<<: *" + pick(mapping_anchors_) + "\n";
  }

  /// What follows a colon or dash.
  std::string value(bool of_member, std::size_t column) {
    if (!anchors_.empty() && pick(8) == 0) return " *" + pick(anchors_) + line_end();
    const auto anchor = pick(5) == 0 ? fmt::format("x{}", count_++) : "";
    const int form = pick(path_.size() < 4 ? 8 : 4);
    auto text = anchor.empty() ? "" : " &" + anchor;
    if (form < 4) {
      text += replaced(form == 0 ? flow_lines() : scalar_or_flow(), "\t", std::string(column + 2, ' '));
    } else {
      const bool mapping = form < 6;
      const auto inner = column + (of_member && !mapping ? 2 * pick(2) : 2 + pick(3));
      const auto lines = entries(mapping, inner);
      const bool compact = !of_member && anchor.empty() && lines[0] == ' ' && pick(4) > 0;
      text += compact ? lines.substr(column + 1) : line_end() + lines;
      if (mapping && !anchor.empty()) mapping_anchors_.push_back(anchor);
    }
    if (!anchor.empty()) anchors_.push_back(anchor);
    return text;
  }

  /// Here and below, a tab stands for the margin of further lines.
  std::string scalar_or_flow() {
    if (pick(5) == 0) {
      return pick({" |", " >-", " |+", " |2"}) + line_end() + pick({"\tx\n", "\tx\n\n\t# text\n\n"});
    }
    auto text = pick({"", " ~", " 010", " yes", " é", " 'it''s'", " \"\\u00e9\"", " one\n\ttwo",
                      " 'one\n\ttwo'", "\n\tx", " !!str 1", " !t x", " {}", " []", " [1, 'x',[ ] ]",
                      " {a: 1, \"b\":[x], c: }", " [a: 1, {b}]", " [1,\n\t2,]"});
    text += line_end();
    return pick(6) == 0 ? text + "\t  " + comment() + "\n" : text;
  }

  std::string flow_lines() {
    std::string text = " [\n";
    for (std::size_t i = 0, count = 1 + pick(3); i < count; ++i) {
      path_.emplace_back(i);
      text += "\t" + pick({"1", "'x'", "{a: 1}"}) + (i + 1 < count ? "," : pick({"", ","})) + line_end();
      path_.pop_back();
    }
    return text + "\t]" + line_end();
  }

  std::string text_;
  document::YamlPath path_;
  std::vector<std::pair<std::string, document::YamlPath>> comments_;
  int count_ = 0;
  std::vector<std::string> anchors_;
  std::vector<std::string> mapping_anchors_;
};

inline std::string random_text() {
  return pick({"x", "", "no", "1.0", "a: b", "# c", "p,q", "'", "é😀", "<<", "---", "- x", "x\n", "x\ny",
               " x\n", "x\n\n", "\n", "\t", "x\u2028y"});
}

inline Json random_value() {
  switch (pick(8)) {
    case 0: return parse_json(pick({"null", "true", "7", "1.5", "{}", "[]"}));
    case 1: return JsonArray{random_value(), random_value()};
    case 2: return JsonObject{{random_text(), random_value()}, {"k", random_value()}};
    default: return Json(random_text());
  }
}

/// Walks into `value`, and adds the way to `path`.
inline Json& pick_place(Json& value, document::YamlPath& path) {
  const auto size = members_at(value, {}).size() + items_at(value, {}).size();
  if (size == 0 || pick(4) == 0) return value;
  const std::size_t index = pick(size);
  if (value.is_array()) {
    path.emplace_back(index);
    return pick_place(value.get_array()[index], path);
  }
  auto& member = value.get_object().begin()[index];
  path.emplace_back(std::string{member.key()});
  return pick_place(member.value(), path);
}

/// The path of some mapping's member.
inline document::YamlPath pick_member(Json& value) {
  document::YamlPath path;
  pick_place(value, path);
  while (!path.empty() && !std::holds_alternative<std::string>(path.back())) path.pop_back();
  RC_PRE(!path.empty());
  return path;
}

/// Adds, removes or replaces one entry, and returns the path of what may lose its comments.
inline document::YamlPath edit_randomly(Json& value) {
  document::YamlPath path;
  auto& place = pick_place(value, path);
  const int action = pick(3);
  if (auto* list = place.if_array(); list != nullptr && action == 0) {
    list->insert(list->begin() + pick(list->size() + 1), random_value());
    path.emplace_back("nothing");
  } else if (list != nullptr && !list->empty() && action == 1) {
    const std::size_t index = pick(list->size());
    if (std::ranges::count(*list, (*list)[index]) == 1) path.emplace_back(index);  // or its twin may go
    list->erase(list->begin() + index);
  } else if (auto* mapping = place.if_object(); mapping != nullptr && action == 0) {
    const auto key = random_text();
    JsonObject grown{{key, random_value()}};
    if (pick(2) == 0) grown.swap(*mapping);
    grown.insert(mapping->begin(), mapping->end());
    place = std::move(grown);
    path.emplace_back(key);
  } else if (mapping != nullptr && !mapping->empty() && action == 1) {
    const auto* member = mapping->begin() + pick(mapping->size());
    path.emplace_back(std::string{member->key()});
    mapping->stable_erase(member);
  } else {
    place = random_value();
  }
  return path;
}

}  // namespace slipway::test
