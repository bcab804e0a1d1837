// The real registry, and for tokens, redirects and faults a stand-in in front of it.

#include "support/registry.hpp"

#include <fmt/core.h>

#include <atomic>

#include "slipway/base/encoding.hpp"
#include "slipway/base/text.hpp"
#include "slipway/net/http.hpp"
#include "slipway/net/url.hpp"
#include "slipway/oci/pull.hpp"
#include "slipway/oci/push.hpp"
#include "support/http_server.hpp"
#include "support/image_files.hpp"

namespace slipway::test {
namespace {

using oci::Platform;
using oci::Reference;

oci::PushReport push(const oci::Image& image, const std::string& name) {
  return oci::push(image, Reference::parse(name), {}, Deadline{1min});
}

oci::Image pull(const std::string& name, const Platform& platform = Platform::host()) {
  return oci::pull(Reference::parse(name), platform, {}, Deadline{1min});
}

std::string counts_of(const oci::PushReport& report) {
  return fmt::format("{} sent, {} mounted, {} present", report.sent, report.mounted, report.present);
}

HttpReply pass_to(const Registry& registry, const HttpRequest& request) {
  net::Request copy{
      .method = request.method, .url = "http://" + registry.host() + request.target, .body = request.body};
  for (const auto* name : {"accept", "content-type"}) {
    if (!request.header(name).empty()) copy.headers.emplace_back(name, request.header(name));
  }
  const auto response = net::HttpClient{}.send(copy, Deadline{1min});
  return {response.status, response.body, {{"Location", response.header("location")}}};
}

std::string host_of(const HttpServer& server) {
  return fmt::format("127.0.0.1:{}", server.port());
}

class Registries : public testing::Test {
 protected:
  void log_in(const std::string& host, const std::string& entry) const {
    scratch.write("config.json", fmt::format(R"({{"auths": {{"{}": {}}}}})", host, entry));
  }

