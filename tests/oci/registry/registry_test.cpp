// The real registry, and for faults a stand-in in front of it.

#include <fmt/core.h>

#include <atomic>

#include "oci/registry/registry_fixture.hpp"
#include "slipway/base/text/encoding.hpp"

namespace slipway::test {
namespace {

using oci::Platform;
using oci::Reference;
using Registries = RegistryTest;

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
    if (request.method != "PUT" || faults-- <= 0) return pass_on(request);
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
