#include "slipway/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace slipway {

void parallel_for(std::size_t count, std::size_t width, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::once_flag first_failure;
  std::exception_ptr failure;
  const auto take_turns = [&] {
    try {
      for (auto index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
    }
  };

  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < std::min(count, width)) helpers.emplace_back(take_turns);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
  }
  take_turns();
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace slipway
