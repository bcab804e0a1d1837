#include "slipway/gotemplate/parse/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/gotemplate/runtime/runes.hpp"

namespace slipway::gotemplate {
namespace {

using Kind = Token::Kind;

constexpr std::string_view spaces = " \t\r\n";
constexpr auto nowhere = std::string_view::npos;

bool has_at(std::string_view text, std::size_t at, std::string_view choices) {
  return at < text.size() && choices.find(text[at]) != nowhere;
}

bool opens_with_trim(std::string_view text) {
  return text.starts_with("{{-") && has_at(text, 3, spaces);
}

bool closes_with_trim(std::string_view text) {
  return has_at(text, 0, spaces) && text.substr(1).starts_with("-}}");
}

Error unexpected_character(std::string_view text) {
  return Error{fmt::format("unexpected \"{}\" in an action", printable(take_rune(text).bytes))};
}

}  // namespace

Token Lexer::next() {
  return inside_ ? next_inside() : next_outside();
}

Token Lexer::next_outside() {
  while (rest_.starts_with("{{")) {
    const auto open = take(Kind::open, opens_with_trim(rest_) ? 4 : 2);
    inside_ = !rest_.starts_with("/*");
    if (inside_) return open;
    skip_comment();
  }
  if (rest_.empty()) return take(Kind::end_of_input, 0);
  auto token = take(Kind::text, rest_.find("{{"));
  if (opens_with_trim(rest_)) token.text = token.text.substr(0, token.text.find_last_not_of(spaces) + 1);
  return token;
}

Token Lexer::next_inside() {
  const bool after_space = skip_space();
  if (const Token close{Kind::close, "}}", line_}; skip_close()) {
    inside_ = false;
    return close;
  }
  if (rest_.empty()) throw Error{"an action is not closed with }}"};

  Token token;
  if (has_at(rest_, 0, "\"`'")) {
    token = take(rest_[0] == '\'' ? Kind::number : Kind::string, quoted_length());
  } else if (has_at(rest_, 0, "|(),=") || rest_.starts_with(":=")) {
    token = take(Kind::sign, rest_[0] == ':' ? 2 : 1);
  } else if (has_at(rest_, 0, "+-") || has_at(rest_, rest_[0] == '.' ? 1 : 0, "0123456789")) {
    token = take(Kind::number, number_length());
  } else if (rest_[0] == '.') {
    const auto length = name_length(1);
    token = take(length == 1 ? Kind::dot : Kind::field, length);
  } else {
    token = rest_[0] == '$' ? take(Kind::variable, name_length(1)) : take(Kind::word, name_length(0));
  }
  token.after_space = after_space;
  return token;
}

Token Lexer::take(Kind kind, std::size_t length) {
  const auto line = line_;
  return {kind, skip(length), line};
}

std::string_view Lexer::skip(std::size_t length) {
  const auto skipped = rest_.substr(0, length);
  rest_.remove_prefix(skipped.size());
  line_ += std::count(skipped.begin(), skipped.end(), '\n');
  return skipped;
}

bool Lexer::skip_space() {
  const bool found = has_at(rest_, 0, spaces);
  while (has_at(rest_, 0, spaces) && !closes_with_trim(rest_)) skip(1);
  return found;
}

bool Lexer::skip_close() {
  if (closes_with_trim(rest_)) {
    skip(rest_.find_first_not_of(spaces, 4));
    return true;
  }
  if (!rest_.starts_with("}}")) return false;
  skip(2);
  return true;
}

void Lexer::skip_comment() {
  const auto end = rest_.find("*/", 2);
  if (end == nowhere) throw Error{"a comment is not closed with */"};
  skip(end + 2);
  if (!skip_close()) throw Error{"a comment must end right at }}"};
}

std::size_t Lexer::name_length(std::size_t from) const {
  auto after = rest_.substr(from);
  for (auto ahead = after; !ahead.empty() && is_word_rune(take_rune(ahead).code);) after = ahead;
  const auto length = rest_.size() - after.size();
  const bool ends_well = after.empty() || has_at(after, 0, " \t\r\n.,|:()") || after.starts_with("}}");
  if (length == 0 || !ends_well) throw unexpected_character(after);
  return length;
}

/// Generous: `read_number` judges the spelling.
std::size_t Lexer::number_length() const {
  std::size_t length = 1;
  while (length < rest_.size() && (is_word_rune(rest_[length]) || has_at(rest_, length, ".+-"))) ++length;
  return length;
}

std::size_t Lexer::quoted_length() const {
  const bool is_raw = rest_[0] == '`';
  for (std::size_t at = 1; at < rest_.size() && (is_raw || rest_[at] != '\n'); ++at) {
    if (rest_[at] == rest_[0]) return at + 1;
    if (!is_raw && rest_[at] == '\\' && !has_at(rest_, at + 1, "\n")) ++at;
  }
  throw Error{fmt::format("the closing {} is missing", rest_[0])};
}

}  // namespace slipway::gotemplate
