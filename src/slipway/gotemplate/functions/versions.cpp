#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/functions/re2_text.hpp"
#include "slipway/gotemplate/runtime/literals.hpp"

namespace slipway::gotemplate {
namespace {

using Numbers = std::array<std::int64_t, 3>;

const std::string& suffix_pattern() {
  static const std::string pattern =
      R"((?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?(?:\+([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?)";
  return pattern;
}

bool is_number(std::string_view text) {
  return consists_of(text, "0123456789");
}

Error invalid(std::string_view what, std::string_view text) {
  return Error{fmt::format("{} is not a {}", quote(text.substr(0, 100)), what)};
}

std::strong_ordering compare_prereleases(std::string_view left, std::string_view right) {
  if (left.empty() || right.empty()) return right.size() <=> left.size();  // a release comes last
  spend(left.size() + right.size());
  const auto rank = [](std::string_view part) {
    return std::tuple{!is_number(part), is_number(part) ? part.size() : 0, part};
  };
  const auto lefts = split(left, '.');
  const auto rights = split(right, '.');
  return std::lexicographical_compare_three_way(
      lefts.begin(), lefts.end(), rights.begin(), rights.end(),
      [&](std::string_view one, std::string_view other) { return rank(one) <=> rank(other); });
}

struct Version : Object {
  Numbers numbers{};
  std::string prerelease;
  std::string metadata;
  std::string_view original;

  std::strong_ordering compare(const Version& other) const {
    return numbers != other.numbers ? numbers <=> other.numbers
                                    : compare_prereleases(prerelease, other.prerelease);
  }

  std::string_view type_name() const override { return "*semver.Version"; }

  std::string text() const override {
    return fmt::format("{}.{}.{}{}{}{}{}", numbers[0], numbers[1], numbers[2], prerelease.empty() ? "" : "-",
                       prerelease, metadata.empty() ? "" : "+", metadata);
  }

  Value member(std::string_view name, Values arguments) const override {
    if (is_one_of(name, {"Compare", "Equal", "LessThan", "GreaterThan"})) {
      check_arguments("a", arguments);
      if (gotemplate::type_name(arguments[0]) != type_name()) throw wrong_type("a version", arguments[0]);
      const auto order = compare(static_cast<const Version&>(arguments[0].object()));
      if (name == "Compare") return std::int64_t{std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0};
      return name == "Equal" ? std::is_eq(order) : name == "LessThan" ? std::is_lt(order) : std::is_gt(order);
    }
    check_arguments("", arguments);
    if (name == "Major") return {numbers[0], Type::uint64};
    if (name == "Minor") return {numbers[1], Type::uint64};
    if (name == "Patch") return {numbers[2], Type::uint64};
    if (name == "Prerelease") return prerelease;
    if (name == "Metadata") return metadata;
    if (name == "Original") return original;
    if (name == "String") return text();
    throw no_such_field(name, type_name());
  }
};

Version read_version(std::string_view text) {
  static const RE2 pattern{R"(v?(\d+)(?:\.(\d+))?(?:\.(\d+))?)" + suffix_pattern()};
  spend(text.size());
  Version version;
  version.original = text;
  std::array<std::string, 3> digits;
  bool is_valid = RE2::FullMatch(for_re2(text), pattern, &digits[0], &digits[1], &digits[2],
                                 &version.prerelease, &version.metadata);
  for (std::size_t at = 0; at < digits.size(); ++at) {
    version.numbers[at] = parse_integer("0" + digits[at]).value_or(-1);
    is_valid &= version.numbers[at] >= 0;
  }
  for (const auto part : split(version.prerelease, '.')) {
    is_valid &= !is_number(part) || part == "0" || part[0] != '0';
  }
  if (!is_valid) throw invalid("semantic version", text);
  return version;
}

/// Such as ">=1.2" or "~1.x".
struct Condition {
  std::string sign;
  Version bound;
  /// How many of the numbers were given, before a wildcard or the end.
  std::size_t given = 0;

  bool holds_for(const Version& version) const {
    const bool is_partial = given == 1 || given == 2;
    if (!version.prerelease.empty() && bound.prerelease.empty()) return sign == "!=" && given == 3;
    const auto order = version.compare(bound);
    const auto rough_order = is_partial ? compare_first(given, version) : order;

    if (sign == "!=") {
      return std::is_neq(rough_order) || (given == 2 && version.prerelease != bound.prerelease);
    }
    if (sign == ">") return std::is_gt(rough_order);
    if (sign == "<") return std::is_lt(order);
    if (sign == ">=" || sign == "=>") return std::is_gteq(order);
    if (sign == "<=" || sign == "=<") {
      return std::is_lteq(given == 0 ? compare_first(2, version) : rough_order);
    }
    if (given == 3 && (sign.empty() || sign == "=")) return std::is_eq(order);
    return std::is_gteq(order) && std::is_eq(compare_first(fixed_numbers(), version));
  }

  /// How many numbers a range with ^, ~ or a wildcard holds still.
  std::size_t fixed_numbers() const {
    if (sign == "^") {
      return bound.numbers[0] > 0 || given == 1 ? 1 : bound.numbers[1] > 0 || given == 2 ? 2 : 3;
    }
    if (given == 1 || given == 2) return given;
    return bound.numbers == Numbers{} ? 0 : 2;
  }

  std::strong_ordering compare_first(std::size_t count, const Version& version) const {
    const auto* ours = bound.numbers.begin();
    return std::lexicographical_compare_three_way(version.numbers.begin(), version.numbers.begin() + count,
                                                  ours, ours + count);
  }
};

std::optional<Condition> take_condition(re2::StringPiece& text) {
  static const RE2 pattern{R"(\s*(!=|>=|=>|<=|=<|~>|[=><~^]?)\s*v?([\dxX*]+(?:\.[\dxX*]+){0,2}))" +
                           suffix_pattern() + R"((?:\s*,\s*|\s+|$))"};
  Condition condition;
  std::string numbers;
  std::string prerelease;
  if (!RE2::Consume(&text, pattern, &condition.sign, &numbers, &prerelease)) return std::nullopt;
  for (const auto part : split(numbers, '.')) {
    if (is_one_of(part, {"x", "X", "*"})) break;
    const auto number = parse_integer(part);
    if (!number) return std::nullopt;
    condition.bound.numbers[condition.given++] = *number;
  }
  condition.bound.prerelease = prerelease;
  return condition;
}

Value satisfies(Values in) {
  static const RE2 span{R"(([\w*.+-]+)\s+-\s+([\w*.+-]+))"};
  spend(in[0].text().size());
  const auto version = read_version(in[1].text());
  std::string constraint{in[0].text()};
  RE2::GlobalReplace(&constraint, span, R"(>=\1 <=\2)");

  bool any_holds = false;
  for (Cut choice{.after = constraint, .found = true}; choice.found;) {
    choice = cut(choice.after, "||");
    auto rest = for_re2(choice.before);
    bool all_hold = true;
    do {
      const auto condition = take_condition(rest);
      if (!condition || trim(choice.before).ends_with(',')) throw invalid("version constraint", in[0].text());
      all_hold &= condition->holds_for(version);
    } while (!rest.empty());
    any_holds |= all_hold;
  }
  return any_holds;
}

}  // namespace

Functions version_functions() {
  return {
      {"semver", "s", [](Values in) -> Value { return keep(read_version(in[0].text())); }},
      {"semverCompare", "ss", satisfies},
  };
}

}  // namespace slipway::gotemplate
