#include <thread>

#include "slipway/net/http/client.hpp"
#include "slipway/net/http/download.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/basics.hpp"
#include "support/http_server.hpp"

namespace slipway::test {
namespace {

HttpReply echo(const HttpRequest& request) {
  return {.body = request.method + " " + request.target + " " + request.body, .headers = {{"X-Seen", "yes"}}};
}

TEST(Http, SendsAndReceives) {
  const HttpServer server{echo};
  const auto response = net::HttpClient{}.send(
      {.method = "PATCH", .url = server.url() + "/a?b=" + net::percent_encode("c&d /é"), .body = "hi"},
      Deadline{1min});
  EXPECT_EQ(response.body, "PATCH /a?b=c%26d%20%2F%C3%A9 hi");
  EXPECT_EQ(response.header("x-seen"), "yes");
}

TEST(Http, AHeaderValueCannotAddAHeader) {
  const HttpServer server{echo};
  EXPECT_THAT(error_of([&] {
                net::HttpClient{}.send({.url = server.url(), .headers = {{"A", "b\r\nC: d"}}},
                                       Deadline{1min});
              }),
              HasSubstr("line break"));
  EXPECT_THAT(server.requests(), IsEmpty());
}

TEST(Http, ANulDoesNotCutAUrlShort) {
  const HttpServer server{echo};
  const auto url = server.url() + "/a" + '\0' + "/b";
  EXPECT_THAT(error_of([&] { net::HttpClient{}.send({.url = url}, Deadline{1min}); }),
              HasSubstr("is not a URL"));
  EXPECT_THAT(server.requests(), IsEmpty());
}

TEST(Http, ARefusalCountsThoughItsConnectionBreaks) {
  const auto cut = [](int status) {
    const HttpServer server{HttpServer::in_turn(
        {{.status = status, .stream = []() -> std::optional<std::string> { throw Error{"cut"}; }}})};
    return net::HttpClient{}.send({.method = "PUT", .url = server.url(), .body = "a"}, Deadline{1min}).status;
  };
  for (const int status : {401, 403, 413}) EXPECT_EQ(cut(status), status);
  EXPECT_THROW(cut(200), net::TransportError);
}

TEST(Http, VerifiesAuthorityAndName) {
  const auto authority = net::make_authority("test");
  const HttpServer server{echo,
                          net::issue_certificate(authority, {.common_name = "s", .hosts = {"api.test"}})};
  const auto outcome = [&](const net::HttpOptions& options) {
    return error_of([&] { net::HttpClient{options}.send({.url = server.url()}, Deadline{1min}); });
  };
  EXPECT_EQ(outcome({.ca_pem = authority.certificate_pem, .server_name = "api.test"}), "no error");
  EXPECT_EQ("https://" + server.requests().at(0).header("host"), server.url());
  EXPECT_EQ(outcome({.insecure = true}), "no error");
  EXPECT_THAT(outcome({.ca_pem = authority.certificate_pem}), HasSubstr("cannot trust"));
  EXPECT_THAT(outcome({.ca_pem = net::make_authority("other").certificate_pem, .server_name = "api.test"}),
              HasSubstr("cannot trust"));
  EXPECT_THAT(outcome({.server_name = "api.test"}), HasSubstr("cannot trust"));
}

TEST(Http, EndsOnSilenceDeadlineOrStop) {
  std::atomic<bool> done = false;
  const HttpServer server{
      [&](const HttpRequest&) { return HttpReply{.hang_up = eventually([&] { return done.load(); })}; }};
  net::HttpClient client;
  EXPECT_THAT(error_of([&] { client.send({.url = server.url(), .silence = 50ms}, Deadline{1min}); }),
              HasSubstr("sent nothing for 50ms"));
  EXPECT_THROW(client.send({.url = server.url()}, Deadline{50ms}), TimedOut);

  std::stop_source stop;
  const std::jthread stopper{[&] {
    eventually([&] { return !server.requests().empty() && server.requests().back().target == "/last"; });
    stop.request_stop();
  }};
  EXPECT_THROW(client.send({.url = server.url() + "/last"}, Deadline{stop.get_token()}), Cancelled);
  done = true;
}

TEST(Http, ASlowReaderGetsEveryByteInBoundedPieces) {
  constexpr std::size_t size = 40 * mebibyte;
  const HttpServer server{HttpServer::in_turn({{.body = std::string(size, 'x')}})};
  std::size_t total = 0;
  std::size_t largest = 0;
  net::HttpClient client;
  client.send({.url = server.url()}, Deadline{1min}, [&](const net::Response&, std::string_view bytes) {
    if (total == 0) std::this_thread::sleep_for(300ms);
    total += bytes.size();
    largest = std::max(largest, bytes.size());
    return true;
  });
  EXPECT_EQ(total, size);
  EXPECT_LT(largest, 9 * mebibyte);
  EXPECT_THAT(error_of([&] { client.send({.url = server.url(), .limit = mebibyte}, Deadline{1min}); }),
              HasSubstr("limit of 1 MiB"));
}

TEST(Download, FollowsRedirectsAndTriesThreeTimes) {
  const HttpServer flaky{HttpServer::in_turn({{.hang_up = true},
                                              {.status = 503},
                                              {.status = 302, .headers = {{"Location", "../moved"}}},
                                              {.body = "ok"}})};
  EXPECT_EQ(net::fetch_text(flaky.url() + "/a/b", 100, Deadline{1min}), "ok");
  EXPECT_EQ(flaky.requests().back().target, "/moved");

  const HttpServer down{HttpServer::in_turn({{.status = 500}})};
  EXPECT_THAT(error_of([&] { net::fetch_text(down.url(), 100, Deadline{1min}); }), HasSubstr("answered 500"));
  EXPECT_EQ(down.requests().size(), 3);
}

TEST(Download, RefusesOtherSchemesAndHidesSecrets) {
  const HttpServer server{
      HttpServer::in_turn({{.status = 302, .headers = {{"Location", "file:///dev/null"}}}})};
  const auto url = "http://me:hunter2@127.0.0.1:" + std::to_string(server.port()) + "/x?token=hunter2";
  EXPECT_THAT(error_of([&] { net::fetch_text(url, 100, Deadline{1min}); }),
              AllOf(HasSubstr("not an http"), Not(HasSubstr("hunter2"))));
}

TEST(Download, LeavesNothingAfterAWrongChecksum) {
  const Scratch scratch;
  const HttpServer server{HttpServer::in_turn({{.body = "content"}})};
  const auto download = [&](std::string_view expected) {
    net::download_file(
        {.url = server.url() + "/f", .destination = scratch / "f", .expected_hex = sha256_hex(expected)}, {},
        Deadline{1min});
  };
  EXPECT_THAT(error_of([&] { download("other"); }), HasSubstr("has the checksum"));
  EXPECT_THAT(list_directory(scratch.path()), IsEmpty());
  download("content");
  EXPECT_EQ(read_file(scratch / "f"), "content");
}

TEST(Sockets, AUnixSocketMayHaveAnyLongPath) {
  const Scratch scratch;
  const auto directory = scratch.path() / std::string(200, 'd');
  make_private_directories(directory);
  EXPECT_FALSE(net::connect_unix(directory / "s"));
  const auto listener = net::listen_unix(directory / "s");
  EXPECT_TRUE(net::connect_unix(directory / "s"));
}

}  // namespace
}  // namespace slipway::test
