#include "slipway/base/stop_trigger.hpp"

#include "slipway/base/error.hpp"
#include "slipway/base/fs/fd.hpp"

namespace slipway {

StopTrigger::StopTrigger(std::vector<int> fds, const std::stop_token& parent)
    : pass_on_{parent, [this] { source_.request_stop(); }},
      watcher_{[this, fds = std::move(fds)](std::stop_token destroyed) {
        try {
          wait_readable(fds, Deadline{std::move(destroyed)});
        } catch (const Cancelled&) {
          return;
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): with no way to watch, it is safest to stop
        }
        source_.request_stop();
      }} {}

}  // namespace slipway
