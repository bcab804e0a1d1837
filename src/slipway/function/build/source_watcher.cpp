#include "slipway/function/build/source_watcher.hpp"

#include <sys/inotify.h>

#include <algorithm>
#include <future>

#include "slipway/base/error.hpp"
#include "slipway/function/build/build.hpp"
#include "slipway/function/build/context.hpp"

namespace slipway::function {
namespace {

using namespace std::chrono_literals;

/// Editors and formatters save in several steps.
constexpr auto quiet_time = 40ms;
constexpr auto longest_burst = 1s;

struct Snapshot {
  std::string project;
  /// The signature of what the last build read. Empty if that build is current.
  std::string unbuilt_inputs;

  bool calls_for_work(const Snapshot& before) const {
    return project != before.project || (!unbuilt_inputs.empty() && unbuilt_inputs != before.unbuilt_inputs);
  }
};

class SourceWatcher {
 public:
  explicit SourceWatcher(const Path& directory) : directory_{directory} {}

  /// Returns once the project differs from how it was at the last return, or at first.
  void await_change(const std::stop_token& stop) {
    for (const auto before = state_; !state_.calls_for_work(before); state_ = look()) {
      wait_readable(events_.get(), Deadline{stop});
      const Deadline burst{longest_burst, stop};
      while (!burst.expired() && wait_readable(events_.get(), burst.at_most(quiet_time))) {
        std::string dropped;
        read_some(events_.get(), dropped);
      }
    }
  }

 private:
  /// False if there are too many watches.
  bool watch(const Path& directory) const {
    constexpr auto changes = IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE;
    return inotify_add_watch(events_.get(), directory.c_str(), changes) >= 0 || errno != ENOSPC;
  }

  /// An editor may replace a file, so its directory is watched.
  bool watch(const Inputs& inputs) const {
    std::set<Path> directories;
    for (const auto& input : inputs.all()) {
      for (const auto& file : input.files()) {
        std::error_code absent;
        const auto real = canonical(file, absent);
        if (!absent) directories.insert(is_directory(real, absent) ? real : real.parent_path());
      }
    }
    return std::ranges::all_of(directories, [this](const Path& each) { return watch(each); });
  }

  /// Also starts to watch directories that are new.
  Snapshot look() const {
    bool all_watched = watch(directory_);
    Snapshot state;
    try {
      const Project project{directory_};
      const auto sources = scan_sources(project);
      for (const auto& entry : sources.entries()) {
        if (entry.type == Sources::Entry::Type::directory) all_watched &= watch(directory_ / entry.path);
      }
      // The second scan finds what was written to a new directory before it was watched.
      state.project = scan_sources(project).fingerprint() + read_file(project.file());

      all_watched &= watch(project.work_directory());  // a build records there what it read
      const auto inputs = last_inputs(project);
      all_watched &= watch(inputs);
      if (!inputs.are_current()) state.unbuilt_inputs = inputs.signature();
    } catch (const Error& error) {
      state.project = error.message();  // the work will run into it too, and report it
    }
    if (all_watched) return state;
    throw Error{"there are too many directories to watch in " + directory_.string(),
                "list large ones in .funcignore, or raise fs.inotify.max_user_watches"};
  }

  const Path& directory_;
  Fd events_ = Fd::checked(inotify_init1(IN_CLOEXEC), "cannot watch files");
  Snapshot state_ = look();
};

struct StopAtExit {
  std::stop_source source;
  ~StopAtExit() { source.request_stop(); }
};

}  // namespace

void on_each_change(const Path& directory, const std::stop_token& stop,
                    const std::function<void(const std::stop_token&)>& work) {
  SourceWatcher watcher{directory};
  while (true) {
    std::stop_source round;
    const std::stop_callback pass_on{stop, [&] { round.request_stop(); }};
    auto change = std::async(std::launch::async, [&] {
      const StopAtExit ends_the_work{round};
      watcher.await_change(round.get_token());
    });
    const StopAtExit ends_the_watching{round};
    try {
      work(round.get_token());
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the watcher knows why
    }
    change.get();
  }
}

}  // namespace slipway::function
