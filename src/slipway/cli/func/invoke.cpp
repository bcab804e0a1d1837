#include "slipway/function/invoke/invoke.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/func/command.hpp"
#include "slipway/function/deploy/route.hpp"
#include "slipway/function/invoke/local_run.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::cli {
namespace {

class InvokeCommand : public FuncCommand {
  void declare_flags() override {
    const auto take_method = [this](const std::string& text) {
      message_.method = parse_choice(text, {"post", "get"}) == "get" ? "GET" : "POST";
    };
    const auto take_extension = [this](const std::string& text) {
      const auto [name, value] = parse_assignment(text);
      message_.extensions[name] = value;
    };
    flags().option("-t,--target", "local|remote|URL", target_,
                   "By default a local run if there is one, else the cluster");
    flags().choice("-f,--format", {"http", "cloudevent", "cloudevents"}, format_,
                   "By default as func.yaml says");
    flags().option("--request-type", "POST|GET", take_method, "The method (default POST)");
    flags().option("--data", "TEXT", message_.data, "What to send (default " + message_.data + ")");
    flags().option("--file", "FILE|-", file_, "Send this file's bytes instead");
    flags().option("--content-type", "TYPE", message_.content_type, "Of the data (default application/json)");
    flags().option("--id", "TEXT", message_.id, "The event's ID (default: a new UUID)");
    flags().option("--source", "TEXT", message_.source, "The event's source (default /boson/fn)");
    flags().option("--type", "TEXT", message_.type, "The event's type (default boson.fn)");
    flags().option("-e,--extension", "KEY=VALUE", take_extension,
                   "Another attribute of the event; repeatable");
    flags().flag("-i,--insecure", message_.insecure, "Accept any certificate");
    add_timeout_flag(flags().command(), timeout_, "the answer");
    add_path_flag();
    add_namespace_flag("Where the function is");
  }

  void carry_out() override {
    if (!file_.empty() && flags().was_given("--data")) {
      throw UsageError{"--data and --file do not go together"};
    }
    const auto project = open_project();
    const auto& function = project.function();
    message_.is_event = format_.empty() ? function.takes_events() : format_ != "http";
    if (!function.invoke.empty() && message_.is_event != function.takes_events()) {
      progress().warning(
          fmt::format("sending {}, though func.yaml says invoke: {}", format_, function.invoke));
    }
    if (!message_.is_event && !message_.extensions.empty()) {
      throw UsageError{"only an event has extensions", "add --format cloudevent"};
    }
    if (!file_.empty()) {
      message_.data = read_file(file_ == "-" ? "/dev/stdin" : file_, 256 * mebibyte, Deadline{stop()});
    }

    const auto reply = send(project, Deadline{timeout_, stop()});
    if (reply.status >= 300) {
      if (const auto location = reply.header("location"); !location.empty()) {
        throw Error{
            fmt::format("the function answered with status {}, and leads on to {}", reply.status, location),
            "to go there, name it with --target"};
      }
      throw Error{fmt::format("the function answered with status {}{}{}", reply.status,
                              trim(reply.body).empty() ? "" : ":\n", quote_last_lines(reply.body, 50))};
    }
    if (verbose) {
      for (const auto& [name, value] : reply.headers) console().tell(fmt::format("{}: {}", name, value));
    }
    const auto text =
        (message_.is_event ? function::describe_event(reply) : std::nullopt).value_or(reply.body);
    if (isatty(STDOUT_FILENO) == 0) return console().print_verbatim(text);
    console().print(text.empty() || text.ends_with('\n') ? text : text + "\n");
  }

  net::Response send(const function::Project& project, const Deadline& deadline) {
    const auto send_to = [&](const std::string& url) {
      progress().status("invoking " + net::redact_url(url));
      return function::invoke(url, message_, [this] { return client().cluster; }, deadline);
    };
    if (net::is_http_url(target_)) return send_to(target_);
    const auto where = to_lower(target_);
    if (!is_one_of(where, {"", "local", "remote"})) {
      throw UsageError{fmt::format("--target: \"{}\" is none of local, remote and a URL", target_)};
    }
    if (where == "local" || (where.empty() && !target.is_chosen())) {
      if (const auto url = function::find_local_run(project, deadline)) return send_to(*url);
      if (where == "local") {
        throw Error{"the function is not running on this machine", "start it with: slipway func run"};
      }
    }

    const auto ref = find_function({});
    const auto url = client().describe(ref, deadline).url;
    if (url.empty()) throw Error{ref.name + " has no address yet", "see: slipway func describe"};
    try {
      return send_to(url);
    } catch (const net::TransportError& error) {
      // Knative's routes often have a domain that no DNS knows. The request has not been sent.
      if (error.kind() != net::TransportError::Kind::unreachable || function::is_in_cluster(url)) throw;
      progress().notice(fmt::format("going through the cluster, since {} cannot be reached", url));
      return send_to(fmt::format("http://{}.{}.svc.cluster.local", ref.name, ref.namespace_name));
    }
  }

  function::Message message_;
  std::string target_;
  std::string format_;
  std::string file_;
  Duration timeout_ = std::chrono::minutes{1};
};

}  // namespace

void add_func_invoke_command(Subcommand func) {
  declare<InvokeCommand>(func.add("invoke", "Send the function a request or an event, and print its answer"));
}

}  // namespace slipway::cli
