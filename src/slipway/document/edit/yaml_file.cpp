#include "slipway/document/edit/yaml_file.hpp"

#include "slipway/base/text/unicode.hpp"

namespace slipway::document {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr std::string_view little_endian_mark = "\xFF\xFE";
constexpr std::string_view big_endian_mark = "\xFE\xFF";

bool ends_in_break(std::string_view text) {
  return text.ends_with('\n') || text.ends_with('\r');
}

}  // namespace

YamlFile::YamlFile(std::string bytes, int line) {
  for (const auto mark : {utf8_mark, little_endian_mark, big_endian_mark}) {
    if (bytes.starts_with(mark)) byte_order_mark_ = mark;
  }
  auto text = decode_text(std::move(bytes));
  if (const Source all{text}; all.line_end(0) < text.size()) {
    newline_ = all.between(all.line_end(0), all.next_line(0));
  }
  lacks_last_newline_ = !text.empty() && !ends_in_break(text);
  if (lacks_last_newline_) text += newline_;

  // Files that were joined by cat have a mark before any document or separator.
  const Source all{text};
  const auto past_mark = [&](std::size_t at) {
    return at + (all.rest(at).starts_with(utf8_mark) ? utf8_mark.size() : 0);
  };
  std::size_t begin = 0;
  std::size_t end = 0;
  for (int number = 1; end < text.size(); end = all.next_line(end), ++number) {
    if (!all.rest(past_mark(end)).starts_with("---")) continue;
    if (number > line) break;
    begin = all.next_line(end);
  }
  begin = std::min(past_mark(begin), end);
  before_ = text.substr(0, begin);
  document_ = all.between(begin, end);
  after_ = text.substr(end);
}

std::string YamlFile::bytes() const {
  auto text = before_ + document_ + after_;
  if (lacks_last_newline_ && ends_in_break(text)) {
    const auto size = text.size() - (text.ends_with("\r\n") ? 2 : 1);
    // An empty last line may belong to a block scalar.
    if (!ends_in_break({text.data(), size})) text.resize(size);
  }
  if (byte_order_mark_ == little_endian_mark) text = to_utf16(std::move(text), "UTF-16LE");
  if (byte_order_mark_ == big_endian_mark) text = to_utf16(std::move(text), "UTF-16BE");
  return byte_order_mark_ + text;
}

}  // namespace slipway::document
