#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::kube {

/// For a command that is about to write: gives a notice that names the kubeconfig's current context, unless
/// `options` choose one. A kubeconfig that cannot be read is left for `Kubeconfig` to report.
void announce_current_context(const KubeconfigOptions& options, const Progress& progress);

}  // namespace slipway::kube
