#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/document/json.hpp"
#include "slipway/kube/api_error.hpp"
#include "slipway/kube/connection.hpp"
#include "slipway/kube/resource.hpp"
#include "slipway/net/response.hpp"

namespace slipway::kube {

class Transport;

/// Asks for an object's `metadata` alone.
constexpr std::string_view accept_metadata =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/// A request to an API server.
struct Call {
  std::string method = "GET";
  /// Already encoded, as `Resource::path` gives it.
  std::string path;
  /// Not yet encoded. Those with an empty value are left out.
  std::vector<std::pair<std::string, std::string>> query;
  std::string body;
  std::string content_type = "application/json";
  std::string accept = "application/json";
  net::Headers headers;
  Duration silence = net::usual_silence;
  /// Drop the server's warnings, for a request that the user did not ask for.
  bool quiet = false;
};

/// A JSON merge patch of the object or subresource at `path`.
Call merge_patch(std::string path, const Json& patch);

/// The objects of one resource to list or watch.
struct Collection {
  Resource resource;
  /// Empty means all namespaces.
  std::string namespace_name;
  std::string label_selector;
  /// Only the object of this name.
  std::string name;
  /// Ask the server to leave out all but `metadata`.
  bool metadata_only = false;
  /// As in `Call`.
  bool quiet = false;
  /// How long the server is to keep each stream of a watch open. A dead connection is noticed 15 s later.
  std::chrono::seconds watch_length{30};

  Call list_call() const;
};

struct ListOptions {
  /// Stop after the page on which this many were seen.
  std::size_t enough = std::numeric_limits<std::size_t>::max();
  std::size_t page_size = 500;
  /// May shrink each item as it arrives, or return false to drop it.
  std::function<bool(Json& item)> keep;
};

struct Listing {
  std::vector<Json> items;
  std::string resource_version;
  /// False if `enough` cut it short.
  bool complete = true;
};

/// Talks to one API server. Thread-safe: calls from many threads share a connection.
///
/// A 429 or 5xx with Retry-After is sent again, up to 10 times; so is a GET whose connection broke, and any
/// call after a 401 if the credentials can be renewed. Calls throw `net::TransportError`, `TimedOut` and
/// `Cancelled`. The server's warnings go to `progress`, each once.
class Client {
 public:
  explicit Client(Connection connection, Progress progress = {});
  /// For the API that is served below a path of `parent`'s, such as "/clusters/root" of a kcp. It shares
  /// `parent`'s connections and credentials, and may outlive it.
  Client(const Client& parent, std::string_view path, Progress progress = {});
  ~Client();

  const Connection& connection() const;
  /// For protocols on top of HTTP, such as a `Pod`'s. The type is private to the library.
  Transport& transport() const;

  /// Returns whatever status came.
  net::Response send(const Call& call, const Deadline& deadline, const net::BodySink& sink = {});

  // These throw `ApiError` for a status that is no success.
  Json request(const Call& call, const Deadline& deadline);
  /// Server-side apply of a whole object, by force.
  Json apply(const Resource& resource, const Json& object, const Deadline& deadline);
  /// Creates the object, or with a `resourceVersion` replaces the one of that version.
  Json write(const Resource& resource, const Json& object, const Deadline& deadline);
  /// Deletes the very object that was read. One that is gone, or was made again, is left in peace.
  void remove(const Resource& resource, const Json& object, const Deadline& deadline);
  /// Nothing for a 404.
  std::optional<Json> get(const Resource& resource, std::string_view namespace_name, std::string_view name,
                          const Deadline& deadline);
  /// Follows the pages, and starts again if their snapshot expires.
  Listing list(const Collection& collection, const Deadline& deadline, const ListOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The body of a successful response. Throws `ApiError` for any other.
Json body_of(const net::Response& response);

}  // namespace slipway::kube
