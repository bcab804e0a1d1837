#include "slipway/function/build/inputs.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/function/project/sources.hpp"

namespace slipway::function {
namespace {

auto comparable(const timespec& time) {
  return std::pair{time.tv_sec, time.tv_nsec};
}

bool is_plain_directory(const Path& path) {
  std::error_code absent;
  return is_directory(path, absent);
}

}  // namespace

std::vector<Path> Input::files() const {
  std::vector<Path> found{path};
  if (!is_plain_directory(path)) return found;
  auto lines = ignored;
  lines.insert(lines.end(), {".git", ".func"});
  const Sources below{path, IgnoreRules{lines}};
  for (const auto& entry : below.entries()) found.push_back(path / entry.path);
  return found;
}

Inputs::Inputs() {
  clock_gettime(CLOCK_REALTIME_COARSE, &start_);  // the clock that files get their times from
}

Inputs Inputs::from_json(const Json& json) {
  Inputs inputs;
  for (const auto& each : items_at(json, {"paths"})) {
    inputs.add({text_at(each, {"path"}), strings_at(each, {"ignored"})});
  }
  inputs.recorded_signature_ = text_at(json, {"signature"});
  return inputs;
}

Json Inputs::to_json() const {
  JsonArray paths;
  for (const auto& [path, ignored] : all_) {
    paths.emplace_back(JsonObject{{"path", path.string()}, {"ignored", to_json_array(ignored)}});
  }
  const auto now = signature();
  return JsonObject{{"paths", paths}, {"signature", changed_during_work() ? "" : now}};
}

/// A directory's own times are left out, since they also change with what is ignored in it.
std::string Inputs::signature() const {
  Hasher hasher{Hasher::Algorithm::sha256};
  for (const auto& input : all_) {
    for (const auto& file : input.files()) {
      hasher.add(fmt::format("{}{}{}\n", file.native(), '\0',
                             is_plain_directory(file) ? "/" : file_signature(file)));
    }
  }
  return to_hex(hasher.finish());
}

bool Inputs::changed_during_work() const {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return any_file([&](const struct stat& file) {
    return comparable(file.st_ctim) >= comparable(start_) && comparable(file.st_ctim) <= comparable(now);
  });
}

bool Inputs::are_backdated(const Path& stamp) const {
  struct stat status{};
  if (stat(stamp.c_str(), &status) != 0) return false;
  const auto then = comparable(status.st_mtim);
  return any_file([&](const struct stat& file) {
    return comparable(file.st_ctim) > then && comparable(file.st_mtim) <= then;
  });
}

bool Inputs::any_file(const std::function<bool(const struct stat&)>& test) const {
  const auto passes = [&](const Path& file) {
    struct stat status{};
    return stat(file.c_str(), &status) == 0 && !S_ISDIR(status.st_mode) && test(status);
  };
  return std::ranges::any_of(all_,
                             [&](const Input& input) { return std::ranges::any_of(input.files(), passes); });
}

}  // namespace slipway::function
