#include "slipway/oci/dockerfile/buildah.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/fs/file_lock.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/toolbox.hpp"
#include "slipway/document/json.hpp"

namespace slipway::oci {
namespace {

/// As in Docker, short names are Docker Hub's, and a registry on this machine may do without TLS.
constexpr auto usual_registries = R"(unqualified-search-registries = ["docker.io"]
[[registry]]
prefix = "localhost"
location = "localhost"
insecure = true
[[registry]]
prefix = "127.0.0.1"
location = "127.0.0.1"
insecure = true
)";
/// For a host that has none of its own.
constexpr auto usual_policy = R"({"default": [{"type": "insecureAcceptAnything"}]})";

std::string in_toml(const Path& path) {
  return to_json(Json(path.string()));
}

bool has_own_setting(const char* file) {
  return path_exists(configuration_directory() / "containers" / file) ||
         path_exists(Path{"/etc/containers"} / file);
}

}  // namespace

Buildah::Buildah(const Progress& progress, Deadline deadline) : deadline_{std::move(deadline)} {
  const auto program = components::Toolbox{{}, progress}.require("buildah", deadline_);
  make_private_directories(directory() / "tmp");
  write_file(directory() / "registries.conf", usual_registries);
  write_file(directory() / "policy.json", usual_policy);
  // It insists on finding netavark, which a build in a chroot never runs.
  write_link(directory() / "netavark", "/bin/false");
  write_file(directory() / "containers.conf",
             fmt::format("[engine]\nhelper_binaries_dir = [{0}]\n[network]\nnetwork_backend = "
                         "\"netavark\"\nnetwork_config_dir = {1}\n",
                         in_toml(directory()), in_toml(directory() / "networks")));
  start_ = {
      .arguments = {program.path, "--root", directory() / "storage", "--runroot", directory() / "run",
                    "--registries-conf",
                    env("CONTAINERS_REGISTRIES_CONF").value_or(directory() / "registries.conf")},
      .environment = {{"TMPDIR", directory() / "tmp"}, {"CONTAINERS_CONF", directory() / "containers.conf"}}};
  // To Docker a missing file means no credentials, and to buildah it is an error.
  if (!path_exists(Path{env("DOCKER_CONFIG").value_or("")} / "config.json"))
    start_.environment["DOCKER_CONFIG"] = std::nullopt;
  choose_driver();
}

Path Buildah::directory() {
  return cache_directory() / "buildah-v1";
}

/// overlayfs does not work on every file system. Storage that was made with one driver is lost to the other,
/// so the choice stays.
void Buildah::choose_driver() {
  const auto settings = directory() / "storage.conf";
  const auto turn = FileLock::acquire(directory() / ".lock", "driver", deadline_);
  const auto works = [&](std::string_view driver) {
    const auto draft = directory() / "tmp/storage.conf";
    write_file(draft, fmt::format("[storage]\ndriver = \"{}\"\nrunroot = {}\ngraphroot = {}\n", driver,
                                  in_toml(directory() / "run"), in_toml(directory() / "storage")));
    start_.environment["CONTAINERS_STORAGE_CONF"] = draft;
    return capture(command_for({"images"}), deadline_).status.ok();
  };
  if (!path_exists(settings)) {
    if (!works("overlay") && !works("vfs")) run({"images"});  // for its reason
    rename_path(directory() / "tmp/storage.conf", settings);
  }
  start_.environment["CONTAINERS_STORAGE_CONF"] = settings;
}

std::string Buildah::policy_flag() {
  return "--signature-policy=" +
         (has_own_setting("policy.json") ? "" : (directory() / "policy.json").string());
}

Command Buildah::command_for(const std::vector<std::string>& arguments) const {
  auto command = start_;
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

std::string Buildah::run(const std::vector<std::string>& arguments) const {
  return std::string{trim(run_checked(command_for(arguments), deadline_).output)};
}

void Buildah::run_aloud(const std::vector<std::string>& arguments,
                        const std::function<void(std::string_view)>& on_line) const {
  constexpr std::size_t lines_quoted = 20;
  auto pipe = make_pipe();
  auto command = command_for(arguments);
  command.descriptors = {{STDOUT_FILENO, pipe.write.get()}, {STDERR_FILENO, pipe.write.get()}};
  Child buildah{command};
  pipe.write.close();
  std::string unread;
  try {
    // A step may leave a process behind that keeps the pipe open.
    while (true) {
      const auto event = wait_readable(std::array{pipe.read.get(), buildah.exit_fd()}, deadline_);
      if (!event) throw TimedOut{"the build did not end within " + format_duration(deadline_.timeout())};
      if (*event != 0 || !read_some(pipe.read.get(), unread)) break;
      for (auto line = cut(unread, "\n"); on_line && line.found; line = cut(unread, "\n")) {
        on_line(line.before);
        unread.erase(0, line.before.size() + 1);
      }
      if (unread.size() > mebibyte) unread.erase(0, unread.size() / 2);
    }
  } catch (...) {
    buildah.terminate(std::chrono::seconds{5});
    throw;
  }
  if (on_line && !unread.empty()) on_line(std::exchange(unread, {}));
  if (const auto status = buildah.wait(); !status.ok()) {
    throw Error{fmt::format("the build has failed: buildah {}{}", status.describe(),
                            unread.empty() ? "" : ":\n" + quote_last_lines(unread, lines_quoted))};
  }
}

}  // namespace slipway::oci
