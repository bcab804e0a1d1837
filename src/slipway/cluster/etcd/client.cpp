#include "slipway/cluster/etcd/client.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/cluster/servers/flags.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// As a key it is the first, and as the end of a range there is none.
constexpr auto zero_byte = "AA==";

std::string bytes_at(const Json& json, std::string_view field) {
  return from_base64(text_at(json, {field})).value_or("");
}

}  // namespace

EtcdClient::EtcdClient(const Directory& directory, Deadline deadline)
    : socket_{std::in_place, directory.path() / etcd_client_socket}, deadline_{std::move(deadline)} {}

Json EtcdClient::call(std::string_view method, const JsonObject& request) {
  const auto response = http_.send(
      {.method = "POST", .url = fmt::format("{}/v3/kv/{}", origin_, method), .body = to_json(request)},
      deadline_);
  if (!response.ok()) {
    throw Error{fmt::format("etcd answers {} to {}: {}", response.status, method, response.body)};
  }
  return parse_json(response.body);
}

void EtcdClient::await() try {
  retry_until({3ms, 3ms}, deadline_, [this] { call("range", {{"key", zero_byte}}); });
} catch (const Error& error) {
  throw TimedOut{error.message()};
}

bool EtcdClient::is_untouched() {
  return text_at(call("range", {{"key", zero_byte}}), {"header", "revision"}) == "1";
}

bool EtcdClient::has(const std::string& key) {
  return !items_at(call("range", {{"key", to_base64(key)}}), {"kvs"}).empty();
}

void EtcdClient::read_all(const std::function<void(EtcdEntry)>& visit) {
  JsonObject request{{"key", zero_byte}, {"range_end", zero_byte}, {"limit", 100}};
  for (bool more = true; more;) {
    const auto page = call("range", request);
    request.emplace("revision", text_at(page, {"header", "revision"}));
    more = flag_at(page, {"more"});
    for (const auto& each : items_at(page, {"kvs"})) {
      request["key"] = to_base64(bytes_at(each, "key") + '\0');
      if (text_at(each, {"lease"}).empty()) visit({bytes_at(each, "key"), bytes_at(each, "value")});
    }
  }
}

void EtcdClient::write_all(std::span<const EtcdEntry> entries) {
  // etcd takes 128 operations and 1.5 MiB at once.
  constexpr std::size_t most_puts = 128;
  while (!entries.empty()) {
    JsonArray puts;
    for (std::size_t bytes = 0; !entries.empty() && puts.size() < most_puts; entries = entries.subspan(1)) {
      const auto& [key, value] = entries.front();
      bytes += key.size() + value.size();
      if (bytes > mebibyte && !puts.empty()) break;
      set_at(puts.emplace_back(nullptr), {"requestPut"},
             to_json_object({{"key", to_base64(key)}, {"value", to_base64(value)}}));
    }
    call("txn", {{"success", std::move(puts)}});
  }
}

void EtcdClient::remove(const std::string& key) {
  call("deleterange", {{"key", to_base64(key)}});
}

void EtcdClient::erase(std::initializer_list<std::string_view> paths) {
  std::string revision;
  for (const auto path : paths) {
    const std::string stem{path};  // "0" follows "/"
    revision =
        text_at(call("deleterange", {{"key", to_base64(stem + "/")}, {"range_end", to_base64(stem + "0")}}),
                {"header", "revision"});
  }
  call("compaction", {{"revision", revision}, {"physical", true}});
}

}  // namespace slipway::cluster
