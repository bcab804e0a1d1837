#include "slipway/function/invoke/invoke.hpp"

#include <fmt/core.h>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/route.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::function {
namespace {

/// As CloudEvents asks: all but the printable characters of ASCII, and the quote and the percent sign.
std::string encode_attribute(std::string_view value) {
  std::string encoded;
  for (const unsigned char byte : value) {
    const bool is_plain = byte > ' ' && byte <= '~' && byte != '"' && byte != '%';
    encoded += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

net::Request make_request(const std::string& url, const Message& message) {
  net::Request request{
      .method = message.method, .url = url, .headers = {{"Content-Type", message.content_type}}};
  if (message.method != "HEAD" && (!message.is_event || message.method != "GET")) request.body = message.data;
  if (!message.is_event) return request;

  StringMap attributes{{"specversion", "1.0"},
                       {"id", message.id.empty() ? random_uuid() : message.id},
                       {"source", message.source},
                       {"type", message.type}};
  for (const auto& [name, value] : message.extensions) {
    if (!consists_of(to_lower(name), "abcdefghijklmnopqrstuvwxyz0123456789") ||
        !attributes.emplace(to_lower(name), value).second) {
      throw Error{fmt::format("\"{}\" cannot be an extension's name", name),
                  "use letters and digits, and no name of a required attribute"};
    }
  }
  attributes.emplace("time", format_timestamp(std::chrono::system_clock::now()));
  for (const auto& [name, value] : attributes) {
    request.headers.emplace_back("ce-" + name, encode_attribute(value));
  }
  return request;
}

struct Event {
  StringMap attributes;
  std::string data;
};

Event read_structured(const std::string& body) {
  const auto json = parse_json_or_null(body);
  Event event;
  for (const auto& member : members_at(json, {})) {
    event.attributes.emplace(
        member.key(), member.value().is_string() ? text_at(member.value(), {}) : to_json(member.value()));
  }
  event.data = event.attributes["data"] + from_base64(event.attributes["data_base64"]).value_or("");
  event.attributes.erase("data");
  event.attributes.erase("data_base64");
  return event;
}

Event read_binary(const net::Response& reply) {
  Event event{.data = reply.body};
  for (const auto& [name, value] : reply.headers) {
    if (name.starts_with("ce-")) event.attributes.emplace(name.substr(3), net::percent_decode(value));
    if (name == "content-type") event.attributes.emplace("datacontenttype", value);
  }
  return event;
}

}  // namespace

net::Response invoke(const std::string& url, const Message& message,
                     const std::function<std::shared_ptr<kube::Client>()>& cluster,
                     const Deadline& deadline) try {
  auto request = make_request(url, message);
  std::optional<kube::PortForward> forward;
  if (is_in_cluster(url)) {
    const auto parts = net::Url::parse(url);
    const auto port = forward.emplace(forward_to(cluster(), url, deadline)).local_port();
    request.url = fmt::format("{}://127.0.0.1:{}{}", parts.scheme, port, parts.target);
    request.headers.emplace_back(
        "Host", parts.port == "80" ? parts.host : parts.authority());  // a gateway goes by it
  }
  for (const auto& given : message.headers) {
    std::erase_if(request.headers,
                  [&](const auto& own) { return to_lower(own.first) == to_lower(given.first); });
  }
  request.headers.insert(request.headers.end(), message.headers.begin(), message.headers.end());
  return net::HttpClient{{.insecure = message.insecure}}.send(request, deadline);
} catch (Error& error) {
  error.add_context("cannot invoke " + net::redact_url(url));
  throw;
}

std::optional<std::string> describe_event(const net::Response& reply) {
  auto [attributes, data] = reply.header("content-type").starts_with("application/cloudevents+json")
                                ? read_structured(reply.body)
                                : read_binary(reply);
  if (!attributes.contains("specversion")) return std::nullopt;

  std::string text = "Context Attributes,\n";
  for (const std::string name :
       {"specversion", "type", "source", "subject", "id", "time", "dataschema", "datacontenttype"}) {
    if (const auto attribute = attributes.extract(name)) {
      text += fmt::format("  {}: {}\n", name, attribute.mapped());
    }
  }
  if (!attributes.empty()) text += "Extensions,\n";
  for (const auto& [name, value] : attributes) text += fmt::format("  {}: {}\n", name, value);
  if (data.empty()) return text;
  const auto json = parse_json_or_null(data);
  return fmt::format("{}Data,\n{}\n", text,
                     quote_last_lines(json.is_structured() ? to_pretty_json(json) : data, SIZE_MAX));
}

}  // namespace slipway::function
