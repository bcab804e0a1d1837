#pragma once

#include <optional>
#include <string_view>

#include "slipway/components/store.hpp"

namespace slipway::components {

/// Decides which copy of each program to run, so that all suit one Kubernetes release.
///
/// A program comes from its `TEST_ASSET_*` variable, else `KUBEBUILDER_ASSETS`, else the store, else for a
/// node's programs `PATH`. A chosen `kubernetes` version beats the variables. Every call throws `Error`.
class Toolbox {
 public:
  explicit Toolbox(std::optional<Version> kubernetes = {}, const Progress& progress = {},
                   StoreSettings settings = StoreSettings::from_environment());

  /// Installs nothing.
  std::optional<Component> find(std::string_view name, const Deadline& deadline) const;

  /// Installs the program if it is not found.
  Component require(std::string_view name, const Deadline& deadline) const;

  /// For a cluster that is to keep its data. If the store's copy of the program is not sound, installs one
  /// that is, or warns that none can be had.
  void prefer_sound(std::string_view name, const Deadline& deadline) const;

  /// A stored cluster's program: `recorded` if it is still there, else the same release from the store. A
  /// distribution moves on, so for the programs that it provides any release that fits will do. One that
  /// stores data stays within its minor version, and there moves on to a sound release.
  Component recover(const Component& recorded, const Deadline& deadline) const;

  const Store& store() const { return store_; }

 private:
  std::optional<Component> from_variables(const Program& program, const Deadline& deadline) const;
  std::optional<Component> from_path(const Program& program, const Deadline& deadline) const;
  Version kubernetes_release(const Deadline& deadline) const;
  std::vector<std::optional<Version>> acceptable_versions(const Program& program,
                                                          const Deadline& deadline) const;

  std::optional<Version> kubernetes_;
  Progress progress_;
  Store store_;
};

}  // namespace slipway::components
