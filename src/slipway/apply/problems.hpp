#pragma once

#include <cstddef>
#include <vector>

#include "slipway/base/error.hpp"

namespace slipway::apply {

/// Collects errors, so that one run shows a user all that there is to mend.
class Problems {
 public:
  void add(const Error& error);

  /// A single error as it is; several as a list, each with its hint.
  Error combined() const;
  void throw_if_any() const;

 private:
  std::vector<Error> first_;
  std::size_t count_ = 0;
};

}  // namespace slipway::apply
