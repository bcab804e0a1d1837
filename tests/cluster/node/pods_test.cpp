#include <fmt/core.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/client.hpp"
#include "support/http_server.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using Pods = NodeTest;

std::string every_byte(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t at = 0; at < size; ++at) bytes[at] = static_cast<char>(at * 31 + at / 251);
  return bytes;
}

TEST_F(Pods, LogsAreReadAndFollowed) {
  const auto pod =
      start_pod("talker", "echo one; echo two; until test -e /tmp/go; do sleep 0.1; done; echo three",
                "  restartPolicy: Never");
  EXPECT_TRUE(eventually([&] { return pod.logs() == "one\ntwo\n"; }));
  EXPECT_EQ(pod.logs({.tail_lines = 1}), "two\n");
  EXPECT_THAT(pod.logs({.timestamps = true}), testing::ContainsRegex("^20.*Z one"));
  EXPECT_THAT(error_of([&] { pod.logs({.container = "other"}); }),
              AllOf(HasSubstr("pod/talker in default"), HasSubstr("not valid")));

  std::stop_source stop;
  EXPECT_THROW(pod.stream_logs([&](std::string_view) { stop.request_stop(); },
                               {.follow = true, .stop = stop.get_token()}),
               Cancelled);

  std::string followed;
  const auto release_after_two = [&](std::string_view bytes) {
    followed += bytes;
    // The container may be gone before the command has reported.
    if (followed == "one\ntwo\n") error_of([&] { shell_in(pod, "touch /tmp/go"); });
  };
  pod.stream_logs(release_after_two, {.follow = true, .timeout = 1min});
  EXPECT_EQ(followed, "one\ntwo\nthree\n");
}

TEST_F(Pods, ExecPassesArgumentsStreamsAndTheExitCode) {
  const auto pod = start_pod("box");
  const auto result = pod.exec(
      {"/busybox", "sh", "-c", R"(printf '[%s]' "$@"; echo oops >&2; exit 3)", "sh", "", "a&b=c d", "é%20"});
  EXPECT_EQ(result.output, "[][a&b=c d][é%20]");
  EXPECT_EQ(result.errors, "oops\n");
  EXPECT_EQ(result.exit_code, 3);

  // More than all buffers on the way hold, in both directions at once.
  const auto input = every_byte(24 * mebibyte);
  EXPECT_EQ(sha256_hex(pod.exec({"/busybox", "cat"}, {.input = input, .timeout = 2min}).output),
            sha256_hex(input));
  EXPECT_EQ(pod.exec({"/busybox", "true"}, {.input = "unread", .timeout = 1min}).exit_code, 0);

  EXPECT_THAT(error_of([&] { pod.exec({"/absent"}); }), HasSubstr("no such file"));
  EXPECT_THAT(error_of([&] { pod.exec({"/absent"}, {.input = "unread"}); }), HasSubstr("no such file"));
  EXPECT_THAT(error_of([] { kube::Pod(named(), "absent").exec({"true"}); }),
              HasSubstr(R"(pods "absent" not found)"));
  EXPECT_THROW(pod.exec({"/busybox", "sleep", "100"}, {.timeout = 1s}), TimedOut);
}

TEST_F(Pods, ExecLosesNoInputWhenTheCommandClosesItsOutput) {
  const auto pod = start_pod("box");
  const auto input = every_byte(3 * mebibyte);
  for (const auto& command : std::vector<Words>{{"/busybox", "sh", "-c", "exec >&- 2>&-; cat >/tmp/in"},
                                                {"/busybox", "dd", "of=/tmp/in"}}) {
    EXPECT_EQ(pod.exec(command, {.input = input, .timeout = 2min}).exit_code, 0);
    EXPECT_THAT(shell_in(pod, "sha256sum /tmp/in; rm /tmp/in"), StartsWith(sha256_hex(input)));
  }

  // The shell that holds the output does not show.
  const auto killed =
      pod.exec({"/busybox", "sh", "-c", R"(cat; printf '[%s]' "$@" >&2; kill -9 $$)", "sh", "", "$a b"},
               {.input = "in", .timeout = 1min});
  EXPECT_EQ(killed.output, "in");
  EXPECT_EQ(killed.errors, "[][$a b]");
  EXPECT_EQ(killed.exit_code, 137);

  // More than all buffers on the way hold.
  const std::string plenty(64 * mebibyte, 'x');
  EXPECT_EQ(pod.exec({"/busybox", "head", "-c", "2"}, {.input = plenty, .timeout = 2min}).output, "xx");

  // This image has no shell that could be found.
  const std::string busybox = component("busybox");
  succeeding(
      slipway({"image", "pack", busybox, "--tag", "box:1", "--cluster", "test", "--add", busybox + ":/dd"}));
  const auto bare = start_pod("bare");
  EXPECT_EQ(bare.exec({"/dd"}, {.input = "kept", .timeout = 1min}).output, "kept");
  EXPECT_THAT(error_of([&] { bare.exec({"/dd", "of=/tmp/in"}, {.input = plenty, .timeout = 2min}); }),
              HasSubstr("ended before it had all of its input"));
}

