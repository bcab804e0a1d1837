#include "slipway/base/environment.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway {
namespace {

constexpr auto default_search_path = "/usr/local/bin:/usr/bin:/bin";

Path xdg_directory(const std::string& override_name, const std::string& xdg_name, const Path& below_home) {
  if (const auto chosen = env(override_name)) return std::filesystem::absolute(*chosen);
  if (const auto xdg = env(xdg_name); xdg && xdg->starts_with('/')) return Path{*xdg} / "slipway";
  return home_directory() / below_home / "slipway";
}

bool is_executable(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::optional<std::string> env(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<Account> own_account() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  return Account{found->pw_name, found->pw_dir};
}

Path home_directory() {
  if (const auto home = env("HOME")) return std::filesystem::absolute(*home);
  if (const auto account = own_account()) return account->home;
  throw Error{"this user has no home directory", "set HOME, or SLIPWAY_STATE_DIR and SLIPWAY_CACHE_DIR"};
}

Path state_directory() {
  return xdg_directory("SLIPWAY_STATE_DIR", "XDG_STATE_HOME", ".local/state");
}

Path cache_directory() {
  return xdg_directory("SLIPWAY_CACHE_DIR", "XDG_CACHE_HOME", ".cache");
}

Path configuration_directory() {
  return env("XDG_CONFIG_HOME").value_or(Path{env("HOME").value_or("/")} / ".config");
}

std::optional<Path> chosen_authorities() {
  const auto file = env("SSL_CERT_FILE");
  return file && path_exists(*file) ? std::optional<Path>{*file} : std::nullopt;
}

std::string search_path() {
  return env("PATH").value_or(default_search_path);
}

std::optional<Path> find_program(const std::string& name, const std::optional<std::string>& directories) {
  if (contains(name, "/")) {
    return is_executable(name) ? std::optional{std::filesystem::absolute(name)} : std::nullopt;
  }
  const auto list = directories.value_or(default_search_path);
  for (const auto directory : split(list, ':')) {
    if (const auto path = Path{directory} / name; is_executable(path)) return std::filesystem::absolute(path);
  }
  return std::nullopt;
}

std::optional<Path> find_system_program(const std::string& name) {
  return find_program(name, search_path() + ":/usr/sbin:/usr/bin:/sbin:/bin");
}

std::string host_machine() {
  utsname system{};
  uname(&system);
  return system.machine;
}

std::string host_architecture() {
  const auto machine = host_machine();
  if (machine == "x86_64") return "amd64";
  return machine == "aarch64" ? "arm64" : machine;
}

}  // namespace slipway
