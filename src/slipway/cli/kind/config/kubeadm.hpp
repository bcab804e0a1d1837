#pragma once

#include <list>
#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"
#include "slipway/cli/kind/config/remarks.hpp"
#include "slipway/cluster/options.hpp"

namespace slipway::cli {

/// kind's patches for kubeadm's documents.
class KubeadmPatches {
 public:
  explicit KubeadmPatches(Remarks& remarks) : remarks_{remarks} {}

  /// Reads the two lists of patches in `owner`, which is the node of that index, or else the whole file.
  void add(const Setting& owner, std::optional<std::size_t> node);

  /// `options` has its version and all its nodes, and `first` is the index of the first control-plane node.
  /// `directory` is the cluster's, if that is known.
  void apply_to(cluster::Options& options, std::size_t first, const Path& directory) const;

 private:
  struct Patch {
    document::Document content;
    std::string kind;
    /// Such as "v1beta4", or empty for any.
    std::string version;
    std::optional<std::size_t> node;
  };

  void add_operations(const Setting& entry, std::optional<std::size_t> node);
  void read_embedded(const Setting& text, const std::function<void(const document::Node&)>& visit);
  bool is_in_use(const Patch& patch, const std::string& kubernetes_version) const;

  Remarks& remarks_;
  std::list<Patch> patches_;
};

}  // namespace slipway::cli
