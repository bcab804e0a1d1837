#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/functions/re2_text.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

/// The matches of a pattern in a text, one after another.
class Matches {
 public:
  Matches(const Value& pattern, const Value& text)
      : regex_{for_re2(affordable(pattern.text())), RE2::Quiet}, text_{text.text()} {
    // RE2 marks an absent group by a null address.
    if (text_.empty()) text_ = "";

    // A search may hold a copy of every group for each instruction.
    spend(is_valid() ? regex_.ProgramSize() * group_count() : longest_compilation());
    spend(cost_of_search());
  }

  bool is_valid() const { return regex_.ok(); }

  bool next() {
    if (!is_valid()) {
      throw Error{"not a valid regular expression: " + printable(regex_.error().substr(0, 200))};
    }
    groups_.resize(group_count());
    while (from_ <= text_.size()) {
      spend(groups_.size() + cost_of_search() / 64);  // few searches read all that is left
      if (!regex_.Match(for_re2(text_), from_, text_.size(), RE2::UNANCHORED, groups_.data(),
                        static_cast<int>(groups_.size()))) {
        break;
      }
      const bool is_empty = begin() == end();
      from_ = end() + (is_empty ? std::max<std::size_t>(first_runes(text_.substr(end()), 1).size(), 1) : 0);
      // An empty match right after another does not count.
      if (std::exchange(previous_end_, end()) != end()) return true;
    }
    return false;
  }

  std::size_t begin() const { return groups_[0].data() - text_.data(); }
  std::size_t end() const { return begin() + groups_[0].size(); }
  std::string_view text() const { return group(0); }

  /// By number or by name. Empty if there is none.
  std::string_view group(std::string_view name) const {
    if (const auto number = parse_integer(name); number && (name == "0" || name[0] != '0')) {
      return group(*number);
    }
    const auto found = regex_.NamedCapturingGroups().find(std::string{name});
    return found == regex_.NamedCapturingGroups().end() ? "" : group(found->second);
  }

 private:
  /// A class such as \pL takes kibibytes before RE2's own limit applies.
  static std::string_view affordable(std::string_view pattern) {
    constexpr std::size_t longest = 16'384;
    if (pattern.size() > longest) throw Error{"the regular expression is longer than the limit of 16 KiB"};
    spend(pattern.size() * 8);
    return pattern;
  }

  std::size_t longest_compilation() const {
    return regex_.error_code() == RE2::ErrorPatternTooLarge ? 500'000 : 0;
  }
  std::size_t cost_of_search() const {
    return (text_.size() - from_) * std::max(regex_.ProgramSize(), 0) * (1 + group_count() / 16) / 64;
  }

  std::size_t group_count() const { return regex_.NumberOfCapturingGroups() + 1; }

  std::string_view group(std::size_t number) const {
    return number < groups_.size() ? std::string_view{groups_[number].data(), groups_[number].size()} : "";
  }

  RE2 regex_;
  std::string_view text_;
  std::vector<re2::StringPiece> groups_;
  std::size_t from_ = 0;
  std::size_t previous_end_ = std::string_view::npos;
};

/// Writes `replacement` with groups in place of $1, $name and ${name}.
void expand_replacement(Text& out, std::string_view replacement, const Matches& match) {
  spend_on(replacement);
  for (auto rest = replacement; !rest.empty(); spend()) {
    const auto [before, after, found] = cut(rest, "$");
    out += before;
    if (!found) return;
    const std::size_t braces = after.starts_with('{') ? 1 : 0;
    const auto* end = std::find_if_not(after.begin() + braces, after.end(), is_word_rune);
    const std::string_view name{after.begin() + braces, end};
    if (name.empty() || (braces == 1 && (end == after.end() || *end != '}'))) {
      out += '$';
      rest = after.substr(after.starts_with('$') ? 1 : 0);
    } else {
      out += match.group(name);
      rest = after.substr(name.size() + 2 * braces);
    }
  }
}

Value replace_all(Values in, bool literally) {
  Text out;
  std::size_t copied = 0;
  for (Matches match{in[0], in[1]}; match.next(); copied = match.end()) {
    out += in[1].text().substr(copied, match.begin() - copied);
    if (literally) {
      out += in[2].text();
    } else {
      expand_replacement(out, in[2].text(), match);
    }
  }
  out += in[1].text().substr(copied);
  return out.take();
}

Value match_if_valid(Values in) {
  Matches match{in[0], in[1]};
  return match.is_valid() && match.next();
}

Value find_first(Values in) {
  Matches match{in[0], in[1]};
  return match.next() ? match.text() : "";
}

Value strings_or_nil(List& strings) {
  return strings.items().empty() ? Value{Values{}, Type::string_list} : strings.finish(Type::string_list);
}

Value find_all(Values in) {
  List found;
  for (Matches match{in[0], in[1]}; match.next() && std::ssize(found.items()) != in[2].integer();) {
    found.add(match.text());
  }
  return strings_or_nil(found);
}

Value split_at_matches(Values in) {
  const auto text = in[1].text();
  const auto limit = in[2].integer();
  List pieces;
  std::size_t start = 0;
  std::size_t last_match = text.empty() && !in[0].text().empty() ? text.npos : 0;
  for (Matches match{in[0], in[1]}; match.next() && (limit < 0 || std::ssize(pieces.items()) + 1 < limit);) {
    if (text.empty()) break;
    last_match = match.begin();
    if (match.end() != 0) pieces.add(text.substr(start, last_match - start));
    start = match.end();
  }
  if (limit == 0) return {Values{}, Type::string_list};
  if (last_match != text.size()) pieces.add(text.substr(start));
  return pieces.finish(Type::string_list);
}

// RE2::QuoteMeta escapes more than Go does.
Value quote_meta(Values in) {
  Text out;
  for (const char letter : in[0].text()) {
    if (contains(R"(\.+*?()|[]{}^$)", {&letter, 1})) out += '\\';
    out += letter;
  }
  return out.take();
}

}  // namespace

Functions regex_functions() {
  return {
      {"regexMatch", "ss", match_if_valid},
      {"mustRegexMatch", "ss", [](Values in) -> Value { return Matches{in[0], in[1]}.next(); }},
      {"regexFind", "ss", find_first, "mustRegexFind"},
      {"regexFindAll", "ssi", find_all, "mustRegexFindAll"},
      {"regexReplaceAll", "sss", [](Values in) { return replace_all(in, false); }, "mustRegexReplaceAll"},
      {"regexReplaceAllLiteral", "sss", [](Values in) { return replace_all(in, true); },
       "mustRegexReplaceAllLiteral"},
      {"regexSplit", "ssi", split_at_matches, "mustRegexSplit"},
      {"regexQuoteMeta", "s", quote_meta},
  };
}

}  // namespace slipway::gotemplate
