#pragma once

#include <mutex>
#include <vector>

#include "slipway/testkit/objects.hpp"

namespace slipway::testkit {

/// Remembers what a test made, and deletes it when asked. Thread-safe.
class Cleaner {
 public:
  /// `client` must outlive this object.
  explicit Cleaner(kube::Client& client) : client_{client} {}

  void add(ObjectName object);
  /// Objects in it that name no namespace are in this one, or else the connection's.
  void add_manifest(std::string yaml, std::string namespace_name = {});

  /// Creates one with a new name, labelled `slipway.dev/created-by`, and adds it. Throws as `kube::Client`
  /// does.
  std::string make_namespace(const std::string& creator = "slipway", const Patience& patience = {});
  /// Adds those that were made so, as by a test run that was killed.
  void add_namespaces_of(const std::string& creator, const Patience& patience = {});

  /// How long `clean` waits for a namespace. A namespace controller removes even an empty one only after five
  /// seconds.
  enum class Until { gone, empty };

  /// Deletes the objects, newest first, then the manifests, oldest first, and then the namespaces, for which
  /// alone it waits. What is absent counts as deleted. It tries everything, forgets it, and then throws an
  /// `Error` that lists every failure. Each step has the whole patience.
  void clean(const Patience& patience = {}, Until until = Until::gone);

 private:
  struct Manifest {
    std::string yaml;
    std::string namespace_name;
  };

  kube::Client& client_;
  std::mutex mutex_;
  std::vector<ObjectName> objects_;
  std::vector<Manifest> manifests_;
  std::vector<std::string> namespaces_;
};

}  // namespace slipway::testkit
