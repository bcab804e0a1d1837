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

  /// Installs the program if it is not found, in the least flawed release that can be had.
  Component require(std::string_view name, const Deadline& deadline) const;

  /// If the copy that `find` gives has a flaw, and no variable names it, installs a better one or warns that
  /// none can be had.
  void mend(std::string_view name, const Deadline& deadline) const;

  /// A stored cluster's program: `recorded` if it is still there, else the same release from the store. A
  /// distribution moves on, so for the programs that it provides any release that fits will do. A flawed one
  /// is replaced by a better one that can read its data.
  Component recover(const Component& recorded, const Deadline& deadline) const;

  const Store& store() const { return store_; }

 private:
  std::optional<Component> from_variables(const Program& program, const Deadline& deadline) const;
  std::optional<Component> from_host(const Program& program, const Deadline& deadline) const;
  std::optional<Component> install_better(const Program& program, const Version& present, bool has_data,
                                          const Deadline& deadline) const;
  void warn_if_flawed(const Program& program, const Version& version) const;
  Version kubernetes_release(const Deadline& deadline) const;
  std::vector<std::optional<Version>> acceptable_versions(const Program& program,
                                                          const Deadline& deadline) const;

  std::optional<Version> kubernetes_;
  Progress progress_;
  Store store_;
};

/// Reads a user's choice of Kubernetes, and for "latest" looks it up. Nothing for an empty text. Throws
/// `Error`.
std::optional<Version> choose_kubernetes(std::string_view text, const Progress& progress,
                                         const Deadline& deadline);

struct NamedCopy {
  std::string variable;
  Path path;
};

/// The copy of a program that a variable names, unchecked. Stand-ins give way to what they stand for.
std::optional<NamedCopy> named_by_variables(std::string_view name);

}  // namespace slipway::components
