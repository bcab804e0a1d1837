#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "slipway/base/fs/fd.hpp"

// Messages that carry open descriptors, over sockets of `Framing::packets`. Each arrives whole, also when
// threads send at once.
namespace slipway::net {

struct FdMessage {
  std::string text;
  std::vector<Fd> descriptors;
};

/// `text` is not empty, and there are at most eight descriptors. Returns false if the other side has gone.
bool send_message(const Fd& socket, std::string_view text, const std::vector<int>& descriptors = {});
/// Blocks. Nothing once the other side has gone.
std::optional<FdMessage> receive_message(const Fd& socket);

}  // namespace slipway::net
