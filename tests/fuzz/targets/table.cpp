#include "fuzz/targets.hpp"
#include "slipway/base/error.hpp"

namespace slipway::fuzz {

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{{"archive", tar_archive},
                                                 {"bundle-syntax", bundle_syntax},
                                                 {"duration", duration},
                                                 {"exec", exec_stream},
                                                 {"kubeconfig", kubeconfig},
                                                 {"reference", reference},
                                                 {"selector", selector},
                                                 {"template", go_template},
                                                 {"watch", watch_stream},
                                                 {"yaml", yaml},
                                                 {"yaml-edit", yaml_edit},
                                                 {"cluster-config", cluster_config},
                                                 {"stored-cluster", stored_cluster},
                                                 {"small-syntax", small_syntax}};
  return all;
}

bool try_input(Target target, std::string_view input) try {
  target(input);
  return true;
} catch (const Error& error) {
  require(!error.message().empty(), "an error says something");
  return false;
}

}  // namespace slipway::fuzz
