#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "slipway/base/fd.hpp"

// Messages between processes that carry open descriptors. Each arrives whole, also when threads send at once.
namespace slipway::net {

struct Parcel {
  std::string text;
  std::vector<Fd> descriptors;
};

/// Two connected sockets for parcels. Throws `Error`.
std::pair<Fd, Fd> make_parcel_sockets();

/// `text` is not empty, and there are at most four descriptors. Returns false if the other side has gone.
bool send_parcel(const Fd& socket, std::string_view text, const std::vector<int>& descriptors = {});
/// Blocks. Nothing once the other side has gone.
std::optional<Parcel> receive_parcel(const Fd& socket);

}  // namespace slipway::net
