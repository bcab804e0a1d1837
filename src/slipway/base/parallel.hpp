#pragma once

#include <cstddef>
#include <functional>

namespace slipway {

/// Calls `work(0)` to `work(count - 1)`, at most `width` at a time, and returns when all have. After an
/// exception no more are begun, and the first is rethrown.
void parallel_for(std::size_t count, std::size_t width, const std::function<void(std::size_t)>& work);

/// `parallel_for` over the elements of a vector or span.
void parallel_for_each(auto&& elements, std::size_t width, const auto& work) {
  parallel_for(elements.size(), width, [&](std::size_t index) { work(elements[index]); });
}

}  // namespace slipway
