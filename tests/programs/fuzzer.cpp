// libFuzzer's entry, for the target that FUZZ_TARGET names.

#include <cstdint>

#include "fuzz/targets.hpp"
#include "slipway/base/environment.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = slipway::fuzz::targets().at(slipway::env("FUZZ_TARGET").value());
  slipway::fuzz::try_input(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
