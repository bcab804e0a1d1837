#include "slipway/testkit/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/build_info.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/cluster/state/directory.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/testkit/addons/manager.hpp"

namespace slipway::testkit {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t at_once = 16;

/// Any text as one part of a path.
std::string file_name(std::string_view text) {
  auto name = net::percent_encode(text).substr(0, 240);
  return name.empty() || name.starts_with('.') ? "_" + name : name;
}

std::string line_for(const Json& event) {
  std::string time;
  for (const auto* field : {"lastTimestamp", "eventTime"}) {
    if (time.empty()) time = text_at(event, {field});
  }
  const auto& about = value_at(event, {"involvedObject"});
  return printable(fmt::format("{} {} {} {}/{} in {}: {}", time, text_at(event, {"type"}),
                               text_at(event, {"reason"}), text_at(about, {"kind"}), text_at(about, {"name"}),
                               kube::namespace_of(event), text_at(event, {"message"})));
}

class Collector {
 public:
  Collector(kube::Client& client, Path directory, const DiagnosticsOptions& options)
      : client_{client}, directory_{std::move(directory)}, options_{options} {}

  void run() {
    std::string server = "does not answer";
    attempt("the server's version", [&] {
      server = text_at(client_.request({.path = "/version"}, deadline_.at_most(10s)), {"gitVersion"});
      attempt("discovery", [&] { add_objects(); });
      attempt("addons", [&] { add_addons(); });
    });
    add_server_logs();
    save("summary.txt", fmt::format("occasion: {}\ntime: {}\nslipway: {}\nserver: {} ({})\nnamespace: {}\n",
                                    options_.occasion, format_timestamp(std::chrono::system_clock::now()),
                                    version(), net::redact_url(client_.connection().server), server,
                                    options_.namespace_name.empty() ? "all" : options_.namespace_name));
    if (!errors_.empty()) save("errors.txt", errors_);
  }

 private:
  void save(const Path& name, std::string_view content) const {
    make_private_directories((directory_ / name).parent_path());
    write_file(directory_ / name, content);
  }

  void attempt(const std::string& what, const std::function<void()>& work) try {
    work();
  } catch (const Error& error) {
    const std::scoped_lock lock{mutex_};
    errors_ += fmt::format("{}: {}\n", what, error.message());
  }

  void add_objects() {
    const auto discovery = kube::Discovery::fetch(client_, deadline_);
    for (const auto& [api_version, reason] : discovery.unavailable()) {
      errors_ += fmt::format("{}: {}\n", api_version, reason);
    }
    parallel_for_each(discovery.resources(), at_once, [&](const kube::Resource& resource) {
      if (discovery.find_preferred(resource.group, resource.kind) != &resource || !resource.allows("list") ||
          resource.group == "events.k8s.io" || resource.kind == "ComponentStatus") {
        return;
      }
      attempt(resource.plural, [&] { add_collection(resource); });
    });
    parallel_for_each(pods_, at_once, [&](const Json& pod) { add_logs(pod); });
    std::ranges::sort(events_);
    save("events.txt", join(events_, "\n") + (events_.empty() ? "" : "\n"));
  }

  void add_collection(const kube::Resource& resource) {
    std::string yaml;
    const auto take = [&](Json& object) {
      set_at(object, {"apiVersion"}, Json(resource.api_version()));
      set_at(object, {"kind"}, Json(resource.kind));
      if (resource.group.empty() && resource.kind == "Pod") pods_.push_back(object);
      if (resource.group.empty() && resource.kind == "Event") events_.push_back(line_for(object));
      yaml += "---\n" + show_object(std::move(object));
      return false;
    };
    client_.list({.resource = resource,
                  .namespace_name = resource.namespaced ? options_.namespace_name : "",
                  .quiet = true},
                 deadline_, {.keep = take});
    if (yaml.empty()) return;
    save(Path{"objects"} /
             (file_name(resource.plural + (resource.group.empty() ? "" : "." + resource.group)) + ".yaml"),
         yaml);
  }

  void add_logs(const Json& pod) {
    const auto add = [&](const std::string& container, bool previous) {
      const auto file = Path{"pods"} / file_name(kube::namespace_of(pod)) / file_name(kube::name_of(pod)) /
                        (file_name(container) + (previous ? ".previous.log" : ".log"));
      attempt(file, [&] {
        const auto response = client_.send(
            {.path = kube::builtin::pods().path(kube::namespace_of(pod), kube::name_of(pod)) + "/log",
             .query = {{"container", container},
                       {"previous", previous ? "true" : ""},
                       {"tailLines", "20000"}},
             .accept = "*/*"},
            deadline_);
        if (!response.ok()) kube::body_of(response);
        save(file, response.body);
      });
    };
    for (const auto* field : {"initContainerStatuses", "containerStatuses"}) {
      for (const auto& status : items_at(pod, {"status", field})) {
        if (find_at(status, {"state", "waiting"}) == nullptr) add(text_at(status, {"name"}), false);
        if (find_at(status, {"lastState", "terminated"}) != nullptr) add(text_at(status, {"name"}), true);
      }
    }
  }

  void add_addons() {
    const AddonContext context{client_, {}, deadline_};
    for (const auto& addon : options_.addons) {
      attempt("addon " + addon->name(), [&] {
        for (const auto& [name, content] : addon->diagnostics(context)) {
          save(Path{"addons"} / file_name(addon->name()) / file_name(name), content);
        }
      });
    }
    for (const auto& addon : list_addons(options_.addons, context)) {
      save(Path{"addons"} / file_name(addon.name) / "readiness.txt",
           (addon.readiness ? "ready" : join(addon.readiness.pending, "\n")) + "\n");
    }
  }

  void add_server_logs() {
    const auto home = cluster::Directory::find(client_.connection().ca_pem);
    for (const auto& file : home ? list_directory(home->path()) : std::vector<Path>{}) {
      if (file.extension() == ".log") {
        attempt(file, [&] { save("servers" / file.filename(), read_file(file)); });
      }
    }
  }

  kube::Client& client_;
  Path directory_;
  const DiagnosticsOptions& options_;
  Deadline deadline_ = options_.patience.deadline();
  // Each is filled by one thread.
  std::vector<Json> pods_;
  std::vector<std::string> events_;
  std::mutex mutex_;
  std::string errors_;
};

}  // namespace

Path diagnostics_directory(const Path& fallback) {
  return env("SLIPWAY_DIAGNOSTICS_DIR").value_or(fallback);
}

Path write_diagnostics(kube::Client& client, const Path& parent, const DiagnosticsOptions& options) {
  make_private_directories(parent);
  const TempDir draft{parent};
  Collector{client, draft.path(), options}.run();
  auto stamp = format_timestamp(std::chrono::system_clock::now());
  std::erase(stamp, ':');
  auto directory = parent / fmt::format("slipway-{}-{}", stamp, random_hex(4));
  rename_path(draft.path(), directory);
  return directory;
}

}  // namespace slipway::testkit
