// A stand-in server gives the answers that a real one cannot be made to give on demand.

#include <fmt/core.h>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"
#include "support/basics.hpp"
#include "support/http_server.hpp"

namespace slipway::test {
namespace {

const kube::Collection namespaces{.resource = kube::builtin::namespaces()};
const HttpReply empty_object{.body = "{}"};

std::string object(const std::string& name, int version) {
  return fmt::format(R"({{"metadata":{{"name":"{}","resourceVersion":"{}"}}}})", name, version);
}

std::string event(const std::string& type, const std::string& content) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, content);
}

HttpReply page(const std::string& items, int version, const std::string& token = {}) {
  return {.body = fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
                              version, token, items)};
}

class Faults : public testing::Test {
 protected:
  kube::Client& serve(HttpServer::Handler handler, kube::Connection connection = {}) {
    const auto authority = net::make_authority("test");
    client.reset();
    server.emplace(std::move(handler),
                   net::issue_certificate(authority, {.common_name = "s", .hosts = {"127.0.0.1"}}));
    connection.server = server->url() + connection.server;
    connection.ca_pem = authority.certificate_pem;
    return client.emplace(connection, log.progress());
  }

  kube::Client& answer(std::vector<HttpReply> replies, kube::Connection connection = {}) {
    return serve(HttpServer::in_turn(std::move(replies)), std::move(connection));
  }

  std::vector<std::string> sent(const std::string& header) const {
    std::vector<std::string> values;
    for (const auto& request : server->requests()) values.push_back(request.header(header));
    return values;
  }

  /// A plugin that issues "token-1", "token-2" and so on.
  kube::Connection with_plugin(const std::string& more_status = {}) const {
    const auto script =
        scratch.script("plugin", fmt::format(R"(echo "$KUBERNETES_EXEC_INFO $1 $EXTRA" >>"$0.log"
echo '{{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{{{}"token":"token-'$(wc -l <"$0.log")'"}}}}')",
                                             more_status));
    return {.exec = kube::ExecPlugin{.command = script,
                                     .arguments = {"a b"},
                                     .environment = {{"EXTRA", "e"}},
                                     .provide_cluster_info = true}};
  }

  Scratch scratch;
  ProgressLog log;
  Deadline deadline{1min};
  std::optional<HttpServer> server;
  std::optional<kube::Client> client;
};

TEST_F(Faults, RetryAfterIsHonouredTenTimesAndOnlyWhenGiven) {
  const HttpReply busy{.status = 429, .headers = {{"Retry-After", "0"}}};
  EXPECT_EQ(answer({busy, {.status = 503, .headers = busy.headers}, empty_object})
                .send({.method = "POST", .path = "/"}, deadline)
                .status,
            200);
  EXPECT_EQ(answer({busy}).send({.path = "/"}, deadline).status, 429);
  EXPECT_EQ(server->requests().size(), 11);
  EXPECT_EQ(answer({{.status = 500}, empty_object}).send({.path = "/"}, deadline).status, 500);
}

TEST_F(Faults, OnlyAGetIsRepeatedAfterALostConnection) {
  EXPECT_EQ(answer({{.hang_up = true}, empty_object}).send({.path = "/"}, deadline).status, 200);
  EXPECT_THROW(answer({{.hang_up = true}, empty_object}).send({.method = "POST", .path = "/"}, deadline),
               net::TransportError);
  EXPECT_EQ(server->requests().size(), 1);
}

TEST_F(Faults, APostIsNotRepeatedWhenAReusedConnectionDies) {
  auto& reusing = answer({empty_object, {.hang_up = true}, empty_object});
  reusing.send({.path = "/"}, deadline);
  EXPECT_THAT(error_of([&] { reusing.send({.method = "POST", .path = "/"}, deadline); }),
              HasSubstr("before it answered"));
  EXPECT_EQ(server->requests().size(), 2);
}

TEST_F(Faults, AWriteThatWentOutIsNotCalledUnsentWhenItsRepeatCannotConnect) {
  auto& doomed = serve([&](const HttpRequest& request) {
    if (request.method == "GET") return empty_object;
    server->stop_listening();
    return HttpReply{.hang_up = true};
  });
  doomed.send({.path = "/"}, deadline);
  EXPECT_THAT(error_of([&] { doomed.send({.method = "PATCH", .path = "/"}, deadline); }),
              HasSubstr("before it answered"));
}

