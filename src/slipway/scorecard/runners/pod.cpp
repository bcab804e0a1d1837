#include <fmt/core.h>

#include <random>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/conflict.hpp"
#include "slipway/kube/events.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/kube/watch.hpp"
#include "slipway/oci/registry/push.hpp"
#include "slipway/scorecard/bundle/files.hpp"
#include "slipway/scorecard/runners/gather.hpp"
#include "slipway/scorecard/runners/helper_image.hpp"
#include "slipway/scorecard/test_pod.hpp"
#include "slipway/scorecard/unfinished.hpp"

namespace slipway::scorecard {
namespace {

using namespace std::chrono_literals;
namespace builtin = kube::builtin;

constexpr auto time_for_cleaning = 30s;
constexpr auto time_for_last_log = 3s;
constexpr std::size_t longest_log = 64 * mebibyte;

std::string random_name() {
  constexpr std::string_view letters = "bcdfghjklmnpqrstvwxz2456789";
  std::random_device source;
  std::string name = "scorecard-test-";
  for (int count = 0; count < 4; ++count) name += letters[source() % letters.size()];
  return name;
}

/// Does its work for the first caller, and gives every caller the same outcome.
class Once {
 public:
  void operator()(const std::function<void()>& work) {
    const std::scoped_lock lock{mutex_};
    try {
      if (!std::exchange(done_, true)) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  void reset() {
    const std::scoped_lock lock{mutex_};
    done_ = false;
    failure_ = nullptr;
  }

 private:
  std::mutex mutex_;
  bool done_ = false;
  std::exception_ptr failure_;
};

class PodRunner : public TestRunner {
 public:
  PodRunner(std::shared_ptr<const kube::Connectable> cluster, PodOptions options)
      : cluster_{std::move(cluster)}, setting_{.options = std::move(options)} {}

  std::vector<Result> run(const Test& test, const Bundle& bundle, const Deadline& deadline) override {
    prepared_([&] { prepare(bundle, deadline); });
    deadline.throw_if_cancelled();
    std::string name;
    create(builtin::pods(), make_test_pod(test, setting_), name);
    if (options_.keep) options_.progress.notice(fmt::format("{} is pod/{}", test.title(), name));

    const auto state = await_end(name, deadline);
    const kube::Pod pod{client_, name, options_.namespace_name};
    auto results = read_results(pod, state, deadline);
    try {
      if (!test.storage_path.empty()) {
        gather_output(pod, test, options_.output_directory, options_.progress, deadline);
      }
    } catch (const Error& error) {
      results.push_back(Result::from_error(error));
    }
    return results;
  }

  void clean_up() override {
    prepared_.reset();
    const auto name = std::exchange(setting_.config_map, {});
    if (name.empty()) return;
    const auto by_hand =
        fmt::format("kubectl delete pods -n {0} -l testrun={1}; kubectl delete configmap -n {0} {1}",
                    options_.namespace_name, name);
    if (options_.keep) return options_.progress.notice("remove the pods and the ConfigMap with: " + by_hand);

    const Deadline deadline{time_for_cleaning};
    std::string problems;
    for (const kube::Call& call :
         {kube::Call{.method = "DELETE",
                     .path = builtin::pods().path(options_.namespace_name),
                     .query = {{"labelSelector", "testrun=" + name}, {"gracePeriodSeconds", "0"}}},
          kube::Call{.method = "DELETE",
                     .path = builtin::config_maps().path(options_.namespace_name, name)}}) {
      try {
        if (const auto response = client_->send(call, deadline); response.status != 404) {
          kube::body_of(response);
        }
      } catch (const Error& error) {
        problems += error.message() + "; ";
      }
    }
    if (!problems.empty()) throw Error{fmt::format("cannot clean up: {}do it with: {}", problems, by_hand)};
  }

 private:
  void prepare(const Bundle& bundle, const Deadline& deadline) {
    const auto archive = pack_for_config_map(bundle.directory(), deadline);
    client_ = std::make_shared<kube::Client>(cluster_->connection(), options_.progress);
    if (options_.namespace_name.empty()) options_.namespace_name = client_->connection().default_namespace;

    if (const auto registry = kube::find_local_registry(*client_, deadline);
        registry && registry->is_slipways) {
      // By digest, so that no node's copy of an older release is taken for it.
      const auto image = make_helper_image(options_.program, oci::Packing::plain, deadline);
      const auto name = oci::Reference::parse(registry->host + "/slipway/scorecard-test").at(image.digest());
      oci::push(image, name, options_.progress, deadline);
      setting_.own_image = name.to_string();
    }
    create(builtin::config_maps(),
           JsonObject{{"metadata", JsonObject{{"labels", JsonObject{{"app", "scorecard-test"}}}}},
                      {"binaryData", JsonObject{{archive_name, to_base64(archive)}}}},
           setting_.config_map);
  }

  /// `name` is set unless the server has refused, since a request that got no answer may have made the
  /// object. The run's deadline does not cut it short, or the object could appear after the clean-up.
  void create(const kube::Resource& resource, Json object, std::string& name) const try {
    kube::retry_on_conflict([&] {
      name = random_name();
      set_at(object, {"metadata", "name"}, Json(name));
      client_->request(
          {.method = "POST", .path = resource.path(options_.namespace_name), .body = to_json(object)},
          Deadline{15s});
    });
  } catch (const kube::ApiError& refusal) {
    name.clear();
    const auto& message = refusal.status().message;
    throw Error{fmt::format("cannot create a {} in {}: {}", resource.kind, options_.namespace_name, message),
                contains(message, "PodSecurity") ? hint_for(Cause::pod_security) : ""};
  }

  PodState await_end(const std::string& name, const Deadline& deadline) const {
    PodState state{.description = fmt::format("pod/{} is pending", name)};
    Json pod;
    try {
      kube::watch(*client_,
                  {.resource = builtin::pods(), .namespace_name = options_.namespace_name, .name = name},
                  deadline, [&](const kube::WatchEvent& event) {
                    if (event.objects.empty() || event.type == kube::WatchEvent::Type::deleted) {
                      throw Error{fmt::format("pod/{} was deleted", name)};
                    }
                    pod = event.objects.front();
                    state = PodState::of(pod);
                    return !state.ended && !state.failure;
                  });
    } catch (const TimedOut&) {
      // Only an Event tells of a sandbox or a volume that cannot be set up.
      const auto warning =
          text_at(pod, {"status", "phase"}) == "Pending"
              ? kube::last_warning_about(*client_, pod, Deadline{time_for_last_log, deadline.stop()})
              : "";
      if (!warning.empty()) state.description += "; last warning: " + warning;
      throw Unfinished{state.description, log_so_far(name, deadline.stop())};
    }
    if (state.failure) throw Error{*state.failure};
    return state;
  }

  std::string log_so_far(const std::string& name, const std::stop_token& stop) const try {
    return read_log(kube::Pod{client_, name, options_.namespace_name}, Deadline{time_for_last_log, stop});
  } catch (const Error&) {
    return {};  // the container may not have started
  }

  static std::string read_log(const kube::Pod& pod, const Deadline& deadline) {
    std::string log;
    const auto keep = [&](std::string_view bytes) {
      log += bytes;
      if (log.size() > longest_log) throw Error{"it is larger than the limit of " + format_size(longest_log)};
    };
    pod.stream_logs(
        keep,
        {.container = test_container, .timeout = deadline.time() - Clock::now(), .stop = deadline.stop()});
    return log;
  }

  /// The runtime may still be writing a long log when the container counts as ended.
  static std::vector<Result> read_results(const kube::Pod& pod, const PodState& state,
                                          const Deadline& deadline) {
    for (auto log = read_log(pod, deadline);;) {
      try {
        return parse_status(log);
      } catch (const Error& error) {
        const auto again = deadline.pause_for(250ms) ? read_log(pod, deadline) : log;
        if (again == log) {
          return {Result::from_error(
              Error{
                  fmt::format("the log is not a result: {}; {}", error.message(), state.description),
                  R"(a test prints {"results": [{"name": "NAME", "state": "pass"}]} and nothing else, on either stream)"},
              log)};
        }
        log = again;
      }
    }
  }

  std::shared_ptr<const kube::Connectable> cluster_;
  PodSetting setting_;
  PodOptions& options_ = setting_.options;
  Once prepared_;
  std::shared_ptr<kube::Client> client_;
};

}  // namespace

std::shared_ptr<TestRunner> make_pod_runner(std::shared_ptr<const kube::Connectable> cluster,
                                            PodOptions options) {
  return std::make_shared<PodRunner>(std::move(cluster), std::move(options));
}

}  // namespace slipway::scorecard
