#include "slipway/document/write/yaml_writer.hpp"

#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/scalars.hpp"

namespace slipway::document {
namespace {

yaml_scalar_style_t style_for(std::string_view text) {
  if (text == "<<" || !resolve_plain(text).is_string()) return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  return contains(text, "\n") ? YAML_LITERAL_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
}

yaml_scalar_style_t style_for(std::string_view text, ScalarStyle wish) {
  const bool has_rare_break =
      contains(text, "\u0085") || contains(text, "\u2028") || contains(text, "\u2029");
  if (wish == ScalarStyle::double_quoted || has_rare_break) return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  if (wish == ScalarStyle::single_quoted && !contains(text, "\n")) return YAML_SINGLE_QUOTED_SCALAR_STYLE;
  if (wish == ScalarStyle::literal) return YAML_LITERAL_SCALAR_STYLE;
  return wish == ScalarStyle::folded ? YAML_FOLDED_SCALAR_STYLE : style_for(text);
}

class YamlWriter {
 public:
  explicit YamlWriter(KeyOrder order) : order_{order} {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc{};
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    yaml_emitter_set_output(
        &emitter_,
        [](void* text, unsigned char* bytes, std::size_t size) {
          static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
          return 1;
        },
        &text_);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  std::string write_document(const auto&... content) {
    emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    write(content...);
    emit(yaml_document_end_event_initialize, 1);
    yaml_emitter_flush(&emitter_);
    return std::move(text_);
  }

 private:
  void emit(auto initialize, auto... arguments) {
    yaml_event_t event{};
    if (initialize(&event, arguments...) == 0 || yaml_emitter_emit(&emitter_, &event) == 0) {
      throw Error{"cannot write text that is not UTF-8 as YAML"};
    }
  }

  void write(const Json& value) {
    if (value.is_object()) {
      std::vector<std::pair<std::string_view, const Json*>> members;
      for (const auto& member : value.get_object()) members.emplace_back(member.key(), &member.value());
      if (order_ == KeyOrder::sorted) std::ranges::sort(members);
      emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
      for (const auto& [key, member] : members) {
        write(key, style_for(key));
        write(*member);
      }
      emit(yaml_mapping_end_event_initialize);
    } else if (value.is_array()) {
      emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
      for (const auto& element : value.get_array()) write(element);
      emit(yaml_sequence_end_event_initialize);
    } else if (value.is_string()) {
      write(value.get_string(), style_for(value.get_string()));
    } else {
      write(value.is_double() ? fmt::format("{}", value.get_double()) : to_json(value),
            YAML_PLAIN_SCALAR_STYLE);
    }
  }

  void write(std::string_view text, yaml_scalar_style_t style) {
    emit(yaml_scalar_event_initialize, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
         static_cast<int>(text.size()), 1, 1, style);
  }

  KeyOrder order_;
  std::string text_;
  yaml_emitter_t emitter_{};
};

}  // namespace

std::string to_yaml(const Json& value, KeyOrder order) {
  return YamlWriter{order}.write_document(value);
}

std::string string_to_yaml(std::string_view text, ScalarStyle style) {
  return YamlWriter{KeyOrder::given}.write_document(text, style_for(text, style));
}

}  // namespace slipway::document
