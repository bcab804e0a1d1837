#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <thread>

#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/kube/pod/channels.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::kube {
namespace {

enum ExecStream : unsigned char { input, output, errors, outcome };

using Words = std::vector<std::string>;

/// Runs "$@" as a child, so that the shell's own copies of its output and errors stay open until it ends. The
/// shell's remarks, such as "Killed", go nowhere. It then reads what input is left, because containerd
/// reports no exit while it has more to write.
constexpr auto keep_output_open = R"(exec 3>&2 2>/dev/null
(exec "$@" 2>&3 3>&-)
set -- $?
cat >/dev/null || while read -r _; do :; done
exit "$1")";

int exit_code_in_report(const std::string& report) {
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

/// Whether all of `bytes` went out. A command may end without reading them, so a failure here need not be
/// one. The last byte is held back for `patience`: buffers on the way would hide that the command has ended
/// without it.
bool feed(Channels& channels, std::string_view bytes, Duration patience, const Deadline& deadline) {
  bool sent = false;
  try {
    if (bytes.size() > 1) channels.send(input, bytes.substr(0, bytes.size() - 1), deadline);
    deadline.pause_for(patience);
    channels.send(input, bytes.substr(bytes.size() - 1), deadline);
    sent = true;
    channels.close(input, deadline);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the outcome tells
  }
  return sent;
}

ExecResult collect(Channels& channels, const ExecOptions& options, const Deadline& deadline) {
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
  result.exit_code = exit_code_in_report(report);
  return result;
}

/// Runs commands in one container.
class Executor {
 public:
  struct Run {
    ExecResult result;
    bool sent_all_input = true;
  };

  Executor(Client& client, std::string path, const ExecOptions& options)
      : client_{client},
        path_{std::move(path)},
        container_{options.container},
        deadline_{options.timeout, options.stop} {}

  Run run(const Words& command, const ExecOptions& options, Duration patience = {}) const {
    const bool has_input = !options.input.empty();
    Call call{.path = path_ + "?stdout=true&stderr=true",
              .query = {{"container", container_}, {"stdin", has_input ? "true" : ""}}};
    // Not in `query`, which would leave out an empty argument.
    for (const auto& word : command) call.path += "&command=" + net::percent_encode(word);

    Channels channels{client_, call, deadline_};
    if (has_input && !channels.can_close()) {
      throw Error{"this server cannot be told where a command's input ends", "use Kubernetes 1.30 or later"};
    }
    Run run;
    {
      const std::jthread feeder{[&](const std::stop_token& stop) {
        if (has_input)
          run.sent_all_input = feed(channels, options.input, patience, deadline_.with_stop(stop));
      }};
      run.result = collect(channels, options, deadline_);
    }
    return run;
  }

  /// The words that start a shell of the container in which `command` can run.
  std::optional<Words> find_shell(const Words& command) const {
    const auto& program = command.front();
    const auto name = Path{program}.filename().string();
    if (is_one_of(name, {"sh", "ash", "dash"})) return Words{program};
    if (name == "bash") return Words{program, "-p"};

    // dash drops variables with a dot in their name, so bash comes first. With -p it reads no BASH_ENV.
    std::vector<Words> shells{{"bash", "-p"}, {"sh"}};
    if (name.starts_with("busybox")) shells.insert(shells.begin(), {program, "sh"});
    const auto found =
        std::ranges::find_if(shells, [&](const Words& shell) { return finds(shell, program); });
    return found != shells.end() ? std::optional{*found} : std::nullopt;
  }

 private:
  bool finds(Words shell, const std::string& program) const try {
    shell.insert(shell.end(), {"-c", R"(command -v "$1")", "sh", program});
    const auto answer = run(shell, {}).result;
    return answer.exit_code == 0 && !answer.output.empty();
  } catch (const ApiError&) {
    return false;  // if more than this shell is missing, the command itself will say so
  }

  Client& client_;
  std::string path_;
  std::string container_;
  Deadline deadline_;
};

}  // namespace

ExecResult Pod::exec(const std::vector<std::string>& command, const ExecOptions& options) const try {
  if (command.empty()) throw Error{"no command was given"};
  const Executor executor{*client_, path_to("exec"), options};
  const auto start = Clock::now();
  if (auto words = options.input.empty() ? std::nullopt : executor.find_shell(command)) {
    words->insert(words->end(), {"-c", keep_output_open, "sh"});
    words->insert(words->end(), command.begin(), command.end());
    return executor.run(*words, options).result;
  }

  // The search for a shell has shown how long this node takes to start a command.
  auto run = executor.run(command, options, std::chrono::seconds{1} + (2 * (Clock::now() - start)));
  if (run.result.exit_code == 0 && !run.sent_all_input) {
    throw Error{"it ended before it had all of its input",
                "have it read to the end, and keep its standard output and error open until then"};
  }
  return std::move(run.result);
} catch (Error& error) {
  error.add_context("cannot run a command in " + describe());
  throw;
}

}  // namespace slipway::kube
