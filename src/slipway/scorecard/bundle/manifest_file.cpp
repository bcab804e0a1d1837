#include "slipway/scorecard/bundle/manifest_file.hpp"

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"

namespace slipway::scorecard {

std::optional<document::Document> read_manifest(const std::string& bytes, const std::string& file) {
  std::optional<document::Document> first;
  int count = 0;
  try {
    document::read_documents(bytes, file, {.allow_duplicate_keys = true}, [&](const document::Node& node) {
      if (++count == 1) first.emplace(node);
    });
  } catch (const Error&) {
    // OLM decodes these two kinds again, and on the way runs into the second document.
    if (!first || (count == 1 && is_one_of(text_at(first->root().value(), {"kind"}), {csv_kind, crd_kind}))) {
      throw;
    }
  }
  if (first) require_old_yaml(decode_text(bytes), file);
  return first;
}

void require_old_yaml(std::string text, const std::string& file) try {
  const bool may_be_json = trim(text).starts_with('{') || trim(text).starts_with('[');
  if (!may_be_json && !contains(text, "\\/")) return;
  // libyaml knows this escape, so it becomes one that no YAML knows. Outside double quotes neither matters.
  for (auto at = text.find("\\/"); at != std::string::npos; at = text.find("\\/", at)) text[at + 1] = 'q';
  read_first_document(text + "\n# no JSON", file);
} catch (const Error& error) {
  throw Error{error.message(),
              R"(OLM reads this as YAML 1.1: write "/" and characters beyond \uFFFF without escapes, )"
              "and start with no tab"};
}

bool follows_empty_document(const Field& first, std::string bytes) {
  const auto text = decode_text(std::move(bytes));
  std::string_view rest = text;
  for (int line = 2; line < first.location().line; ++line) {
    rest = cut(rest, "\n").after;
    if (rest.starts_with("---")) return true;
  }
  return false;
}

bool is_api_version(std::string_view text) {
  return std::ranges::count(text, '/') <= 1;
}

}  // namespace slipway::scorecard
