#include "slipway/kube/watch.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::kube {
namespace {

using namespace std::chrono_literals;

void follow_one_stream(Client& client, const Collection& collection, WatchCursor& cursor,
                       const Deadline& deadline) {
  auto call = collection.list_call();
  if (collection.metadata_only) call.accept = accept_metadata;
  // The server ends each stream in time, so silence beyond that shows a dead connection. This stands in for
  // HTTP/2 pings, which libcurl cannot send.
  call.silence = collection.watch_length + 15s;
  call.query.insert(call.query.end(), {{"watch", "true"},
                                       {"resourceVersion", cursor.resource_version()},
                                       {"allowWatchBookmarks", "true"},
                                       {"timeoutSeconds", std::to_string(collection.watch_length.count())}});
  cursor.on_new_stream();
  const auto response = client.send(
      call, deadline, [&](const net::Response&, std::string_view bytes) { return cursor.on_bytes(bytes); });
  if (!response.ok()) cursor.on_refusal(Status::from_reply(response.status, response.body));
}

}  // namespace

void WatchCursor::on_list(const Listing& listing) {
  resource_version_ = listing.resource_version;
  finished_ = !handle_({WatchEvent::Type::listed, listing.items});
}

bool WatchCursor::on_bytes(std::string_view bytes) {
  while (!finished_ && !needs_list()) {
    const auto piece = cut(bytes, "\n");
    partial_line_ += piece.before;
    if (!piece.found) return true;
    bytes = piece.after;
    if (const auto line = std::exchange(partial_line_, {}); !trim(line).empty()) on_event(parse_json(line));
  }
  return false;
}

void WatchCursor::on_refusal(const Status& status) {
  if (status.code != 410 && !status.has_cause("ResourceVersionTooLarge")) throw ApiError{status};
  resource_version_.clear();
}

void WatchCursor::on_event(const Json& event) {
  const auto type = text_at(event, {"type"});
  const auto& object = value_at(event, {"object"});
  if (type == "ERROR") {
    return on_refusal(
        Status::from_reply(static_cast<int>(integer_at(object, {"code"}).value_or(500)), to_json(object)));
  }
  resource_version_ = resource_version_of(object);
  if (type == "BOOKMARK") return;
  finished_ =
      !handle_({type == "DELETED" ? WatchEvent::Type::deleted : WatchEvent::Type::changed, {&object, 1}});
}

void watch(Client& client, const Collection& collection, const Deadline& deadline, const WatchHandler& handle,
           const WatchOptions& options) {
  Backoff backoff{20ms, 2s};
  for (WatchCursor cursor{handle};;) {
    const auto started = Clock::now();
    std::string trouble;
    const auto note = [&](const Error& error) {
      trouble = ": " + error.message();
      if (options.on_outage) options.on_outage(error);
    };
    try {
      if (cursor.needs_list()) cursor.on_list(client.list(collection, deadline, options.listing));
      if (!cursor.finished() && !cursor.needs_list()) follow_one_stream(client, collection, cursor, deadline);
    } catch (const net::TransportError& error) {
      if (error.kind() == net::TransportError::Kind::refused) throw;
      note(error);
    } catch (const ApiError& error) {
      if (error.code() < 500 && error.code() != 429) throw;
      note(error);
    }
    if (cursor.finished()) return;
    if (options.lists_again) cursor.forget_version();
    if (Clock::now() - started > 1s) backoff.reset();
    if (!backoff.pause(deadline)) {
      throw TimedOut{fmt::format("timed out watching {}{}", collection.resource.plural, trouble)};
    }
  }
}

}  // namespace slipway::kube
