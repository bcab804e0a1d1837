// Where credentials go, and how pushes and pulls get past token servers, redirects and proxies.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "oci/registry/registry_fixture.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/oci/registry/challenge.hpp"

namespace slipway::test {
namespace {

constexpr auto password_entry = R"({"username": "ali", "password": "secret"})";
constexpr auto all_sent = "3 sent, 0 mounted, 0 present";
constexpr auto all_mounted = "0 sent, 3 mounted, 0 present";

HttpReply redirect_to(const std::string& url) {
  return {307, "", {{"Location", url}}};
}

HttpReply challenge(const std::string& text) {
  return {401, "", {{"WWW-Authenticate", text}}};
}

std::vector<std::string> scopes_in(const HttpRequest& request) {
  std::vector<std::string> scopes;
  for (const auto field : split(request.method == "GET" ? request.target : request.body, '&')) {
    if (!field.starts_with("scope=")) continue;
    const auto list = net::percent_decode(cut(field, "=").after);
    for (const auto scope : split(list, ' ')) scopes.emplace_back(scope);
  }
  return scopes;
}

/// A token is the list of its scopes, so a registry's front can tell what it covers.
HttpReply token_for(const std::vector<std::string>& scopes) {
  return {.body = to_json(JsonObject{{"token", join(scopes, " ")}})};
}

HttpReply grant_all(const HttpRequest& request) {
  return token_for(scopes_in(request));
}

/// The challenge for a request whose token does not cover it.
std::optional<HttpReply> demand_token(const HttpRequest& request, const std::string& realm) {
  const auto repository = cut(cut(request.target, "/v2/").after, "/").before;
  const bool reads = is_one_of(request.method, {"GET", "HEAD"});
  std::vector scopes{fmt::format("repository:{}:{}", repository, reads ? "pull" : "pull,push")};
  if (const auto source = cut(request.target, "&from="); source.found) {
    scopes.push_back(fmt::format("repository:{}:pull", source.after));
  }
  const auto is_covered = [&](const auto& scope) { return contains(request.header("authorization"), scope); };
  if (std::ranges::all_of(scopes, is_covered)) return std::nullopt;
  return challenge(
      fmt::format(R"(Bearer realm="{}/token",service="front",scope="{}")", realm, join(scopes, " ")));
}

std::string all_heard_by(const HttpServer& server) {
  std::string text;
  for (const auto& request : server.requests()) {
    text += fmt::format("{} {} {}\n", request.target, request.header("authorization"), request.body);
  }
  return text;
}

class Logins : public RegistryTest {
 protected:
  HttpServer::Handler guarded_by(const HttpServer& tokens) const {
    return [this, &tokens](const HttpRequest& request) {
      const auto refusal = demand_token(request, tokens.url());
      return refusal ? *refusal : pass_on(request);
    };
  }

