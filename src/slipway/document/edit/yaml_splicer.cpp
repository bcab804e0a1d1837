#include "slipway/document/edit/yaml_splicer.hpp"

#include <algorithm>
#include <utility>

#include "slipway/base/text/text.hpp"
#include "slipway/document/edit/yaml_tokens.hpp"

namespace slipway::document {
namespace {

/// A block scalar takes in blank lines and indented comments that a splice has put after it. This drops those
/// blank lines, and moves those comments to the left.
std::string with_block_scalars_closed(const Source& source, const std::vector<std::size_t>& seams) {
  std::string closed;
  std::size_t at = 0;
  for (const auto& token : scan_yaml(source.text)) {
    const auto seam = std::ranges::upper_bound(seams, token.begin);
    if (!is_block(token.style) || seam == seams.end() || *seam > token.end) continue;
    closed += source.between(at, *seam);
    for (at = *seam; at <= token.end; at = source.next_line(at)) {
      if (!source.comment_follows(at)) continue;
      closed.append(source.indentation(token.begin), ' ');
      closed += source.between(at + source.indentation(at), source.next_line(at));
    }
  }
  return closed.append(source.text.substr(at));
}

}  // namespace

void YamlSplicer::copy_to(std::size_t at) {
  if (at <= at_) return;
  if (std::exchange(spliced_, false) && (out_.ends_with('\n') || out_.ends_with('\r'))) {
    seams_.push_back(out_.size());
  }
  append(std::string(std::exchange(owed_indentation_, 0), ' ').append(source_.between(at_, at)));
  at_ = at;
}

void YamlSplicer::skip_to(std::size_t at) {
  if (at <= at_) return;
  at_ = at;
  owed_indentation_ = 0;
  spliced_ = true;
}

void YamlSplicer::write(std::string_view text) {
  std::string converted;
  for (const char& c : text) converted += c == '\n' ? source_.newline : std::string_view{&c, 1};
  append(converted);
  spliced_ = true;
}

void YamlSplicer::replace(std::size_t begin, std::size_t end, std::string_view text) {
  copy_to(begin);
  write(text);
  skip_to(end);
}

void YamlSplicer::insert_lines(std::size_t at, std::string_view lines) {
  copy_lines_above(at);
  write(lines);
}

void YamlSplicer::remove_lines(std::size_t begin, std::size_t end) {
  copy_lines_above(begin);
  skip_to(source_.next_line(end));
}

void YamlSplicer::remove_up_to_comment(std::size_t begin, std::size_t end) {
  if (!source_.comment_follows(end)) return remove_lines(begin, end);
  replace(begin, source_.text.find('#', end), "");
}

std::string YamlSplicer::finish() {
  copy_to(source_.text.size());
  return with_block_scalars_closed({out_}, seams_);
}

void YamlSplicer::copy_lines_above(std::size_t at) {
  if (source_.starts_line(at)) return copy_to(source_.line_start(at));
  if (at <= at_) return;
  copy_to(at);
  dash_waits_ = true;
  owed_indentation_ = source_.column(at);
}

void YamlSplicer::append(std::string_view text) {
  if (!text.empty() && std::exchange(dash_waits_, false)) {
    const Source lines{text};
    if (lines.comment_follows(0) || text.substr(lines.indentation(0)).find_first_of("\r\n") == 0) {
      out_.erase(out_.find_last_not_of(' ') + 1).append(source_.newline);
    } else {
      text.remove_prefix(lines.indentation(0));
    }
  }
  out_ += text;
}

}  // namespace slipway::document
