#include "slipway/function/project/user_settings.hpp"

#include "slipway/base/environment.hpp"
#include "slipway/function/project/setting.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::function {

Path UserSettings::directory() {
  return configuration_directory() / "func";
}

UserSettings UserSettings::read(const Progress& progress) {
  const Path file = env("FUNC_CONFIG_FILE").value_or(directory() / "config.yaml");
  const auto written = path_exists(file) ? read_settings(read_file(file, mebibyte), file) : std::nullopt;
  if (!written) return {};

  Complaints complaints{&*written, progress};
  const Setting root{written->root().value(), complaints};
  root.check_shape({.type = Field::Type::record,
                    .members = {{"builder"},
                                {"confirm"},
                                {"deployer"},
                                {"language"},
                                {"namespace"},
                                {"registry"},
                                {"registryInsecure"},
                                {"verbose"}}});
  UserSettings settings{.builder = root["builder"].choice({"host", "pack", "s2i"}),
                        .deployer = root["deployer"].choice({"knative", "raw", "keda"}),
                        .language = root["language"].text(),
                        .namespace_name = root["namespace"].text(kube::is_dns_label, "a namespace's name"),
                        .registry = root["registry"].text(),
                        .registry_insecure = root["registryInsecure"].flag(),
                        .confirm = root["confirm"].flag(),
                        .verbose = root["verbose"].flag()};
  complaints.throw_if_any();
  return settings;
}

}  // namespace slipway::function
