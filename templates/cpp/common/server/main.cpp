// The server around handle().
#include <httplib.h>
#include <sys/socket.h>

#include <cctype>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

#include "http.hpp"

namespace {

constexpr std::size_t max_body_bytes = 16 << 20;
constexpr std::size_t max_parallel_requests = 32;

std::string setting(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

void call_function(const httplib::Request& in, httplib::Response& out) {
  Request request{.method = in.method, .query = {in.params.begin(), in.params.end()}, .body = in.body};
  for (const auto& [name, value] : in.headers) {
    std::string lower;
    for (const unsigned char letter : name) lower += static_cast<char>(std::tolower(letter));
    std::string& values = request.headers[lower];
    values += values.empty() ? value : ", " + value;
  }
  try {
    Response response = handle(request);
    out.status = response.status;
    for (const auto& [name, value] : response.headers) out.set_header(name, value);
    out.body = std::move(response.body);
  } catch (const std::exception& error) {
    std::cerr << "the function failed: " + std::string(error.what()) + '\n';
    out.status = 500;
  }
}

void add_routes(httplib::Server& server) {
  server.Get("/health/(readiness|liveness)", [](const auto&, auto& response) { response.status = 200; });
  server.Get("/", call_function).Post("/", call_function).Put("/", call_function);
  server.Patch("/", call_function).Delete("/", call_function).Options("/", call_function);

  // A request that announces no body has none, but cpp-httplib would wait for one after a POST.
  server.set_pre_routing_handler([](const httplib::Request& in, httplib::Response& out) {
    if (in.path != "/" || in.has_header("Content-Length") || in.has_header("Transfer-Encoding")) {
      return httplib::Server::HandlerResponse::Unhandled;
    }
    call_function(in, out);
    return httplib::Server::HandlerResponse::Handled;
  });
}

// The address is HOST:PORT. [::] stands for every address, on a machine without IPv6 too.
void listen_on(httplib::Server& server, const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const char* end = address.data() + address.size();
  std::uint16_t port = 0;
  if (colon == std::string::npos || std::from_chars(&address[colon + 1], end, port).ptr != end || port == 0) {
    throw std::runtime_error("cannot listen on " + address + ": expected HOST:PORT");
  }
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  // By default cpp-httplib shares a port that is in use, and lets only five connections wait.
  int listener = -1;
  server.set_socket_options([&listener](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    listener = socket;
  });
  const bool bound =
      server.bind_to_port(host, port) || (host == "::" && server.bind_to_port("0.0.0.0", port));
  server.set_socket_options(nullptr);
  if (!bound || listen(listener, SOMAXCONN) != 0) {
    throw std::runtime_error("cannot listen on " + address + ": the address is in use, or not available");
  }
  std::cerr << "listening on " << address << '\n';
}

// Call this before any other thread starts, so that all of them block the signals.
void stop_on_signal(httplib::Server& server) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([&server, signals] {
    int received = 0;
    sigwait(&signals, &received);
    while (!server.is_running()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    server.stop();
  }).detach();
}

}  // namespace

int main() {
  try {
    httplib::Server server;
    server.new_task_queue = [] { return new httplib::ThreadPool(max_parallel_requests); };
    server.set_keep_alive_max_count(1);  // An idle connection would hold one of those threads.
    server.set_payload_max_length(max_body_bytes);
    server.set_tcp_nodelay(true);
    add_routes(server);
    stop_on_signal(server);
    listen_on(server, setting("LISTEN_ADDRESS", "0.0.0.0:" + setting("PORT", "8080")));
    // Returns after a signal, once the requests in flight are answered.
    return server.listen_after_bind() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