TEST_F(Pods, ExecTakesTheConnectionsProxyAndServerName) {
  start_pod("box");
  const auto authority = net::make_authority("proxy");
  const HttpServer proxy{HttpServer::in_turn({{}}),
                         net::issue_certificate(authority, {"proxy", {}, {"127.0.0.1"}})};
  auto connection = named().connection();
  connection.ca_pem += authority.certificate_pem;
  connection.proxy_url = proxy.url();
  connection.tls_server_name = "kubernetes.default";
  EXPECT_EQ(shell_in({kube::Endpoint{connection}, "box"}, "echo through"), "through\n");
  EXPECT_EQ(proxy.requests().at(0).method, "CONNECT");
  const auto input = every_byte(3 * mebibyte);
  const kube::Pod pod{kube::Endpoint{connection}, "box"};
  EXPECT_TRUE(pod.exec({"/busybox", "cat"}, {.input = input, .timeout = 2min}).output == input);

  connection.certificate_pem = connection.key_pem = "";
  connection.token = "wrong";
  EXPECT_THAT(error_of([&] { shell_in({kube::Endpoint{connection}, "box"}, "true"); }),
              HasSubstr("Unauthorized"));
}

TEST_F(Pods, APortIsForwardedForManyConnectionsOfItsOwner) {
  const auto pod = start_pod("web", "httpd -f -p 127.0.0.1:8080 -h /tmp");
  const auto page = every_byte(3 * mebibyte);
  ASSERT_EQ(pod.exec({"/busybox", "sh", "-c", "cat >/tmp/page; wc -c </tmp/page"}, {.input = page}).output,
            std::to_string(page.size()) + "\n");
  const auto fetch = [](int port) {
    return net::HttpClient{}
        .send({.url = fmt::format("http://127.0.0.1:{}/page", port)}, Deadline{1min})
        .body;
  };

  std::optional forward = pod.forward_port(8080);
  const int port = forward->local_port();
  parallel_for(6, 6, [&](std::size_t) { EXPECT_TRUE(fetch(port) == page); });
  EXPECT_THAT(error_of([&] { pod.forward_port(8080, {.local_port = port}); }), HasSubstr("cannot listen"));
  forward.reset();
  EXPECT_THAT(error_of([&] { fetch(port); }), HasSubstr("cannot connect"));

  ProgressLog log;
  if (is_root()) {
    const auto guarded = pod.forward_port(8080, {.progress = log.progress()});
    const auto url = fmt::format("http://127.0.0.1:{}/page", guarded.local_port());
    EXPECT_EQ(run({"setpriv", "--reuid=65534", "curl", "-s", "--noproxy", "*", url}).out.size(), 0);
    EXPECT_THAT(log.text(), HasSubstr("refused a connection of another user, 65534"));
    EXPECT_EQ(run({"curl", "-s", "--noproxy", "*", url}).out.size(), page.size());
  }

  const auto to_nowhere = pod.forward_port(9, {.progress = log.progress()});
  EXPECT_THROW(fetch(to_nowhere.local_port()), net::TransportError);
  EXPECT_TRUE(eventually([&] { return contains(log.text(), "connection refused"); }));
}

}  // namespace
}  // namespace slipway::test
