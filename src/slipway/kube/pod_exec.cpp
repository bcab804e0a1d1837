#include <fmt/core.h>

#include <thread>

#include "slipway/base/text.hpp"
#include "slipway/kube/channels.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/net/url.hpp"

namespace slipway::kube {
namespace {

enum Stream : unsigned char { input, output, errors, outcome };

/// A command may end without reading its input, so a failure here is none. The outcome tells.
void feed(Channels& channels, std::string_view bytes, const Deadline& deadline) try {
  channels.send(input, bytes, deadline);
  channels.close(input, deadline);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
}

int exit_code_in(const std::string& report) {
  if (report.empty()) {
    throw Error{"the connection closed before the command ended", "check that the pod still runs"};
  }
  if (text_at(parse_json_or_null(report), {"status"}) == "Success") return 0;
  const auto status = Status::from_reply(500, report);
  for (const auto& cause : status.causes) {
    const auto code = parse_integer(cause.message);
    if (cause.reason == "ExitCode" && code) return static_cast<int>(*code);
  }
  throw ApiError{status};
}

}  // namespace

ExecResult Pod::exec(const std::vector<std::string>& command, const ExecOptions& options) const try {
  if (command.empty()) throw Error{"no command was given"};
  const bool has_input = !options.input.empty();
  Call call{.path = path_to("exec") + "?stdout=true&stderr=true",
            .query = {{"container", options.container}, {"stdin", has_input ? "true" : ""}}};
  // Not in `query`, which would leave out an empty argument.
  for (const auto& word : command) call.path += "&command=" + net::percent_encode(word);

  const Deadline deadline{options.timeout, options.stop};
  Channels channels{*client_, call, deadline};
  if (has_input && !channels.can_close()) {
    throw Error{"this server cannot be told where a command's input ends", "use Kubernetes 1.30 or later"};
  }
  const std::jthread feeder{[&](const std::stop_token& stop) {
    if (has_input) feed(channels, options.input, deadline.with_stop(stop));
  }};

  ExecResult result;
  std::string report;
  const auto deliver = [](const std::string& bytes, const OutputSink& sink, std::string& kept) {
    sink ? sink(bytes) : void(kept += bytes);
  };
  try {
    while (const auto message = channels.receive(deadline)) {
      if (message->channel == output) deliver(message->bytes, options.on_output, result.output);
      if (message->channel == errors) deliver(message->bytes, options.on_errors, result.errors);
      if (message->channel == outcome) report += message->bytes;
    }
  } catch (const net::TransportError&) {
    if (report.empty()) throw;  // a server that has said all may hang up rudely
  }
  result.exit_code = exit_code_in(report);
  return result;
} catch (Error& error) {
  error.add_context("cannot run a command in " + describe());
  throw;
}

}  // namespace slipway::kube
