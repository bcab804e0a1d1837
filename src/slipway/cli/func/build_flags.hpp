#pragma once

#include "slipway/cli/func/command.hpp"
#include "slipway/function/deploy/publish.hpp"

namespace slipway::cli {

/// A command that takes the flags of `func build`.
class BuildingCommand : public FuncCommand {
 protected:
  /// Those that end up in func.yaml.
  void add_build_flags();
  /// Those for making and pushing an image.
  void add_image_flags();
  void add_build_mode_flag();
  void add_env_flag();
  /// For a flag of func's whose feature Slipway does not have.
  void add_refused_flag(const std::string& names, const std::string& feature, const std::string& hint);

  /// The flags, with the user's defaults. Throws `UsageError`.
  function::PublishOptions publish_options() const;

  function::PublishOptions publishing;
  std::optional<bool> push;

 private:
  oci::Credentials credentials_{.source = "the command line"};
  std::string auth_file_;
  std::string image_;
  std::string registry_;
};

}  // namespace slipway::cli
