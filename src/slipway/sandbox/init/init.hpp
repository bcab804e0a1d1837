#pragma once

#include <string_view>

// A sandbox's first process takes requests as JSON messages. The first is the `Layout`, and is answered on
// the same socket with {} or {error}. Each later one brings a socket of its own for the answer:
//
//   {arguments, environment} + answer, output    starts a program; when it ends: {status}, or at once:
//   {error}
//   {} + answer                                  {} + a TCP socket of the sandbox's network
namespace slipway::sandbox {

/// The hidden command of the `slipway` program that runs `run_init`.
constexpr std::string_view init_command = "node-init";
/// The descriptor on which the requests come.
constexpr int orders_fd = 3;

/// The life of PID 1. It returns when the requests end, and the kernel then kills all else in the sandbox.
void run_init();

}  // namespace slipway::sandbox
