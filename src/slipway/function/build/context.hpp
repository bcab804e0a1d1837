#pragma once

#include "slipway/base/fs/file_lock.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/function/build/inputs.hpp"
#include "slipway/function/project/project.hpp"
#include "slipway/function/project/sources.hpp"

namespace slipway::function {

/// Where a runtime works on a project, and how it calls the host's tools. One process at a time has a
/// project's build context. Calls throw `Error`.
class BuildContext {
 public:
  BuildContext(const Project& project, Progress progress, Deadline deadline);

  const Function& function() const { return project_.function(); }
  const Path& project() const { return project_.directory(); }
  const Sources& sources() const { return sources_; }
  const Progress& progress() const { return progress_; }
  const Deadline& deadline() const { return deadline_; }

  /// Looks at the project and the inputs again. If either has changed, it forgets the inputs and returns
  /// true.
  bool rescan();

  /// What the build has read, beside `sources`.
  const Inputs& inputs() const { return inputs_; }
  /// A relative path is the project's. What is in the context's own directories is passed over.
  void note_input(Input input) const;
  /// Notes a file that tools look for in `directory` and in each one above it.
  void note_inputs_from(const Path& directory, std::string_view name) const;

  /// A file of the project, which becomes an input; empty if there is none.
  std::string read(const Path& name) const;
  /// A variable of `build.buildEnvs`, else of this process.
  std::optional<std::string> variable(const std::string& name) const;
  /// Text that changes with those, as far as they matter to the runtime.
  std::string settings() const;

  /// A directory that lasts from one build to the next. It is emptied, and `prepare` is called, when `key`
  /// changes or the project has moved.
  Path directory(const std::string& name, const std::string& key,
                 const std::function<void(const Path&)>& prepare = {}) const;
  /// A fresh copy, for tools that would write among the files. `more` are inputs that the project refers to
  /// by relative paths. Their copies lie where those paths lead from the project's copy.
  Path copy_of(const Sources& files, const std::string& name, const std::vector<Input>& more = {}) const;

  /// Runs a tool with `build.buildEnvs`, and returns its standard output. If it fails, the error has
  /// `failure` and the tool's own words.
  std::string run(Command command, std::string_view failure) const;

 private:
  const Project& project_;
  Progress progress_;
  Deadline deadline_;
  Path directory_ = project_.work_directory();
  FileLock lock_;
  EnvironmentChanges variables_;
  mutable Inputs inputs_;
  Sources sources_;
};

/// The directory itself first, and the root last.
std::vector<Path> directories_from(Path directory);

/// The files that count for a project's image.
Sources scan_sources(const Project& project);

/// A file of `templates/RUNTIME/glue`, written out where programs can read it.
Path glue_file(const std::string& path, const Deadline& deadline);

}  // namespace slipway::function
