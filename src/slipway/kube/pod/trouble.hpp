#pragma once

#include <string>

#include "slipway/document/json.hpp"

namespace slipway::kube {

/// Why a pod does not run, as far as its status tells. Nothing here does I/O.
struct PodTrouble {
  /// From the least telling to the most.
  enum class Kind {
    none,        ///< It is ready, or has ended well.
    starting,    ///< If this lasts, only an Event says why: its sandbox, say, or a volume.
    unready,     ///< It runs. An Event names the probe that fails.
    restarted,   ///< It runs, and may be ready, but has yet to outlive a run that ended early.
    scheduling,  ///< It has no node.
    crash,       ///< A container has ended badly, or the pod has failed.
    setup,       ///< A container cannot be created or started.
    image,       ///< An image cannot be had.
  };

  Kind kind = Kind::none;
  /// Kubernetes' word for it, such as "ErrImagePull", if it has one.
  std::string reason;
  /// A clause that names the pod, for `none` too.
  std::string description;
  /// Empty if it is the whole pod's.
  std::string container;

  /// The most telling trouble of the pod and its containers.
  static PodTrouble of(const Json& pod);
  /// `status` is an entry of the pod's `containerStatuses` or `initContainerStatuses`.
  static PodTrouble of_container(const Json& pod, const Json& status);

  /// The kubelet does not even try to pull the image, so waiting cannot help.
  bool is_hopeless() const;
  /// No node suits the pod. One that waits for a claim does not count, since its volume may yet come.
  bool fits_no_node() const;
};

}  // namespace slipway::kube
