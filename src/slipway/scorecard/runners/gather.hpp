#pragma once

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/scorecard/configuration.hpp"

namespace slipway::scorecard {

/// Copies what a test has stored from its pod into `output`/SUITE/TEST, by the test's labels. Neither the
/// labels nor the pod's archive can lead outside. Throws `Error`.
void gather_output(const kube::Pod& pod, const Test& test, const Path& output, const Progress& progress,
                   const Deadline& deadline);

}  // namespace slipway::scorecard
