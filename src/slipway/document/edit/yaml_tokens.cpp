#include "slipway/document/edit/yaml_tokens.hpp"

#include <memory>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::document {
namespace {

/// JSON with its tokens in the same places, and without the characters and `\u` escapes that libyaml refuses.
std::string disguised(std::string json) {
  for (char& c : json) {
    if (c == 'u' || static_cast<unsigned char>(c) > '~') c = 'n';
    if (c == '\t') c = ' ';
  }
  return json;
}

/// libyaml counts characters.
std::vector<std::size_t> character_offsets(std::string_view text) {
  std::vector<std::size_t> offsets;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (text[at] & 0xC0) != 0x80) offsets.push_back(at);
  }
  return offsets;
}

std::string text_of(const yaml_token_t& token) {
  const auto chars = [](const yaml_char_t* text) { return reinterpret_cast<const char*>(text); };
  switch (token.type) {
    case YAML_SCALAR_TOKEN: return {chars(token.data.scalar.value), token.data.scalar.length};
    case YAML_ANCHOR_TOKEN: return chars(token.data.anchor.value);
    case YAML_ALIAS_TOKEN: return chars(token.data.alias.value);
    case YAML_TAG_TOKEN: {
      const std::string handle = chars(token.data.tag.handle);
      return (handle == "!!" ? "tag:yaml.org,2002:" : handle) + chars(token.data.tag.suffix);
    }
    default: return {};
  }
}

ScalarStyle style_of(const yaml_token_t& token) {
  switch (token.type == YAML_SCALAR_TOKEN ? token.data.scalar.style : YAML_ANY_SCALAR_STYLE) {
    case YAML_SINGLE_QUOTED_SCALAR_STYLE: return ScalarStyle::single_quoted;
    case YAML_DOUBLE_QUOTED_SCALAR_STYLE: return ScalarStyle::double_quoted;
    case YAML_LITERAL_SCALAR_STYLE: return ScalarStyle::literal;
    case YAML_FOLDED_SCALAR_STYLE: return ScalarStyle::folded;
    default: return ScalarStyle::plain;
  }
}

/// libyaml's token takes in the blank lines that follow, whether or not they are content.
void bound_block_scalar(YamlToken& token, std::string_view text) {
  text = text.substr(0, token.end);
  token.head_end = text.find_first_not_of("|>+-123456789", token.begin);
  const auto header = text.substr(token.begin, token.head_end - token.begin);
  const bool ends_in_space = token.text.ends_with(' ') || token.text.ends_with(" \n");
  if (contains(header, "+")) {
    token.end -= text.ends_with("\r\n") ? 2 : 1;
  } else {
    token.end = text.find_last_not_of(ends_in_space ? "\r\n" : " \r\n") + 1;
  }
}

void restore_json_scalar(YamlToken& token, std::string_view json) {
  const auto written = json.substr(token.begin, token.end - token.begin);
  token.text = token.style == ScalarStyle::plain ? std::string{written} : text_at(parse_json(written), {});
}

}  // namespace

bool is_json(std::string_view text) {
  const auto value = parse_json_or_null(text);
  return !members_at(value, {}).empty() || !items_at(value, {}).empty();
}

std::vector<YamlToken> scan_yaml(std::string_view text) {
  const bool json = is_json(text);
  const auto input = json ? disguised(std::string{text}) : std::string{text};
  const auto offsets = character_offsets(input);

  yaml_parser_t parser{};
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc{};
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parser_owner{&parser,
                                                                                   yaml_parser_delete};
  yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t*>(input.data()), input.size());

  std::vector<YamlToken> tokens;
  while (tokens.empty() || tokens.back().type != YAML_STREAM_END_TOKEN) {
    yaml_token_t raw{};
    if (yaml_parser_scan(&parser, &raw) == 0) throw Error{"not valid YAML"};
    const std::unique_ptr<yaml_token_t, decltype(&yaml_token_delete)> token_owner{&raw, yaml_token_delete};
    const auto end = offsets.at(raw.end_mark.index);
    YamlToken token{raw.type, offsets.at(raw.start_mark.index), end, end, text_of(raw), style_of(raw)};
    if (is_block(token.style)) bound_block_scalar(token, text);
    if (json && token.type == YAML_SCALAR_TOKEN) restore_json_scalar(token, text);
    tokens.push_back(std::move(token));
  }
  return tokens;
}

}  // namespace slipway::document
