#include "slipway/cluster/state/program_links.hpp"

#include <unistd.h>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::cluster {

Path link_programs(const Directory& directory, const Record& record, const StartOptions& options) {
  auto release = record.kubernetes();
  if (release) release = release->any_patch();
  const components::Toolbox toolbox{release, options.progress};
  auto programs = record.components;
  // A node's programs must not hide the host's own runc or nft.
  std::erase_if(programs, [](const auto& each) {
    return !is_one_of(each.first, {"etcd", "kube-apiserver", "kube-controller-manager"});
  });
  programs.emplace("kubectl", toolbox.require("kubectl", Deadline{options.stop}));
  // The new directory takes the place of the user's, and must not hide what that held.
  const auto kustomize = toolbox.find("kustomize", Deadline{options.stop});
  if (kustomize && kustomize->origin == "KUBEBUILDER_ASSETS") programs.emplace("kustomize", *kustomize);

  auto bin = directory.path() / "bin";
  make_private_directories(bin);
  for (const auto& [name, component] : programs) {
    if (!path_exists(bin / name)) write_link(bin / name, component.path);
  }
  return bin;
}

}  // namespace slipway::cluster
