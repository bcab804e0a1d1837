#include "slipway/testkit/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/apply/problems.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::testkit {
namespace {

using document::Node;

struct Type {
  std::string_view name;
  std::string_view in_words;
  bool (Json::*test)() const noexcept;
};

constexpr std::array types{
    Type{"string", "a string", &Json::is_string}, Type{"number", "a number", &Json::is_number},
    Type{"boolean", "true or false", &Json::is_bool}, Type{"array", "a list", &Json::is_array},
    Type{"object", "a mapping", &Json::is_object}};

std::string plain(const Json& value) {
  return value.is_string() ? text_at(value, {}) : to_json(value);
}

std::string hint_for(std::string_view word, const std::vector<std::string>& choices) {
  const auto meant = nearest(word, choices);
  return meant ? fmt::format("did you mean {}?", *meant) : "use one of: " + join(choices, ", ");
}

class Checker {
 public:
  explicit Checker(std::string_view schema) : schema_(parse_json(schema)) {}

  void check_root(const Node& root) {
    check(root, schema_, "");
    problems_.throw_if_any();
  }

 private:
  void refuse(const Node& node, const std::string& path, std::string_view what, std::string hint = {}) {
    problems_.add(error_at(node.location(), fmt::format("{} {}", path.empty() ? "the file" : path, what),
                           std::move(hint)));
  }

  void check(const Node& node, const Json& rule, const std::string& path) {
    if (const auto reference = text_at(rule, {"$ref"}); !reference.empty()) {
      return check(node, schema_.at_pointer(reference.substr(1)), path);
    }
    if (!has_type(node, rule, path)) return;
    check_choice(node, rule, path);
    if (node.value() == "" && integer_at(rule, {"minLength"})) refuse(node, path, "is empty");
    if (node.value().is_object()) check_members(node, rule, path);
    std::size_t index = 0;
    for (const auto& element : node.elements()) {
      check(element, value_at(rule, {"items"}), fmt::format("{}[{}]", path, index++));
    }
  }

  bool has_type(const Node& node, const Json& rule, const std::string& path) {
    auto allowed = strings_at(rule, {"type"});
    if (value_at(rule, {"type"}).is_string()) allowed = {text_at(rule, {"type"})};
    std::vector<std::string> words;
    for (const auto& type : types) {
      if (std::ranges::count(allowed, type.name) == 0) continue;
      if ((node.value().*type.test)()) return true;
      words.emplace_back(type.in_words);
    }
    if (!words.empty()) {
      refuse(node, path, fmt::format("must be {}, not {}", join(words, " or "), describe_type(node.value())));
    }
    return words.empty();
  }

  void check_choice(const Node& node, const Json& rule, const std::string& path) {
    std::vector<std::string> choices;
    for (const auto& each : items_at(rule, {"enum"})) choices.push_back(plain(each));
    const auto written = plain(node.value());
    if (choices.empty() || std::ranges::count(choices, to_lower(written)) > 0) return;
    refuse(node, path, fmt::format("cannot be \"{}\"", written), hint_for(written, choices));
  }

  void check_members(const Node& node, const Json& rule, const std::string& path) {
    std::vector<std::string> known;
    for (const auto& each : members_at(rule, {"properties"})) known.emplace_back(each.key());
    const auto& others = value_at(rule, {"additionalProperties"});
    for (const auto& member : node.value().get_object()) {
      const std::string key = member.key();
      const auto* own = find_at(rule, {"properties", key});
      if (own == nullptr && others == false) {
        refuse(node[key], path, fmt::format("has the unknown key \"{}\"", key), hint_for(key, known));
      } else if (own == nullptr || !member.value().is_null()) {
        check(node[key], own != nullptr ? *own : others, path.empty() ? key : path + "." + key);
      }
    }
    for (const auto& key : strings_at(rule, {"required"})) {
      if (node[key].value().is_null()) {
        refuse(node, path, fmt::format("lacks the key \"{}\"", key),
               path.empty() && key == "version" ? "add: version: 1" : "");
      }
    }
  }

  Json schema_;
  apply::Problems problems_;
};

}  // namespace

void check_against_schema(const Node& root, std::string_view schema) {
  Checker{schema}.check_root(root);
}

}  // namespace slipway::testkit
