// CloudEvents over HTTP: reads binary and structured mode, and replies in binary mode.
#include "event.hpp"

#include <nlohmann/json.hpp>

#include <random>
#include <stdexcept>
#include <string_view>

#include "http.hpp"

namespace {

using Json = nlohmann::ordered_json;

struct NoEvent : std::runtime_error {
  using std::runtime_error::runtime_error;
};

constexpr std::string_view hex_digits = "0123456789ABCDEF";

std::string random_id() {
  thread_local std::random_device random;
  std::string id(32, '0');
  for (char& digit : id) digit = hex_digits[random() % hex_digits.size()];
  return id;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    if (byte > ' ' && byte <= '~' && byte != '"' && byte != '%') {
      encoded += static_cast<char>(byte);
    } else {
      encoded += {'%', hex_digits[byte / 16], hex_digits[byte % 16]};
    }
  }
  return encoded;
}

std::string base64_decode(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  int count = 0;
  for (const char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    const std::size_t value = digits.find(digit);
    if (value == std::string_view::npos) throw NoEvent("data_base64 is not Base64");
    bits = bits << 6 | value;
    count += 6;
    if (count >= 8) {
      count -= 8;
      bytes += static_cast<char>(bits >> count);
    }
  }
  return bytes;
}

// Removes an attribute from those that have no member of their own. Empty if it is absent.
std::string take(Event& event, const std::string& name) {
  const auto node = event.attributes.extract(name);
  return node ? node.mapped() : "";
}

Event read_binary(const Request& request) {
  Event event{.content_type = request.header("content-type"), .data = request.body};
  for (const auto& [name, value] : request.headers) {
    if (name.starts_with("ce-")) event.attributes[name.substr(3)] = value;
  }
  return event;
}

Event read_structured(const std::string& body) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 256) throw NoEvent("the JSON is nested too deeply");  // dump() would overflow the stack.
    return true;
  };
  const Json json = Json::parse(body, limit_depth, /*allow_exceptions=*/false);
  if (!json.is_object()) throw NoEvent("the body is not a JSON object");

  Event event;
  for (const auto& [name, value] : json.items()) {
    if (name == "data" || value.is_null()) continue;
    event.attributes[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  event.content_type = take(event, "datacontenttype");
  event.data = base64_decode(take(event, "data_base64"));
  if (const auto data = json.find("data"); data != json.end()) {
    if (event.content_type.empty()) event.content_type = "application/json";
    const std::string media_type = event.content_type.substr(0, event.content_type.find_first_of("; "));
    const bool is_json = media_type.ends_with("/json") || media_type.ends_with("+json");
    event.data = data->is_string() && !is_json ? data->get<std::string>() : data->dump();
  }
  return event;
}

Event read_event(const Request& request) {
  const bool structured = request.header("content-type").starts_with("application/cloudevents+json");
  Event event = structured ? read_structured(request.body) : read_binary(request);
  if (take(event, "specversion") != "1.0") throw NoEvent("specversion must be 1.0");
  event.id = take(event, "id");
  event.type = take(event, "type");
  event.source = take(event, "source");
  if (event.id.empty() || event.type.empty() || event.source.empty()) {
    throw NoEvent("id, type and source are required");
  }
  return event;
}

Response write_event(Event event) {
  event.attributes["specversion"] = "1.0";
  event.attributes["id"] = event.id.empty() ? random_id() : event.id;
  event.attributes["type"] = event.type;
  event.attributes["source"] = event.source;
  Response response{.body = std::move(event.data)};
  for (const auto& [name, value] : event.attributes) response.headers["ce-" + name] = percent_encode(value);
  if (!event.content_type.empty()) response.headers["content-type"] = event.content_type;
  return response;
}

}  // namespace

Response handle(const Request& request) {
  try {
    std::optional<Event> reply = reply_to(read_event(request));
    return reply ? write_event(std::move(*reply)) : Response{.status = 204};
  } catch (const NoEvent& error) {
    return {.status = 400, .body = "expected a CloudEvent: " + std::string(error.what()) + '\n'};
  }
}
