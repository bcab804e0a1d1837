#pragma once

#include <sys/types.h>

#include <optional>

#include "slipway/base/fs/fd.hpp"

namespace slipway::net {

/// The user at the other end of a TCP connection over 127.0.0.1. Nothing if the kernel does not say, as for
/// a peer that has already closed its socket.
std::optional<uid_t> peer_user(const Fd& connection);

/// The user whose UDP socket has this port on 127.0.0.1. Nothing if there is none any more, or if users share
/// the port.
std::optional<uid_t> udp_port_user(int port);

}  // namespace slipway::net
