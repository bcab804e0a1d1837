#include "slipway/document/source.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"

namespace slipway::document {

std::size_t Source::line_start(std::size_t at) const {
  return text.substr(0, at).find_last_of("\r\n") + 1;
}

std::size_t Source::line_end(std::size_t at) const {
  return std::min(text.find_first_of("\r\n", at), text.size());
}

std::size_t Source::next_line(std::size_t at) const {
  const auto end = line_end(at);
  return std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size());
}

std::size_t Source::indentation(std::size_t at) const {
  const auto start = line_start(at);
  return std::min(text.find_first_not_of(' ', start), text.size()) - start;
}

bool Source::starts_line(std::size_t at) const {
  const auto last = text.substr(0, at).find_last_not_of(" \t");
  return last == std::string_view::npos || text[last] == '\n' || text[last] == '\r';
}

bool Source::comment_follows(std::size_t at) const {
  return trim(rest(at)).starts_with('#');
}

std::string reindented(std::string_view lines, std::size_t from, std::size_t to) {
  const Source source{lines};
  std::string moved;
  for (std::size_t at = 0; at < lines.size(); at = source.next_line(at)) {
    if (const auto line = source.rest(at); !line.empty()) {
      const auto spaces = source.indentation(at);
      moved.append(std::max(spaces + to, from) - from, ' ').append(line.substr(spaces));
    }
    moved += '\n';
  }
  return moved;
}

}  // namespace slipway::document
