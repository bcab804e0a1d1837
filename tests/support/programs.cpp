#include "support/programs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "support/basics.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

std::string read_or_nothing(const Path& path) {
  try {
    return read_file(path);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

Outcome run(Words words, std::string_view input, const EnvironmentChanges& environment) {
  const Scratch scratch;
  const auto file = open_file(scratch.write("input", input), O_RDONLY);
  auto captured = capture({.arguments = std::move(words),
                           .environment = environment,
                           .descriptors = {{STDIN_FILENO, file.get()}}},
                          Deadline{4min});
  return {captured.status.code, std::move(captured.output), std::move(captured.errors)};
}

Command slipway_command(Words arguments) {
  arguments.insert(arguments.begin(), slipway_program());
  return {.arguments = std::move(arguments)};
}

Outcome slipway(Words arguments, std::string_view input, const EnvironmentChanges& environment) {
  return run(slipway_command(std::move(arguments)).arguments, input, environment);
}

std::string kubectl(Words arguments, std::string_view input) {
  arguments.insert(arguments.begin(), component("kubectl"));
  auto outcome = run(std::move(arguments), input);
  if (outcome.code != 0) throw Error{"kubectl failed: " + outcome.err};
  return std::move(outcome.out);
}

std::vector<pid_t> cluster_processes(const std::string& program) {
  const auto state = state_directory().string();
  std::vector<pid_t> found;
  for (const auto& entry : list_directory("/proc")) {
    const auto pid = parse_integer(entry.filename().string());
    if (!pid) continue;
    std::error_code gone;
    const auto words = read_or_nothing(entry / "cmdline");
    const bool ours = contains(words, state) || read_symlink(entry / "cwd", gone).string().starts_with(state);
    if (ours && (program.empty() || Path{words.substr(0, words.find('\0'))}.filename() == program)) {
      found.push_back(static_cast<pid_t>(*pid));
    }
  }
  return found;
}

std::vector<Path> cluster_directories() {
  auto entries = list_directory(state_directory() / "clusters");
  std::erase_if(entries, [](const Path& entry) { return entry.filename() == ".lock"; });
  return entries;
}

bool is_alive(pid_t pid) {
  return !read_or_nothing("/proc/" + std::to_string(pid) + "/cmdline").empty();
}

}  // namespace slipway::test
