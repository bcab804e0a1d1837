#include "slipway/cluster/supervisor/standalone.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/process/own_program.hpp"

namespace slipway::cluster {
namespace {

constexpr int mark_fd = 5;
constexpr auto mark_name = "slipway-standalone";

}  // namespace

Command standalone_command(const StartOptions& options, std::vector<std::string> arguments) {
  static const auto mark = make_memory_file(mark_name);
  arguments.insert(arguments.begin(), options.program.empty() ? find_own_program() : options.program);
  Command command{.arguments = std::move(arguments),
                  .environment = {{"SLIPWAY_CACHE_DIR", cache_directory()},
                                  {"SLIPWAY_STATE_DIR", state_directory()},
                                  {"KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT", std::nullopt}},
                  .directory = "/",
                  .descriptors = {{mark_fd, mark.get()}},
                  .new_session = true,
                  .die_with_parent = false};
  if (const auto file = chosen_authorities()) command.environment["SSL_CERT_FILE"] = absolute(*file);
  return command;
}

bool is_standalone(pid_t process) {
  std::error_code absent;
  const auto target = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", process, mark_fd), absent);
  return target.string().starts_with(fmt::format("/memfd:{}", mark_name));
}

std::unique_ptr<sandbox::Delegation> take_own_cgroup(const std::string& description) try {
  return std::make_unique<sandbox::Delegation>(description, Deadline{std::chrono::minutes{1}});
} catch (const Error&) {
  return nullptr;  // `slipway doctor` gives the reason
}

}  // namespace slipway::cluster
