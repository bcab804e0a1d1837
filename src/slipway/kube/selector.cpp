#include "slipway/kube/selector.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::kube {

class Selector::Parser {
 public:
  explicit Parser(std::string_view text) : text_{text}, rest_{trim(text)} {}

  std::vector<Requirement> requirements() {
    std::vector<Requirement> all;
    if (rest_.empty()) return all;
    do {
      all.push_back(requirement());
    } while (take(","));
    if (!rest_.empty()) fail("a comma or an operator");
    return all;
  }

 private:
  Requirement requirement() {
    const bool negated = take("!");
    auto key = word();
    if (key.empty()) fail("a label's key");
    if (negated) return {key, Operator::absent};
    if (take("!=")) return {key, Operator::not_in, {word()}};
    if (take("==") || take("=")) return {key, Operator::in, {word()}};
    if (take(">")) return {key, Operator::greater, {number()}};
    if (take("<")) return {key, Operator::less, {number()}};
    if (take("notin")) return {key, Operator::not_in, list()};
    if (take("in")) return {key, Operator::in, list()};
    return {key, Operator::exists};
  }

  std::vector<std::string> list() {
    if (!take("(")) fail("\"(\"");
    std::vector<std::string> values;
    do {
      values.push_back(word());
    } while (take(","));
    if (!take(")")) fail("\")\"");
    return values;
  }

  std::string number() {
    auto digits = word();
    if (!parse_integer(digits)) fail("a whole number");
    return digits;
  }

  std::string word() {
    const auto* end = std::ranges::find_if_not(rest_, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
    });
    std::string taken{rest_.begin(), end};
    take(taken);
    return taken;
  }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_ = trim(rest_.substr(token.size()));
    return true;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw Error{fmt::format("the selector \"{}\" needs {} {}", text_, expected,
                            rest_.empty() ? "at its end" : fmt::format("before \"{}\"", rest_)),
                "write it like app=web,tier!=db,env in (dev,test)"};
  }

  std::string_view text_;
  std::string_view rest_;
};

Selector Selector::parse(std::string_view text) {
  Selector selector;
  selector.requirements_ = Parser{text}.requirements();
  return selector;
}

bool Selector::matches(const StringMap& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& each) { return each.is_met_by(labels); });
}

bool Selector::Requirement::is_met_by(const StringMap& labels) const {
  const auto label = labels.find(key);
  if (label == labels.end()) return test == Operator::absent || test == Operator::not_in;
  const bool listed = std::ranges::find(values, label->second) != values.end();
  const auto number = parse_integer(label->second);
  switch (test) {
    case Operator::in: return listed;
    case Operator::not_in: return !listed;
    case Operator::greater: return number && number > parse_integer(values.front());
    case Operator::less: return number && number < parse_integer(values.front());
    default: return test == Operator::exists;
  }
}

std::string format_selector(const StringMap& labels) {
  std::vector<std::string> terms;
  for (const auto& [key, value] : labels) terms.push_back(fmt::format("{}={}", key, value));
  return join(terms, ",");
}

}  // namespace slipway::kube
