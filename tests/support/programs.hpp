#pragma once

#include <string>
#include <vector>

#include "slipway/base/process/process.hpp"

namespace slipway::test {

struct Outcome {
  int code = 0;
  std::string out;
  std::string err;
};

using Words = std::vector<std::string>;

/// Runs a program to its end, with `input` as its standard input.
Outcome run(Words words, std::string_view input = {}, const EnvironmentChanges& environment = {});

/// The program that was built.
Outcome slipway(Words arguments, std::string_view input = {}, const EnvironmentChanges& environment = {});
Command slipway_command(Words arguments);

/// The real kubectl. A failure is an `Error`.
std::string kubectl(Words arguments, std::string_view input = {});

/// The processes named `program`, or all, that run in this test's state directory or name it.
std::vector<pid_t> cluster_processes(const std::string& program = {});

/// The directories of this test's clusters.
std::vector<Path> cluster_directories();

bool is_alive(pid_t pid);

}  // namespace slipway::test