  const std::string password = to_base64("ali:secret");
  const net::Credential authority = net::make_authority("test");
  const net::Credential identity =
      net::issue_certificate(authority, {"test", {}, {"127.0.0.1", "registry.test"}});
  const ScopedVariable trusted{"SSL_CERT_FILE", scratch.write("ca.pem", authority.certificate_pem)};
};

TEST_F(Logins, TokensCoverTheirScopesAndDoNotFollowRedirects) {
  const HttpServer tokens{[&](const HttpRequest& request) {
    const bool known = request.header("authorization") == "Basic " + password ||
                       contains(request.body, "refresh_token=a%26b");
    return known ? grant_all(request) : HttpReply{.status = 401};
  }};
  const HttpServer storage{[&](const HttpRequest& request) { return pass_on(request); }};
  const HttpServer front{[&](const HttpRequest& request) {
    if (const auto refusal = demand_token(request, tokens.url())) return *refusal;
    const bool reads_blob = is_one_of(request.method, {"GET", "HEAD"}) && contains(request.target, "/blobs/");
    return reads_blob ? redirect_to(storage.url() + request.target) : pass_on(request);
  }};

  const auto host = host_of(front);
  EXPECT_THAT(error_of([&] { push(image, host + "/app"); }), HasSubstr("refuses to give a token"));
  log_in(host, password_entry);
  const auto asked_before = tokens.requests().size();
  push(image, host + "/app");
  EXPECT_EQ(tokens.requests().size(), asked_before + 1);
  EXPECT_THAT(scopes_in(tokens.requests().back()), ElementsAre("repository:app:pull,push"));

  log_in(host, R"({"identitytoken": "a&b"})");
  EXPECT_EQ(counts_of(push(pull(host + "/app"), host + "/other")), all_mounted);
  EXPECT_THAT(tokens.requests().back().body, HasSubstr("service=front"));
  EXPECT_THAT(scopes_in(tokens.requests().back()),
              ElementsAre("repository:other:pull,push", "repository:app:pull"));

  EXPECT_THAT(storage.requests(), Not(IsEmpty()));
  for (const auto& request : storage.requests()) EXPECT_EQ(request.header("authorization"), "");
}

TEST_F(Logins, ARegistryThatIsRedirectedToGivesItsOwnTokenToAStranger) {
  const HttpServer tokens{grant_all};
  const HttpServer target{guarded_by(tokens)};
  // Another port is another origin, and there the repositories have other names.
  const HttpServer front{[&](const HttpRequest& request) {
    if (request.header("authorization").empty()) return challenge("Basic realm=front");
    return redirect_to(fmt::format("{}/v2/moved-{}", target.url(), cut(request.target, "/v2/").after));
  }};

  int number = 0;
  for (const auto* entry : {password_entry, R"({"registrytoken": "secret"})",
                            R"({"username": "ali", "password": "secret", "identitytoken": "secret"})"}) {
    log_in(host_of(front), entry);
    const auto name = fmt::format("{}/app{}", host_of(front), ++number);
    EXPECT_EQ(counts_of(push(image, name)), all_sent);
    EXPECT_EQ(pull(name).digest(), image.digest());
  }
  EXPECT_THAT(all_heard_by(tokens) + all_heard_by(target),
              AllOf(Not(HasSubstr("secret")), Not(HasSubstr(password))));
}

TEST_F(Logins, AnUploadElsewhereGetsNoCredentialsEvenIfItAsks) {
  const HttpServer storage{HttpServer::in_turn({challenge("Basic realm=storage")})};
  const HttpServer front{[&](const HttpRequest& request) -> HttpReply {
    if (request.header("authorization").empty()) return challenge("Basic realm=front");
    return {request.method == "POST" ? 202 : 404, "", {{"Location", storage.url() + "/upload"}}};
  }};
  log_in(host_of(front), password_entry);
  EXPECT_THAT(error_of([&] { push(image, host_of(front) + "/app"); }),
              AllOf(HasSubstr(storage.url() + " refuses to take"), HasSubstr("no credentials are sent")));
  EXPECT_THAT(all_heard_by(storage), Not(HasSubstr(password)));
}

TEST_F(Logins, ATokenServerCannotPassCredentialsOn) {
  const HttpServer elsewhere{grant_all};
  const HttpServer tokens{[&](const HttpRequest& request) {
    return redirect_to((request.target.starts_with("/token") ? "/moved" : elsewhere.url()) + request.target);
  }};
  const HttpServer front{guarded_by(tokens)};
  log_in(host_of(front), password_entry);
  EXPECT_EQ(counts_of(push(image, host_of(front) + "/app")), all_sent);
  log_in(host_of(front), R"({"identitytoken": "secret"})");
  EXPECT_THAT(error_of([&] { pull(host_of(front) + "/app"); }),
              HasSubstr("refuses to give a token: status 307"));
  EXPECT_THAT(tokens.requests().back().target, StartsWith("/moved"));
  EXPECT_THAT(all_heard_by(elsewhere), AllOf(Not(HasSubstr("secret")), Not(HasSubstr(password))));
}

TEST_F(Logins, EncryptionIsNeverGivenUp) {
  const HttpServer plain{grant_all};
  for (const auto& reply : {challenge(fmt::format(R"(Bearer realm="{}")", plain.url())),
                            redirect_to(plain.url()), HttpReply{202, "", {{"Location", plain.url()}}}}) {
    const HttpServer front{[&](const HttpRequest& request) {
                             return request.method == "HEAD" ? HttpReply{.status = 404} : reply;
                           },
                           identity};
    log_in(host_of(front), password_entry);
    EXPECT_THAT(error_of([&] { push(image, host_of(front) + "/app"); }), HasSubstr("not encrypted"));
  }
  EXPECT_THAT(plain.requests(), IsEmpty());
}

TEST_F(Logins, ACertificateThatIsNotTrustedIsNoReasonForPlainHttp) {
  const HttpServer front{grant_all,
                         net::issue_certificate(net::make_authority("other"), {"a", {}, {"registry.test"}})};
  const HttpServer tunnel{HttpServer::in_turn({{}})};
  const HttpServer plain{HttpServer::in_turn({challenge("Basic realm=plain")})};
  const ScopedVariable for_https{"HTTPS_PROXY", tunnel.url()};
  const ScopedVariable for_http{"HTTP_PROXY", plain.url()};
  const ScopedVariable for_all{"NO_PROXY", "none.test"};
  const auto name = oci::Reference::parse(fmt::format("registry.test:{}/app", front.port()));
  EXPECT_THAT(error_of([&] { oci::push(image, name, {}, Deadline{1min}, {.plain_http = true}); }),
              HasSubstr("cannot trust registry.test"));
  EXPECT_THAT(plain.requests(), IsEmpty());
}

TEST_F(Logins, ARegistryBehindTlsMayCallItselfUnencrypted) {
  const HttpServer front{[&](const HttpRequest& request) {
                           auto reply = pass_on(request);
                           if (reply.status == 202)
                             reply.headers.at(0).second.insert(0, "http://" + request.header("host"));
                           return reply;
                         },
                         identity};
  EXPECT_EQ(counts_of(push(image, host_of(front) + "/app")), all_sent);
}

TEST_F(Logins, ATokenServerMayFailOnce) {
  push(image, registry.host() + "/app");
  for (const auto& fault :
       std::vector<HttpReply>{{.status = 503}, {.status = 429}, {.hang_up = true}, {.body = "<p>"}}) {
    std::atomic<bool> failed = false;
    const HttpServer tokens{
        [&](const HttpRequest& request) { return failed.exchange(true) ? grant_all(request) : fault; }};
    const HttpServer front{guarded_by(tokens)};
    EXPECT_EQ(pull(host_of(front) + "/app").digest(), image.digest());
  }

  const HttpServer down{HttpServer::in_turn({{.status = 503}})};
  const HttpServer front{guarded_by(down)};
  EXPECT_THAT(error_of([&] { pull(host_of(front) + "/app"); }),
              HasSubstr("refuses to give a token: status 503"));
  EXPECT_EQ(down.requests().size(), 3);
}

TEST_F(Logins, ATokenServerMayKnowOneScopeAndNoOAuth) {
  using Rule = HttpReply (*)(const std::vector<std::string>&);
  int number = 0;
  for (const auto rule :
       std::initializer_list<Rule>{[](const auto& scopes) { return token_for({scopes.front()}); },
                                   [](const auto& scopes) { return token_for({scopes.back()}); },
                                   [](const auto& scopes) {
                                     return scopes.size() == 1 ? token_for(scopes) : HttpReply{.status = 400};
                                   }}) {
    const HttpServer tokens{[&](const HttpRequest& request) {
      return request.method == "GET" ? rule(scopes_in(request)) : HttpReply{.status = 404};
    }};
    const HttpServer front{guarded_by(tokens)};
    log_in(host_of(front), R"({"identitytoken": "secret"})");
    const auto name = fmt::format("{}/app{}", host_of(front), ++number);
    EXPECT_EQ(counts_of(push(image, name)), all_sent);
    EXPECT_EQ(counts_of(push(pull(name), name + "-copy")), all_sent);
  }
}

TEST_F(Logins, AScopeThatOnlyTheRegistryKnowsIsAskedForFirst) {
  push(image, registry.host() + "/new");
  const HttpServer tokens{[](const HttpRequest& request) { return token_for({scopes_in(request).front()}); }};
  const HttpServer front{[&](const HttpRequest& request) {
    const auto old = cut(request.target, "/v2/old/");
    return old.found ? redirect_to(fmt::format("/v2/new/{}", old.after)) : guarded_by(tokens)(request);
  }};
  EXPECT_EQ(pull(host_of(front) + "/old").digest(), image.digest());
}

TEST_F(Logins, ARefusedMountBecomesAnUpload) {
  push(image, registry.host() + "/base");
  int number = 0;
  for (const auto& refusal : std::vector<HttpReply>{{.status = 400},
                                                    {.status = 401},
                                                    {.status = 403},
                                                    {.status = 500},
                                                    {.status = 202},
                                                    {.hang_up = true}}) {
    const HttpServer front{[&](const HttpRequest& request) {
      return contains(request.target, "mount=") ? refusal : pass_on(request);
    }};
    const auto host = host_of(front);
    EXPECT_EQ(counts_of(push(pull(host + "/base"), fmt::format("{}/app{}", host, ++number))), all_sent);
  }
}

TEST_F(Logins, ImagesMoveThroughAnHttpsProxy) {
  const Registry secure{{.http = fmt::format("tls: {{certificate: {}, key: {}}}",
                                             scratch.write("crt", identity.certificate_pem),
                                             scratch.write("key", identity.key_pem))}};
  const HttpServer proxy{HttpServer::in_turn({{}}), identity};
  const ScopedVariable for_https{"HTTPS_PROXY", proxy.url()};
  const ScopedVariable for_all{"NO_PROXY", "none.test"};
  const auto name = fmt::format("registry.test:{}/app", secure.port());
  const auto large = image_of({random_hex(4 * mebibyte)}, oci::Platform::host(), oci::Packing::plain);
  push(large, name);
  EXPECT_EQ(pull(name).layers[0].blob->open(Deadline{1min}).size, large.layers[0].blob->descriptor().size);
  // Each asks for its blobs at once, so the proxy may pass several replies on together.
  for (int round = 0; round < 10; ++round)
    EXPECT_EQ(counts_of(push(image, name + std::to_string(round))), all_sent);
}

TEST(Challenges, TheBestOfSeveralIsTaken) {
  const auto offering = [](const std::vector<std::string>& values) {
    net::Response response;
    for (const auto& value : values) response.headers.emplace_back("www-authenticate", value);
    const auto taken = oci::Challenge::of(response);
    return taken.scheme + " " + taken.parameter("realm");
  };
  EXPECT_EQ(offering({"Negotiate", R"(Basic realm="a, Bearer b")"}), "basic a, Bearer b");
  EXPECT_EQ(offering({R"(Negotiate YQ==, Basic realm=a, Bearer realm = "b")"}), "bearer b");
  EXPECT_EQ(offering({"Bearer realm=a", "Basic realm=b"}), "bearer a");
  EXPECT_EQ(offering({"Digest realm=a"}), " ");
}

}  // namespace
}  // namespace slipway::test