  Scratch scratch;
  ScopedVariable docker{"DOCKER_CONFIG", scratch.path()};
  Registry registry{{.http = "relativeurls: true"}};
  const oci::Image image = image_of({"base", "code"});
};

TEST_F(Registries, OnlyWhatIsMissingIsSent) {
  const auto name = registry.host() + "/team/app";
  EXPECT_EQ(counts_of(push(image, name)), "3 sent, 0 mounted, 0 present");
  EXPECT_EQ(counts_of(push(image_of({"base", "code"}), name)), "0 sent, 0 mounted, 3 present");
  EXPECT_EQ(counts_of(push(image_of({"base", "new code"}), name + ":2")), "2 sent, 0 mounted, 1 present");

  const auto pulled = pull(name);
  EXPECT_EQ(pulled.digest(), image.digest());
  EXPECT_EQ(counts_of(push(pulled, registry.host() + "/other")), "0 sent, 3 mounted, 0 present");
  const Registry second;
  EXPECT_EQ(counts_of(push(pulled, second.host() + "/copy")), "3 sent, 0 mounted, 0 present");
  EXPECT_EQ(pull(second.host() + "/copy@" + image.digest()).config, image.config);
}

TEST_F(Registries, AnIndexGivesEachPlatformItsOwn) {
  const Platform arm{.architecture = "arm64"};
  const std::vector images{image_of({"for amd"}, {.architecture = "amd64"}), image_of({"for arm"}, arm)};
  const auto name = registry.host() + "/app";
  oci::push_index(images, Reference::parse(name), {}, Deadline{1min});
  EXPECT_EQ(pull(name, arm).digest(), images[1].digest());
  EXPECT_THAT(error_of([&] { pull(name, {.architecture = "s390x"}); }),
              HasSubstr("only for linux/amd64, linux/arm64"));
}

TEST_F(Registries, AlteredContentIsNeverTaken) {
  const auto name = registry.host() + "/app";
  push(image, name);
  const auto& layer = image.layers[1].blob->descriptor();
  write_file(registry.file_of(layer.digest), std::string(layer.size, 'x'));
  const Registry second;
  EXPECT_THAT(error_of([&] { push(pull(name), second.host() + "/copy"); }),
              HasSubstr("wrong digest: expected " + layer.digest));
  EXPECT_EQ(second.open_uploads("copy"), 0);
  EXPECT_THAT(second.stored("copy", "_manifests/tags"), IsEmpty());

  const HttpServer liar{HttpServer::in_turn({{.body = image.manifest.text + " "}})};
  EXPECT_THAT(error_of([&] { pull(host_of(liar) + "/app@" + image.digest()); }), HasSubstr("wrong digest"));
  EXPECT_THAT(error_of([&] { push(image, name + "@" + layer.digest); }), HasSubstr("wrong digest"));
}

TEST_F(Registries, ARefusalGivesItsReasonAndWhatToDo) {
  EXPECT_THAT(error_of([&] { pull(registry.host() + "/absent"); }),
              AllOf(HasSubstr("MANIFEST_UNKNOWN"), HasSubstr("check the image's name")));
  const Registry closed{{.read_only = true}};
  EXPECT_THAT(error_of([&] { push(image, closed.host() + "/app"); }),
              HasSubstr("refuses to begin an upload: status 405"));

  const Registry guarded{{.password = true}};
  const auto name = guarded.host() + "/app";
  EXPECT_THAT(error_of([&] { push(image, name); }), HasSubstr("docker login " + guarded.host()));
  log_in(guarded.host(), R"({"username": "ali", "password": "open barley"})");
  EXPECT_THAT(error_of([&] { push(image, name); }),
              AllOf(HasSubstr("credentials from " + scratch / "config.json"), Not(HasSubstr("barley"))));
  log_in(guarded.host(), R"({"username": "ali", "password": "open sesame"})");
  push(image, name);
  EXPECT_EQ(pull(name).digest(), image.digest());
}

TEST_F(Registries, AFailedUploadIsRetriedOrElseWithdrawn) {
  std::atomic<int> faults = 0;
  const HttpServer front{[&](const HttpRequest& request) -> HttpReply {
    if (request.method != "PUT" || faults-- <= 0) return pass_to(registry, request);
    return {.status = 503, .hang_up = faults % 2 == 0};
  }};
  faults = 2;
  EXPECT_EQ(counts_of(push(image, host_of(front) + "/lucky")), "3 sent, 0 mounted, 0 present");

  faults = 1000;
  EXPECT_THAT(error_of([&] { push(image_of({"other"}), host_of(front) + "/unlucky"); }),
              HasSubstr("try again"));
  EXPECT_EQ(registry.open_uploads("unlucky"), 0);
  EXPECT_THAT(registry.stored("unlucky", "_manifests/tags"), IsEmpty());
}

TEST_F(Registries, TokensCoverTheirScopesAndDoNotFollowRedirects) {
  // A token is the request for it, so the front can tell which scopes it covers.
  const HttpServer tokens{[](const HttpRequest& request) -> HttpReply {
    const bool known = request.header("authorization") == "Basic " + to_base64("ali:secret") ||
                       contains(request.body, "refresh_token=a%26b");
    if (!known) return {.status = 401};
    return {.body = to_json(JsonObject{
                {request.method == "GET" ? "token" : "access_token", request.target + request.body}})};
  }};
  const HttpServer storage{[&](const HttpRequest& request) { return pass_to(registry, request); }};
  const HttpServer front{[&](const HttpRequest& request) -> HttpReply {
    const auto token = net::percent_decode(request.header("authorization"));
    const auto repository = cut(cut(request.target, "/v2/").after, "/").before;
    const bool reads = is_one_of(request.method, {"GET", "HEAD"});
    if (!contains(token, fmt::format("repository:{}:pull{}", repository, reads ? "" : ",push"))) {
      return {
          401,
          "",
          {{"WWW-Authenticate", fmt::format(R"(Bearer realm="{}/token",service="front")", tokens.url())}}};
    }
    if (reads && contains(request.target, "/blobs/")) {
      return {307, "", {{"Location", storage.url() + request.target}}};
    }
    return pass_to(registry, request);
  }};

  const auto host = host_of(front);
  EXPECT_THAT(error_of([&] { push(image, host + "/app"); }), HasSubstr("refuses to give a token"));
  log_in(host, R"({"username": "ali", "password": "secret"})");
  push(image, host + "/app");
  log_in(host, R"({"identitytoken": "a&b"})");
  EXPECT_EQ(counts_of(push(pull(host + "/app"), host + "/other")), "0 sent, 3 mounted, 0 present");
  EXPECT_THAT(net::percent_decode(tokens.requests().back().body),
              AllOf(HasSubstr("service=front"), HasSubstr("repository:app:pull ")));

  EXPECT_THAT(storage.requests(), Not(IsEmpty()));
  for (const auto& request : storage.requests()) EXPECT_EQ(request.header("authorization"), "");
}

TEST_F(Registries, OneOnLoopbackMayUseTls) {
  const auto authority = net::make_authority("test");
  const auto identity = net::issue_certificate(authority, {"registry", {}, {"localhost"}});
  const Registry secure{{.http = fmt::format("tls: {{certificate: {}, key: {}}}",
                                             scratch.write("crt", identity.certificate_pem),
                                             scratch.write("key", identity.key_pem))}};
  EXPECT_THAT(error_of([&] { push(image, secure.host() + "/app"); }), HasSubstr("cannot trust"));
  const ScopedVariable trusted{"SSL_CERT_FILE", scratch.write("ca.pem", authority.certificate_pem)};
  const auto large = image_of({random_hex(8 * mebibyte)});
  push(large, secure.host() + "/app");
  EXPECT_EQ(pull(secure.host() + "/app").layers[0].blob->open(Deadline{1min}).size,
            large.layers[0].blob->descriptor().size);
}

}  // namespace
}  // namespace slipway::test
