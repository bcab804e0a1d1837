#pragma once

#include <string_view>

// A sandbox's first process takes requests as JSON messages. The first is the `Layout`, followed by a {} for
// each of its shares, which may bring a mount. That is answered on the same socket with {} or {error}. Each
// later request brings a socket of its own for the answer, which may always be {error}:
//
//   spawn {arguments, environment, descriptors, attached}   brings the descriptors. When the program ends:
//   {status}.
//                                                           An attached one is sent each {signal} that comes
//                                                           on the socket, and is killed when that closes
//   signal {program, signal}                                {}
//   socket {family, type}                                   {}, and a socket of the sandbox's network
//   freeze                                                  {}; all processes stand still until the socket
//   closes
namespace slipway::sandbox {

/// The hidden command of the `slipway` program that runs `run_init`.
constexpr std::string_view init_command = "node-init";
/// The descriptor on which the requests come.
constexpr int orders_fd = 3;

/// The life of PID 1. It returns when the requests end, and the kernel then kills all else in the sandbox.
void run_init();

}  // namespace slipway::sandbox
