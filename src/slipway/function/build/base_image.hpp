#pragma once

#include "slipway/base/error.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/build/stored_image.hpp"

namespace slipway::function {

/// The value of `baseImage` that asks for a base from this machine's files.
constexpr std::string_view local_base_name = "local";

/// A base's registry gave no answer, or refused to be used.
class BaseUnreachable : public Error {
 public:
  using Error::Error;
};

/// What a name meant is remembered for a day, and for longer while its registry cannot be reached. With
/// `give_up_soon`, that the registry was unreachable is remembered too, for some minutes. Throws `Error`.
StoredImage pull_base(const oci::Reference& name, const oci::Platform& platform, bool give_up_soon,
                      const oci::Access& access, const Progress& progress, const Deadline& deadline);

/// What lies beneath everything in an image without a pulled base: users, /tmp, authorities and time zones.
Part groundwork();

}  // namespace slipway::function
