#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/document/read/parsers.hpp"
#include "slipway/document/scalars.hpp"

namespace slipway::document {
namespace {

std::string text_of(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

class YamlParser {
 public:
  YamlParser(std::string_view text, int first_line, TreeBuilder& builder)
      : text_{text}, first_line_{first_line}, builder_{builder} {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc{};
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()), text.size());
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  void run(const TreeVisitor& visit) {
    while (advance()) {
      const int line = line_of(event_.start_mark);
      switch (event_.type) {
        case YAML_MAPPING_START_EVENT:
          builder_.begin_mapping(line, text_of(event_.data.mapping_start.anchor));
          break;
        case YAML_SEQUENCE_START_EVENT:
          builder_.begin_list(line, text_of(event_.data.sequence_start.anchor));
          break;
        case YAML_MAPPING_END_EVENT:
        case YAML_SEQUENCE_END_EVENT: builder_.end_container(); break;
        case YAML_SCALAR_EVENT: add_scalar(line); break;
        case YAML_ALIAS_EVENT: builder_.add_alias(text_of(event_.data.alias.anchor), line); break;
        case YAML_DOCUMENT_END_EVENT: visit(builder_.take()); break;
        default: break;
      }
    }
  }

 private:
  bool advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) fail();
    return event_.type != YAML_STREAM_END_EVENT;
  }

  void add_scalar(int line) {
    const auto& scalar = event_.data.scalar;
    const std::string_view text{reinterpret_cast<const char*>(scalar.value), scalar.length};
    const auto tag = text_of(scalar.tag);
    const bool plain = tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (text == "<<" && (plain || tag == "tag:yaml.org,2002:merge")) return builder_.add_merge_key(line);

    Json value;
    try {
      value = plain ? resolve_plain(text) : resolve_tagged(tag, text);
    } catch (const Error& error) {
      builder_.fail(line, error.message(), error.hint());
    }
    if (builder_.wants_text() && (value.is_number() || value.is_bool())) value = text;
    builder_.add_scalar(std::move(value), line, text_of(scalar.anchor));
  }

  int line_of(const yaml_mark_t& mark) const { return first_line_ + static_cast<int>(mark.line); }

  int line_at(std::size_t offset) const {
    return first_line_ + static_cast<int>(std::ranges::count(text_.substr(0, offset), '\n'));
  }

  [[noreturn]] void fail() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc{};
    const std::string_view problem = parser_.problem;
    if (parser_.error == YAML_READER_ERROR) builder_.fail(line_at(parser_.problem_offset), problem);

    // libyaml notices a missing colon or closing quote only further down; the mistake is where it began.
    const int last_line = line_at(text_.size() - 1);
    int line = line_of(parser_.problem_mark);
    if (parser_.context != nullptr && (line > last_line || contains(problem, "expected ':'"))) {
      line = line_of(parser_.context_mark);
    }
    line = std::min(line, last_line);
    auto message = fmt::format("not valid YAML: {}", problem);
    if (parser_.context != nullptr) {
      message += fmt::format(" {}", parser_.context);
      if (const int start = line_of(parser_.context_mark); start < line) {
        message += fmt::format(" that starts on line {}", start);
      }
    }
    builder_.fail(line, message, hint_for(problem));
  }

  std::string hint_for(std::string_view problem) const {
    if (contains(problem, "<document start>")) {
      return text_.starts_with('%') || contains(text_, "\n%")
                 ? "remove the % directive, which Kubernetes does not read"
                 : "put a line \"---\" between documents";
    }
    if (contains(problem, "tab") || (contains(problem, "any token") && contains(text_, "\n\t"))) {
      return "indent with spaces, not tabs";
    }
    if (contains(text_, ":\u00a0")) return "replace the no-break space after a colon with a plain one";
    if (text_.starts_with("```")) return "remove the lines of ``` around it, which are Markdown's";
    return "check the indentation there, and quote text that holds \": \" or starts with punctuation";
  }

  std::string_view text_;
  int first_line_;
  TreeBuilder& builder_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace

void parse_yaml(std::string_view text, int first_line, TreeBuilder& builder, const TreeVisitor& visit) {
  // kubectl ends every line with a newline, which shows in a block scalar at the end of a file.
  const auto terminated = text.ends_with('\n') ? std::string{} : std::string{text} + '\n';
  YamlParser{terminated.empty() ? text : terminated, first_line, builder}.run(visit);
}

}  // namespace slipway::document
