#include "slipway/gotemplate/parse/token_stream.hpp"

#include <fmt/core.h>

#include <utility>

#include "slipway/base/text/unicode.hpp"

namespace slipway::gotemplate {

Token TokenStream::take() {
  try {
    line_ = next_.kind == Token::Kind::end_of_input ? line_ : next_.line;
    return std::exchange(next_, lexer_.next());
  } catch (const Error&) {
    line_ = lexer_.line();
    throw;
  }
}

bool TokenStream::accept(std::string_view spelling) {
  const bool found = next_.is(spelling);
  if (found) take();
  return found;
}

Token TokenStream::expect(Token::Kind kind, std::string_view description) {
  if (next_.kind != kind) throw unexpected(description);
  return take();
}

Error TokenStream::unexpected(std::string_view expected) {
  line_ = next_.line;
  return Error{fmt::format("expected {}, found {}", expected, printable(next_.text.substr(0, 40)))};
}

void Scope::declare(std::string_view name) {
  first_places_.emplace(name, names_.size());
  names_.push_back(name);
}

void Scope::shrink_to(std::size_t size) {
  for (; names_.size() > size; names_.pop_back()) {
    if (first_places_.at(names_.back()) == names_.size() - 1) first_places_.erase(names_.back());
  }
}

}  // namespace slipway::gotemplate
