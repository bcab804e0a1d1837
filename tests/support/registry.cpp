#include "support/registry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/places.hpp"

namespace slipway::test {

Registry::Registry(const Settings& settings) {
  auto config = fmt::format(R"(version: 0.1
storage:
  filesystem: {{rootdirectory: {}}}
  delete: {{enabled: true}}
  maintenance: {{readonly: {{enabled: {}}}}}
http: {{addr: "{}:{}", {}}}
)",
                            scratch_ / "data", settings.read_only, settings.address, port(), settings.http);
  if (settings.password) {
    const auto users =
        scratch_.write("users", "ali:$2b$04$677CzjvBrGbRbIc/pHAdDeytcmokR7pi2FuG/dY24QGUlWiDP4a6.\n");
    config += fmt::format("auth: {{htpasswd: {{realm: test, path: {}}}}}\n", users);
  }
  server_.emplace(
      Command{.arguments = {component("registry"), "serve", scratch_.write("config.yaml", config)},
              .environment = {{"REGISTRY_AUTH_FILE", std::nullopt}}});
  if (!eventually([&] { return net::dial(settings.address, port(), Deadline{1s}).has_value(); })) {
    throw Error{"the registry did not start"};
  }
}

std::vector<std::string> Registry::stored(const std::string& repository, const std::string& directory) const {
  std::vector<std::string> names;
  for (const auto& entry :
       list_directory(scratch_.path() / "data/docker/registry/v2/repositories" / repository / directory)) {
    names.push_back(entry.filename());
  }
  return names;
}

/// It leaves the directory of a withdrawn upload behind, without the data.
std::size_t Registry::open_uploads(const std::string& repository) const {
  return std::ranges::count_if(stored(repository, "_uploads"), [&](const std::string& upload) {
    return std::ranges::count(stored(repository, "_uploads/" + upload), "data") > 0;
  });
}

Path Registry::file_of(const std::string& digest) const {
  const auto hex = digest.substr(digest.find(':') + 1);
  return scratch_.path() / "data/docker/registry/v2/blobs/sha256" / hex.substr(0, 2) / hex / "data";
}

}  // namespace slipway::test
