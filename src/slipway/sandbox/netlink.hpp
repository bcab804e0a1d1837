#pragma once

#include <string>
#include <string_view>

#include "slipway/base/fs/fd.hpp"

// Requests to the kernel, put together from their parts' bytes.
namespace slipway::sandbox::netlink {

std::string bytes_of(const auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string attribute(int type, std::string content);
std::string text_attribute(int type, const std::string& text);
std::string message(int type, int flags, const std::string& content);

/// Sends a request, and takes the first answer. It does not allocate, and sets `errno` on failure.
bool ask(const Fd& kernel, std::string_view request);

}  // namespace slipway::sandbox::netlink
