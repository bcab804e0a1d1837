#include "slipway/agent/reconcile/visit.hpp"

#include <fmt/core.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/kube/conflict.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::agent {
namespace {

constexpr auto subject_label = "slipway.dev/subject";
constexpr std::size_t longest_reason = 2000;

std::string shortened(std::string_view reason) {
  const auto text = printable(reason).substr(0, longest_reason);
  return text.substr(0, valid_utf8_prefix(text));
}

}  // namespace

Visit::Visit(const Origin& origin, Subject subject, kube::Client& home, Progress progress)
    : origin_{origin}, subject_{std::move(subject)}, home_{home}, progress_{std::move(progress)} {}

std::string Visit::object_path() const {
  return origin_.traits().collection.resource.path({}, origin_.object_name(subject_));
}

bool Visit::is_waiting(const Deadline& deadline) {
  const auto response = client_.send({.path = object_path()}, deadline);
  if (response.status == 404) return false;
  object_ = kube::body_of(response);
  return origin_.is_waiting(object_) && origin_.subject_of(object_) == subject_;
}

bool Visit::take_watched() {
  auto object = watched_ ? watched_() : Json{};
  if (object.is_null()) return false;
  object_ = std::move(object);
  return true;
}

bool Visit::mark(const std::function<Json()>& make_patch, const Deadline& deadline) {
  bool still_waits = true;
  const auto patch_once = [&] {
    if (!still_waits) return false;
    auto patch = make_patch();
    set_at(patch, {"metadata", "resourceVersion"}, Json(kube::resource_version_of(object_)));
    const auto response =
        client_.send(kube::merge_patch(object_path() + origin_.traits().marked_at, patch), deadline);
    if (!response.ok() && response.status != 404) kube::body_of(response);
    return response.ok();
  };
  // kcp answers 422 to a list of initializers that has gone stale.
  const auto was_stale = [&](const kube::ApiError& error) {
    if (error.code() != 409 && error.code() != 422) return false;
    const auto version = kube::resource_version_of(object_);
    still_waits = is_waiting(deadline);
    return !still_waits || kube::resource_version_of(object_) != version;
  };
  return kube::retry_on_conflict(patch_once, was_stale);
}

bool Visit::release(const Deadline& deadline) {
  take_watched();
  return mark([this] { return origin_.release_patch(object_); }, deadline);
}

bool Visit::is_taken(std::string_view where, const std::function<void()>& write) const try {
  write();
  return true;
} catch (const kube::ApiError& error) {
  if (!where.empty()) {
    progress_.notice(fmt::format("cannot record the reason {}: {}", where, error.message()));
  }
  return false;
}

bool Visit::explain(const std::string& reason, const Deadline& deadline) {
  const auto text = shortened(reason);
  if (origin_.reason_in(object_) == text) return false;
  is_taken("on the object", [&] { mark([&] { return origin_.reason_patch(object_, text); }, deadline); });
  return true;
}

void Visit::announce(const std::string& reason, bool is_failure, const Deadline& deadline) {
  const auto text = shortened(reason);
  auto event = make_event(text, is_failure);
  if (is_taken({}, [&] { client_.write(kube::builtin::events(), event, deadline); })) return;
  set_at(event, {"metadata", "namespace"}, Json("default"));
  erase_at(event, {"involvedObject", "namespace"});
  if (!subject_.path.empty()) set_at(event, {"message"}, Json(subject_.path + ": " + text));
  is_taken("in an Event", [&] { home_.write(kube::builtin::events(), event, deadline); });
}

std::string Visit::event_namespace() const {
  return origin_.traits().initializer.empty() ? subject_.name : "default";
}

std::string Visit::event_label() const {
  return sha256_hex(subject_.uid + origin_.traits().initializer).substr(0, 32);
}

Json Visit::make_event(const std::string& reason, bool is_failure) const {
  const auto& resource = origin_.traits().collection.resource;
  const auto now = std::chrono::system_clock::now();
  const auto name = origin_.object_name(subject_);
  JsonObject involved{
      {"apiVersion", resource.api_version()}, {"kind", resource.kind}, {"name", name}, {"uid", subject_.uid}};
  if (event_namespace() != "default") involved["namespace"] = event_namespace();
  return JsonObject{
      {"apiVersion", "v1"},
      {"kind", "Event"},
      {"metadata", JsonObject{{"namespace", event_namespace()},
                              {"name", fmt::format("{}.{:016x}", name, now.time_since_epoch().count())},
                              {"labels", to_json_object({{subject_label, event_label()}})}}},
      {"involvedObject", involved},
      {"type", is_failure ? "Warning" : "Normal"},
      {"reason", is_failure ? "ReconcilingFailed" : "WaitingForReady"},
      {"message", reason},
      {"source", to_json_object({{"component", "slipway-agent"}})},
      {"firstTimestamp", format_timestamp(now)},
      {"lastTimestamp", format_timestamp(now)},
      {"count", 1}};
}

std::string Visit::reason_in_events(const Deadline& deadline) {
  Json newest;
  for (auto* client : {&client_, &home_}) {
    try {
      const kube::Collection events{.resource = kube::builtin::events(),
                                    .namespace_name = client == &home_ ? "default" : event_namespace(),
                                    .label_selector = fmt::format("{}={}", subject_label, event_label())};
      for (auto& event : client->list(events, deadline).items) {
        if (kube::name_of(event) > kube::name_of(newest)) newest = std::move(event);  // names end in the time
      }
    } catch (const kube::ApiError&) {  // NOLINT(bugprone-empty-catch): its user need not read Events
    }
  }
  return text_at(newest, {"message"});
}

}  // namespace slipway::agent
