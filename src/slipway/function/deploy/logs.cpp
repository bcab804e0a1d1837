#include "slipway/function/deploy/logs.hpp"

#include <fmt/core.h>

#include <future>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/last_words.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/pod_state.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/kube/watch.hpp"

namespace slipway::function {
namespace {

using kube::WatchEvent;

class LogReader {
 public:
  LogReader(std::shared_ptr<kube::Client> client, const LogOptions& options, const LineSink& sink)
      : client_{std::move(client)}, options_{options}, sink_{sink} {}

  void run(const FunctionRef& ref) {
    const auto pods = pod_collection(ref);
    try {
      kube::watch(*client_, pods, Deadline{ended_.get_token()}, [this](const WatchEvent& event) {
        for (const auto& pod : event.objects) {
          event.type == WatchEvent::Type::deleted ? forget(pod) : begin(pod);
        }
        return options_.follow && !options_.previous;
      });
    } catch (...) {
      ended_.request_stop();
      rethrow_failure_of_sink();
      throw;
    }
    for (auto& [uid, log] : logs_) log.reading.get();
    if (options_.previous && logs_.empty())
      throw Error{fmt::format("no pod of {} has been restarted", ref.name)};
  }

 private:
  struct PodLog {
    std::string name;
    std::string namespace_name;
    std::string container_id;
    /// Of the last line, which the kubelet writes so that it sorts as text.
    std::string last_time;
    std::future<void> reading;
  };

  /// The kubelet gives a container's current run and the one before, whichever those are by now. So both are
  /// asked for at each change, and the lines' times tell what is new.
  void begin(const Json& pod) {
    const auto& status = function_container_status(pod);
    const auto id = text_at(status, {"containerID"});
    const bool has_ended_before = find_at(status, {"lastState", "terminated"}) != nullptr;
    if (id.empty() || (options_.previous && !has_ended_before)) return;
    const auto [entry, is_new] =
        logs_.try_emplace(kube::uid_of(pod), PodLog{kube::name_of(pod), kube::namespace_of(pod)});
    auto& log = entry->second;
    if (std::exchange(log.container_id, id) == id) return;
    const auto tail = is_new ? options_.tail : std::nullopt;
    if (is_new && has_ended_before && !options_.previous) {
      options_.progress.notice(with_hint(log.name + " has been restarted", Cause::pod_restarted));
    }
    log.reading = std::async(std::launch::async, [=, this, &log, earlier = std::move(log.reading)] {
      if (earlier.valid()) earlier.wait();
      if (options_.previous)
        return read(log, last_end_is_previous({client_, log.name, log.namespace_name}, status), tail);
      if (has_ended_before && !tail) read(log, true, {});
      read(log, false, tail);
    });
  }

  void forget(const Json& pod) {
    std::erase_if(logs_, [&](const auto& each) {
      return each.first == kube::uid_of(pod) && !ended_.stop_requested() &&
             each.second.reading.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    });
  }

  /// The window keeps its beginning while time passes.
  std::optional<std::chrono::seconds> since() const {
    if (!options_.since && options_.tail != 0) return std::nullopt;
    return options_.since.value_or(std::chrono::seconds{0}) +
           std::chrono::ceil<std::chrono::seconds>(Clock::now() - began_);
  }

  void read(PodLog& log, bool previous, std::optional<int> tail) {
    const auto take_line = [&, seen = log.last_time](std::string_view line) {
      const auto [time, text, is_stamped] = cut(line, " ");
      // The kubelet's own words, on a log that it has removed, have no time.
      if (!is_stamped || !parse_integer(time.substr(0, 4)) || time <= seen) return;
      log.last_time = std::max(log.last_time, std::string{time});
      emit(log.name, text);
    };
    std::string pending;
    const auto take = [&](std::string_view bytes) {
      pending += bytes;
      std::size_t start = 0;
      for (std::size_t end = 0; (end = pending.find('\n', start)) != std::string::npos; start = end + 1) {
        take_line(std::string_view{pending}.substr(start, end - start));
      }
      pending.erase(0, start);
    };
    const bool follows = options_.follow && !options_.previous;
    try {
      kube::Pod{client_, log.name, log.namespace_name}.stream_logs(take, {.container = container_name,
                                                                          .follow = follows && !previous,
                                                                          .previous = previous,
                                                                          .timestamps = true,
                                                                          .tail_lines = tail,
                                                                          .since = since(),
                                                                          .stop = ended_.get_token()});
    } catch (const Error& error) {
      if ((!follows && previous == options_.previous) || ended_.stop_requested()) throw;
      options_.progress.warning(error.message());
    }
    take_line(pending);
  }

  /// A sink that fails, as on a closed pipe, ends all streams.
  void emit(const std::string& pod, std::string_view line) {
    const std::scoped_lock lock{mutex_};
    try {
      sink_(pod, line);
    } catch (...) {
      sink_failure_ = std::current_exception();
      ended_.request_stop();
      throw;
    }
  }

  void rethrow_failure_of_sink() {
    const std::scoped_lock lock{mutex_};
    if (sink_failure_) std::rethrow_exception(sink_failure_);
  }

  std::shared_ptr<kube::Client> client_;
  const LogOptions& options_;
  const LineSink& sink_;
  std::stop_source ended_;
  const std::stop_callback<std::function<void()>> pass_on_{options_.stop, [this] { ended_.request_stop(); }};
  std::mutex mutex_;
  std::exception_ptr sink_failure_;
  const Clock::time_point began_ = Clock::now();
  /// By the pod's UID.
  std::map<std::string, PodLog> logs_;
};

}  // namespace

void stream_logs(const std::shared_ptr<kube::Client>& client, const FunctionRef& ref,
                 const LogOptions& options, const LineSink& sink) {
  LogReader{client, options, sink}.run(ref);
}

}  // namespace slipway::function
