#pragma once

#include <memory>

namespace slipway {

template <auto Release>
struct Releaser {
  void operator()(auto* resource) const { Release(resource); }
};

/// Owns an object of a C library: `Handle<X509, X509_free>`.
template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

}  // namespace slipway
