// An older libcurl now and then sleeps on though it has work to do. No server can bring that about, so this
// file stands between the engine and libcurl's wait.

#include <dlfcn.h>

#include <atomic>
#include <thread>

#include "slipway/net/http/client.hpp"
#include "support/basics.hpp"
#include "support/http_server.hpp"

namespace {

std::atomic<bool> is_forgetful;

}  // namespace

extern "C" int curl_multi_poll(void* multi, void* extra, unsigned count, int milliseconds, int* ready) {
  static auto* const real = reinterpret_cast<decltype(&curl_multi_poll)>(dlsym(RTLD_NEXT, "curl_multi_poll"));
  int sockets = 0;
  const int result = real(multi, extra, count, milliseconds, &sockets);
  if (sockets > 0 && is_forgetful.exchange(false)) {
    std::this_thread::sleep_for(std::chrono::milliseconds{milliseconds});
    sockets = 0;
  }
  if (ready != nullptr) *ready = sockets;
  return result;
}

namespace slipway::test {
namespace {

TEST(Http, AReplyThatLibcurlSleepsOnStillArrives) {
  const HttpServer server{HttpServer::in_turn({{.body = "here"}})};
  net::HttpClient client;
  for (int tries = 0; tries < 1000 && (tries == 0 || is_forgetful); ++tries) {
    is_forgetful = true;
    EXPECT_EQ(client.send({.url = server.url()}, Deadline{1min}).body, "here");
  }
  EXPECT_FALSE(is_forgetful.exchange(false));
}

}  // namespace
}  // namespace slipway::test