TEST_F(Faults, AProxysPageBecomesAnError) {
  EXPECT_EQ(error_of([&] {
              answer({{.status = 502, .body = "<h1>Bad gateway</h1>"}}).request({.path = "/"}, deadline);
            }),
            "the server answered 502: <h1>Bad gateway</h1>");
  EXPECT_THAT(error_of([&] { answer({{.body = "<html>"}}).request({.path = "/"}, deadline); }),
              HasSubstr("not valid JSON"));
}

TEST_F(Faults, EachWarningIsShownOnce) {
  auto& warned = answer({{.headers = {{"Warning", R"(299 - "a \"b\", c", 299 - "d")"},
                                      {"Warning", R"(299 - "e")"},
                                      {"Warning", R"(110 - "stale")"}}}});
  for (int i = 0; i < 2; ++i) warned.send({.path = "/"}, deadline);
  EXPECT_EQ(log.text(), "a \"b\", c\nd\ne\n");
}

TEST_F(Faults, ThePrefixIsKeptAndNamesAreEncoded) {
  answer({empty_object}, {.server = "/clusters/a/", .username = "u", .password = "p"})
      .get(kube::builtin::namespaces(), {}, "a?b#c", deadline);
  EXPECT_EQ(server->requests().at(0).target, "/clusters/a/api/v1/namespaces/a%3Fb%23c");
  EXPECT_THAT(sent("authorization"), ElementsAre("Basic dTpw"));
}

TEST_F(Faults, APlainHttpServerGetsNoCredentials) {
  const HttpServer plain{HttpServer::in_turn({empty_object})};
  kube::Client{{.server = plain.url(), .token = "secret"}}.send({.path = "/"}, deadline);
  EXPECT_EQ(plain.requests().at(0).header("authorization"), "");
}

TEST_F(Faults, ATokenFileOverridesTheTokenAndIsReadAgainAfterA401) {
  auto& rotating = answer({empty_object, {.status = 401}, empty_object},
                          {.token = "static", .token_file = scratch.write("token", "old\r\n")});
  rotating.send({.path = "/"}, deadline);
  scratch.write("token", "new");
  EXPECT_EQ(rotating.send({.path = "/"}, deadline).status, 200);
  EXPECT_THAT(sent("authorization"), ElementsAre("Bearer old", "Bearer old", "Bearer new"));
}

TEST_F(Faults, APluginRunsOnceForManyRequestsAndOnceMoreAfterA401) {
  auto& shared = serve(
      [](const HttpRequest& request) {
        return HttpReply{.status = request.header("authorization") == "Bearer token-2" ? 200 : 401};
      },
      with_plugin());
  parallel_for(8, 8, [&](std::size_t) { EXPECT_EQ(shared.send({.path = "/"}, deadline).status, 200); });
  const auto calls = read_file(scratch / "plugin.log");
  EXPECT_EQ(std::ranges::count(calls, '\n'), 2);
  EXPECT_THAT(calls, AllOf(HasSubstr(R"("interactive":false)"), HasSubstr(R"("server":")" + server->url()),
                           HasSubstr("} a b e\n")));
}

TEST_F(Faults, APluginsExpiredTokenIsNotUsedAgain) {
  auto& expiring = answer({empty_object}, with_plugin(R"("expirationTimestamp":"2001-01-01T00:00:00Z",)"));
  for (int i = 0; i < 2; ++i) expiring.send({.path = "/"}, deadline);
  EXPECT_THAT(sent("authorization"), ElementsAre("Bearer token-1", "Bearer token-2"));
}

TEST_F(Faults, APluginsFailuresAreExplained) {
  const auto outcome = [&](const kube::ExecPlugin& plugin) {
    return error_of([&] { answer({empty_object}, {.exec = plugin}).send({.path = "/"}, deadline); });
  };
  EXPECT_THAT(outcome({.command = "no-such-plugin", .install_hint = "get it"}),
              HasSubstr("not installed\nhint: get it"));
  EXPECT_THAT(outcome({.command = "false"}), HasSubstr("exited with code 1"));
  EXPECT_THAT(outcome({.command = "echo", .arguments = {R"({"apiVersion":"v0","kind":"ExecCredential"})"}}),
              HasSubstr("no ExecCredential of"));
}

