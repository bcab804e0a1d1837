#include "slipway/cluster/supervised.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/own_program.hpp"
#include "slipway/cluster/diagnosis.hpp"
#include "slipway/cluster/supervisor.hpp"
#include "slipway/net/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// How much longer than the supervisor we wait, so that its own account of a timeout arrives.
constexpr auto patience = 20s;

}  // namespace

Supervised::Supervised(const Directory& directory, FileLock lock, const Spec& spec,
                       const StartOptions& options)
    : directory_{directory} {
  try {
    {
      const auto handed_over = std::move(lock);
      auto [ours, theirs] = net::make_socket_pair();
      const auto log = open_file(directory.log_of("supervisor"), O_WRONLY | O_CREAT | O_TRUNC);
      channel_.emplace(std::move(ours));
      supervisor_.emplace(
          Command{.arguments = {options.program.empty() ? find_own_program() : options.program,
                                std::string{supervise_command}, directory.path()},
                  .environment = {{"SLIPWAY_CACHE_DIR", cache_directory()}},
                  .directory = "/",
                  .descriptors = {{STDERR_FILENO, log.get()},
                                  {owner_socket_fd, theirs.get()},
                                  {directory_lock_fd, handed_over.fd()}},
                  .new_session = true,
                  .die_with_parent = false});
    }
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(options.timeout);
    channel_->send(
        "start", {{"protocol", protocol_version}, {"spec", spec.to_json()}, {"timeoutMs", timeout.count()}});
    await("ready", options.progress, Deadline{options.timeout + patience, options.stop});
  } catch (const Error& error) {
    stop();
    if (spec.node) throw with_diagnosis(error);
    throw;
  } catch (...) {
    stop();
    throw;
  }
}

void Supervised::release() {
  channel_->send("release");
  await("released", {}, Deadline{5min});
  supervisor_->release();
  supervisor_.reset();
}

std::optional<Error> Supervised::failure() {
  if (!failure_ && wait_readable(channel_->fd(), Deadline{0s})) {
    failure_ = failure_in(channel_->receive(Deadline{patience}));
  }
  return failure_;
}

void Supervised::await(std::string_view type, const Progress& progress, const Deadline& deadline) {
  while (true) {
    const auto message = channel_->receive(deadline);
    const auto received = message ? text_at(*message, {"type"}) : "failed";
    if (received == type) return;
    if (!message || received == "failed") throw failure_in(message);
    progress.report({static_cast<ProgressEvent::Kind>(integer_at(*message, {"kind"}).value_or(0)),
                     text_at(*message, {"text"})});
  }
}

Error Supervised::failure_in(const std::optional<Json>& message) {
  if (message) return Error{text_at(*message, {"message"}), text_at(*message, {"hint"})};
  const auto status = supervisor_->terminate(1s);
  const auto log = quote_log(directory_.log_of("supervisor"), 12);
  return Error{
      fmt::format("the cluster's supervisor {}{}{}", status.describe(), log.empty() ? "" : ":\n", log)};
}

void Supervised::stop() noexcept {
  try {
    if (supervisor_) {
      channel_->hang_up();
      supervisor_->wait(Deadline{patience});
      supervisor_.reset();
    }
    // The supervisor does this itself, unless it was killed or never ran.
    if (!directory_.is_committed()) directory_.discard();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next command's sweep reports it
  }
}

}  // namespace slipway::cluster
