#pragma once

#include <optional>
#include <string>

#include "slipway/document/json.hpp"
#include "slipway/scorecard/runners.hpp"

// The pod of one test: what is asked for, and what its status means. Nothing here does I/O.
namespace slipway::scorecard {

constexpr auto test_container = "scorecard-test";
constexpr auto gather_container = "scorecard-gather";

// Paths and names that existing test images rely on.
constexpr auto archive_name = "bundle.tar.gz";
constexpr auto archive_mount = "/scorecard";
constexpr auto bundle_mount = "/bundle";

/// What the pods of one run share.
struct PodSetting {
  std::string config_map;
  PodOptions options;
  /// Slipway's own image, if the cluster has it. It runs the built-in tests, and unpacks the bundle for them
  /// itself, which spares the second that an init container costs.
  std::string own_image;
};

/// It has no name yet.
Json make_test_pod(const Test& test, const PodSetting& setting);

struct PodState {
  /// The test's container has ended, and its files can be gathered.
  bool ended = false;
  /// Why it never will.
  std::optional<Error> failure;
  /// What it is doing, or how it ended.
  std::string description;

  static PodState of(const Json& pod);
};

}  // namespace slipway::scorecard