TEST_F(Faults, AListGoesThroughEmptyPagesAndStartsAgainWhenExpired) {
  const auto listing = answer({page(object("stale", 1), 1, "x"),
                               {.status = 410},
                               page(object("a", 2), 2, "y"),
                               page("", 2, "z"),
                               page(object("b", 2), 2)})
                           .list(namespaces, deadline);
  EXPECT_THAT(listing.items, ElementsAre(parse_json(object("a", 2)), parse_json(object("b", 2))));
  EXPECT_THAT(server->requests().back().target, HasSubstr("continue=z"));
}

TEST_F(Faults, AWatchResumesAndRelists) {
  auto& watcher = answer({
      page(object("a", 1), 1),
      {.body = event("ADDED", object("b", 2)) + event("BOOKMARK", object("", 5)) + R"({"type":"ADDED","obj)"},
      {.status = 503},
      {.body = event("DELETED", object("b", 6)) + event("ERROR", R"({"code":410})")},
      page("", 7),
      {.status = 410},
      page("", 8),
      {.body = event("MODIFIED", object("last", 9))},
  });
  std::string seen;
  kube::watch(watcher, namespaces, deadline, [&](const kube::WatchEvent& each) {
    seen += std::array{"listed ", "changed ", "deleted "}.at(static_cast<std::size_t>(each.type));
    return each.objects.empty() || kube::name_of(each.objects[0]) != "last";
  });
  EXPECT_EQ(seen, "listed changed deleted listed listed changed ");
  std::vector<std::string> versions;
  for (const auto& request : server->requests()) {
    versions.emplace_back(cut(cut(request.target, "resourceVersion=").after, "&").before);
  }
  EXPECT_THAT(versions, ElementsAre("", "1", "5", "5", "", "7", "", "8"));
}

TEST_F(Faults, AWatchGivesUpOnARefusal) {
  EXPECT_THROW(kube::watch(answer({page("", 1), {.status = 403}}), namespaces, deadline,
                           [](const auto&) { return true; }),
               kube::ApiError);
}

TEST(WatchCursor, JoinsEventsThatArriveByteByByte) {
  int changes = 0;
  const kube::WatchHandler count = [&](const kube::WatchEvent& each) {
    return (changes += static_cast<int>(each.objects.size())) < 2;
  };
  kube::WatchCursor cursor{count};
  cursor.on_list({.resource_version = "1"});
  for (const char byte :
       event("ADDED", object("a", 2)) + event("ADDED", object("b", 3)) + event("ADDED", object("c", 4))) {
    cursor.on_bytes({&byte, 1});
  }
  EXPECT_TRUE(cursor.finished());
  EXPECT_EQ(cursor.resource_version(), "3");
}

TEST_F(Faults, OlderDiscoveryWorksAndADeadGroupFailsAlone) {
  const std::map<std::string, std::string> site{
      {"/api", R"({"versions":["v1"]})"},
      {"/api/v1",
       R"({"resources":[{"name":"pods/log","kind":"Pod"},{"name":"pods","kind":"Pod","namespaced":true}]})"},
      {"/apis",
       R"({"groups":[{"versions":[{"groupVersion":"g/v1"},{"groupVersion":"g/v2"},{"groupVersion":"g/v3"}],"preferredVersion":{"groupVersion":"g/v2"}}]})"},
      {"/apis/g/v1", R"({"resources":[{"name":"geese","kind":"Goose"}]})"},
      {"/apis/g/v2", R"({"resources":[{"name":"geese","kind":"Goose"}]})"},
  };
  const auto discovery = kube::Discovery::fetch(serve([&](const HttpRequest& request) {
                                                  return site.contains(request.target)
                                                             ? HttpReply{.body = site.at(request.target)}
                                                             : HttpReply{.status = 503};
                                                }),
                                                deadline);
  EXPECT_EQ(discovery.find("v1", "Pod")->path("n"), "/api/v1/namespaces/n/pods");
  EXPECT_EQ(discovery.find_preferred("g", "Goose")->path(), "/apis/g/v2/geese");
  EXPECT_THAT(discovery.unavailable(), ElementsAre(testing::Key("g/v3")));
}

}  // namespace
}  // namespace slipway::test
