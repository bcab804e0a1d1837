#include "slipway/components/sources.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"

namespace slipway::components {

void FetchRequest::begin(const Version& release, std::string_view source) const {
  if (release.patch && !wanted.admits(release)) throw Error{"it has only " + release.to_string()};
  progress.step(fmt::format("installing {} {} from {}", program.name, release.to_string(), source));
  progress.status(fmt::format("fetching {}", program.name));
}

}  // namespace slipway::components
