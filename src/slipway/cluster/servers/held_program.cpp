#include "slipway/cluster/servers/held_program.hpp"

#include <fcntl.h>
#include <fmt/core.h>

namespace slipway::cluster {
namespace {

/// Above those that a server is given for other purposes.
constexpr int program_fd = 9;

Path path_of_descriptor(int number) {
  return fmt::format("/proc/self/fd/{}", number);
}

}  // namespace

HeldProgram::HeldProgram(Path path) : path_{std::move(path)}, file_{open_file(path_, O_PATH)} {}

Command HeldProgram::as_program_of(Command command) const {
  auto program = path_;
  if (std::error_code gone; !equivalent(path_, path_of_descriptor(file_.get()), gone)) {
    // The kernel names a process after the path that it was started by.
    program = command.directory / "held" / path_.filename();
    make_private_directories(program.parent_path());
    remove_tree(program);
    create_symlink(path_of_descriptor(program_fd), program);
    command.descriptors[program_fd] = file_.get();
  }
  command.arguments.insert(command.arguments.begin(), program);
  return command;
}

}  // namespace slipway::cluster
