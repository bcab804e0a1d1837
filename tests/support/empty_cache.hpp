#pragma once

#include "support/basics.hpp"
#include "support/places.hpp"

namespace slipway::test {

/// Until the end of the scope, the cache has no seed, and etcd and the API server are found without it.
struct EmptyCache {
  Path seeds() const { return directory / "seeds-v3"; }

  Scratch directory;
  ScopedVariable etcd{"TEST_ASSET_ETCD", component("etcd")};
  ScopedVariable server{"TEST_ASSET_KUBE_APISERVER", component("kube-apiserver")};
  ScopedVariable cache{"SLIPWAY_CACHE_DIR", directory.path()};
};

}  // namespace slipway::test
