#include <fmt/core.h>

#include <regex>

#include "agent/fixture.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

/// What a client can depend on in an answer.
std::string gist_of(const Json& body) {
  if (body.is_string()) {
    return "text: " + std::string{cut(cut(trim(body.as_string()), ": ").before, "; ").before};
  }
  if (text_at(body, {"kind"}) == "Status") return "Status " + text_at(body, {"reason"});
  if (find_at(body, {"items"}) != nullptr) return count_of(items_at(body, {"items"}).size(), "item");
  return fmt::format("{} {} {} {}", text_at(body, {"kind"}), kube::name_of(body),
                     text_at(body, {"kind"}) == "Namespace" ? "" : text_at(body, {"status", "phase"}),
                     join(strings_at(body, {"status", "initializers"}), ","));
}

/// Sends the stand-in what a real kcp was sent, in the same situations.
class Recorded : public KcpTest {
 protected:
  Recorded() : KcpTest{Backend::stand_in} {
    stand_in->alter([](Tenancy& tenancy) { tenancy.urls[1].clear(); });
    for (const auto* name : {"second", "third", "gone"}) add_type(name);
    add_type("derived", fmt::format("extend: {{with: [{}, {}]}}", type_ref(), type_ref("second")));
    add_type("scoped",
             R"(initializerPermissions: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}])");
    names = {{"d82u00ov5y1zu3k6", std::string{cut(tenant, ":").before}},
             {"root:types", types},
             {"root:tenants", tenants}};
  }

  /// Makes a workspace when the recording first speaks of it.
  void prepare(const std::string& path) {
    const auto make = [&](const std::string& recorded, const std::string& type,
                          const std::string& user = "alice") {
      if (!contains(path, recorded) || names.contains(recorded)) return false;
      names[recorded] = add_workspace("w" + recorded, type, user);
      return true;
    };
    make("1wdyzfd0hdfvko73", "derived");
    make("2lcl8xs2xy3j2qas", "derived");
    make("27wrl8jbog931dge", "scoped");
    make("2omw9fstnrfiiwes", "third", "master");
    if (contains(path, "131zswfnjejr8tib")) {
      apply(tenants, admin_binding_yaml("system:serviceaccount:default:robot"));
    }
    make("131zswfnjejr8tib", "third", "system:serviceaccount:default:robot");
    if (make("1simjk6tecrils1x", "gone")) {
      remove(types, "{apiVersion: tenancy.kcp.io/v1alpha1, kind: WorkspaceType, metadata: {name: gone}}");
    }
    stand_in->alter([&](Tenancy& tenancy) {
      for (int steps = 0; steps < 4; ++steps) tenancy.step();
      if (const auto demo = tenancy.resolve(path_of("demo")); !demo.empty()) names["2qkhsacv49jc7bkj"] = demo;
    });
  }

  std::string in_our_names(std::string text) const {
    for (const auto& [recorded, ours] : names) text = std::regex_replace(text, std::regex{recorded}, ours);
    return text;
  }

  net::Response replay(Json exchange) {
    const auto what = text_at(exchange, {"what"});
    const auto path = text_at(exchange, {"path"});
    if (what.starts_with("agent removes")) {
      set_at(exchange, {"request", "metadata", "resourceVersion"},
             Json(kube::resource_version_of(logical_cluster("demo"))));
    }
    if (what.starts_with("after \"tenant\" was removed")) {
      const auto type = cut(tenant, ":").before;
      kube::body_of(
          send("slipway-agent",
               kube::merge_patch(
                   std::regex_replace(path, std::regex{":second/"}, ":tenant/"),
                   parse_json(fmt::format(
                       R"({{"status": {{"initializers": ["{0}:second", "{0}:derived"]}}}})", type)))));
    }
    std::string user = contains(what, "alice") ? "alice" : "slipway-agent";
    if (contains(what, "\"nobody\"")) user = "nobody";
    const auto& request = value_at(exchange, {"request"});
    return send(user, {.method = text_at(exchange, {"method"}),
                       .path = path,
                       .body = request.is_null() ? "" : to_json(request),
                       .content_type = text_at(exchange, {"content_type"})});
  }

  /// The events of the recorded watch, which spans the others.
  std::string events_since(const std::string& path, std::int64_t version) {
    return send("slipway-agent", {.path = std::string{cut(path, "?").before},
                                  .query = {{"watch", "true"},
                                            {"resourceVersion", std::to_string(version)},
                                            {"timeoutSeconds", "1"}}})
        .body;
  }

  StringMap names;
};

/// A run of the same event counts as one.
Words course_of(std::span<const Json> events) {
  Words course;
  for (const auto& each : events) {
    course.push_back(text_at(each, {"type"}) + " " +
                     join(strings_at(each, {"object", "status", "initializers"}), ","));
  }
  course.erase(std::ranges::unique(course).begin(), course.end());
  return course;
}

TEST_F(Recorded, AnswersOfKcp) {
  const auto data = real_data("kcp");
  if (!data) GTEST_SKIP() << "there are no recorded answers";
  const auto recording = parse_json(read_file(*data / "exchanges.json"));
  std::int64_t start = 0;
  stand_in->alter([&](Tenancy& tenancy) { start = tenancy.shards[0].version(); });

  Json watch;
  for (const auto& recorded : recording.as_array()) {
    SCOPED_TRACE(text_at(recorded, {"what"}));
    prepare(text_at(recorded, {"path"}));
    const auto exchange = parse_json(in_our_names(to_json(recorded)));
    if (value_at(exchange, {"response"}).is_array()) {
      watch = exchange;
      continue;
    }
    const auto response = replay(exchange);
    const auto body = parse_json_or_null(response.body);
    EXPECT_EQ(response.status, integer_at(exchange, {"status"}));
    EXPECT_EQ(gist_of(body.is_null() ? Json(response.body) : body),
              gist_of(value_at(exchange, {"response"})));

    if (text_at(exchange, {"what"}) != "alice reads the Workspace after initialization") continue;
    const auto lines = events_since(text_at(watch, {"path"}), start);
    std::vector<Json> events;
    for (const auto line : split(trim(lines), '\n')) events.push_back(parse_json(line));
    EXPECT_EQ(course_of(events), course_of(items_at(std::exchange(watch, nullptr), {"response"})));
  }
  EXPECT_TRUE(watch.is_null());
}

}  // namespace
}  // namespace slipway::test
