#include "slipway/function/deploy/logs.hpp"

#include <fmt/core.h>

#include <future>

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
    const kube::Collection pods{kube::builtin::pods(), ref.namespace_name,
                                fmt::format("{}={}", name_label, ref.name)};
    try {
      kube::watch(*client_, pods, Deadline{ended_.get_token()}, [this](const WatchEvent& event) {
        for (const auto& pod : event.objects) {
          event.type == WatchEvent::Type::deleted ? forget(pod) : begin(pod);
        }
        return options_.follow;
      });
    } catch (...) {
      ended_.request_stop();
      rethrow_failure_of_sink();
      throw;
    }
    for (auto& [container, stream] : streams_) stream.get();
  }

 private:
  /// Each run of each pod's container is read once.
  void begin(const Json& pod) {
    const auto& status = function_container_status(pod);
    const auto container = text_at(status, {"containerID"});
    if (container.empty()) return;
    auto& stream = streams_[{kube::uid_of(pod), container}];
    if (!stream.valid()) {
      stream = std::async(std::launch::async, [this, name = kube::name_of(pod),
                                               space = kube::namespace_of(pod)] { read(name, space); });
    }
  }

  void forget(const Json& pod) {
    std::erase_if(streams_, [&](const auto& each) {
      return each.first.first == kube::uid_of(pod) && !ended_.stop_requested() &&
             each.second.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    });
  }

  void read(const std::string& pod, const std::string& namespace_name) {
    std::string pending;
    const auto take = [&](std::string_view bytes) {
      pending += bytes;
      std::size_t start = 0;
      for (std::size_t end = 0; (end = pending.find('\n', start)) != std::string::npos; start = end + 1) {
        emit(pod, std::string_view{pending}.substr(start, end - start));
      }
      pending.erase(0, start);
    };
    try {
      kube::Pod{client_, pod, namespace_name}.stream_logs(take, {.container = container_name,
                                                                 .follow = options_.follow,
                                                                 .since = options_.since,
                                                                 .stop = ended_.get_token()});
    } catch (const Error& error) {
      if (!options_.follow || ended_.stop_requested()) throw;
      options_.progress.warning(error.message());
    }
    if (!pending.empty()) emit(pod, pending);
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
  /// By the pod's UID and the container's ID.
  std::map<std::pair<std::string, std::string>, std::future<void>> streams_;
};

}  // namespace

void stream_logs(const std::shared_ptr<kube::Client>& client, const FunctionRef& ref,
                 const LogOptions& options, const LineSink& sink) {
  LogReader{client, options, sink}.run(ref);
}

}  // namespace slipway::function
