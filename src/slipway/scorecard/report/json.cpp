#include <fmt/chrono.h>

#include "slipway/base/duration.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/scorecard/bundle/shapes.hpp"
#include "slipway/scorecard/result.hpp"

namespace slipway::scorecard {
namespace {

constexpr auto api_version = "scorecard.operatorframework.io/v1alpha3";

void add_unless_empty(JsonObject& object, std::string_view key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

void add_unless_empty(JsonObject& object, std::string_view key, const std::vector<std::string>& texts) {
  if (!texts.empty()) object[key] = to_json_array(texts);
}

JsonObject status_of(const std::vector<Result>& results) {
  JsonArray list;
  for (const auto& result : results) {
    JsonObject json;
    add_unless_empty(json, "name", result.name);
    add_unless_empty(json, "log", result.log);
    json["state"] = result.state;
    add_unless_empty(json, "errors", result.errors);
    add_unless_empty(json, "suggestions", result.suggestions);
    json["creationTimestamp"] = result.creation_timestamp.empty() ? Json() : Json(result.creation_timestamp);
    list.emplace_back(std::move(json));
  }
  return list.empty() ? JsonObject{} : JsonObject{{"results", list}};
}

JsonObject spec_of(const Test& test) {
  JsonObject spec{{"image", test.image}};
  add_unless_empty(spec, "uniqueID", test.unique_id);
  add_unless_empty(spec, "entrypoint", test.entrypoint);
  JsonObject labels;
  for (const auto& [key, value] : test.labels) labels[key] = value;
  if (!labels.empty()) spec["labels"] = labels;
  JsonObject mount;
  add_unless_empty(mount, "path", test.storage_path);
  set_at(spec["storage"], {"spec", "mountPath"}, mount);
  return spec;
}

/// Go escapes these three, which stand only inside strings.
std::string as_go_writes(const Json& json) {
  std::string text;
  for (const char c : with_valid_utf8(to_pretty_json(json))) {
    if (c == '<' || c == '>' || c == '&') {
      text += fmt::format("\\u{:04x}", int{c});
    } else {
      text += c;
    }
  }
  return text;
}

std::string in_utc(const std::string& timestamp) {
  if (timestamp.empty()) return {};
  return fmt::format("{:%FT%TZ}",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(parse_timestamp(timestamp))));
}

}  // namespace

std::string Report::to_json() const {
  JsonArray items;
  for (const auto& [test, results] : outcomes) {
    items.emplace_back(JsonObject{{"kind", "Test"},
                                  {"apiVersion", api_version},
                                  {"spec", spec_of(test)},
                                  {"status", status_of(results)}});
  }
  return as_go_writes(JsonObject{
      {"kind", "TestList"}, {"apiVersion", api_version}, {"items", items.empty() ? Json() : Json(items)}});
}

std::string format_status(const std::vector<Result>& results) {
  return as_go_writes(status_of(results));
}

std::vector<Result> parse_status(std::string_view text) {
  if (trim(text).empty()) throw Error{"it is empty"};
  const auto valid = with_valid_utf8(text);
  parse_json(valid);  // the reader below would also take YAML, and more than one value
  const auto document = read_first_document(valid, "line");
  std::vector<Result> results;
  if (document) {
    const Field status{document->root()};
    require_shape(status, "TestStatus");
    for (const auto& each : status["results"].elements()) {
      results.push_back({each["name"].text(), each["state"].text(), each["errors"].texts(),
                         each["suggestions"].texts(), each["log"].text(),
                         in_utc(each["creationTimestamp"].text())});
    }
  }
  if (results.empty()) throw Error{"it has no results"};
  return results;
}

}  // namespace slipway::scorecard
