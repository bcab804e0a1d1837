#include "slipway/net/http/server.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>

#include "slipway/base/text/text.hpp"

namespace slipway::net {
namespace {

namespace http = boost::beast::http;
using namespace std::chrono_literals;

constexpr std::size_t largest_body = 65'536;

}  // namespace

std::string IncomingRequest::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

IncomingRequest read_request(std::string& unread, const std::function<bool()>& read_more, std::size_t limit) {
  http::request_parser<http::string_body> parser;
  parser.body_limit(limit);
  while (!parser.is_done()) {
    boost::beast::error_code problem;
    unread.erase(0, parser.put(boost::asio::buffer(unread), problem));
    if (problem && problem != http::error::need_more) throw Error{"a bad request came: " + problem.message()};
    const bool needs_more = problem || (unread.empty() && !parser.is_done());
    if (needs_more && !read_more()) throw Error{"no whole request came"};
  }
  const auto& message = parser.get();
  IncomingRequest request{
      .method = message.method_string(), .target = message.target(), .body = message.body()};
  for (const auto& field : message) {
    request.headers.emplace(to_lower(std::string{field.name_string()}), field.value());
  }
  return request;
}

HttpServer::HttpServer(Fd listener, Handler handler, std::optional<TlsServer> tls)
    : acceptor_{std::move(listener), [handler = std::move(handler), tls = std::move(tls)](
                                         const Fd& connection, const std::stop_token& stop) {
                  answer_once(connection, tls, handler, Deadline{10s, stop});
                }} {}

void answer_once(const Fd& connection, const std::optional<TlsServer>& tls,
                 const HttpServer::Handler& handler, const Deadline& deadline) {
  std::optional<TlsSession> session;
  if (tls) session.emplace(*tls, connection.get());
  std::string unread;
  const auto read_more = [&] {
    return session ? session->read_some(unread, deadline)
                   : wait_readable(connection.get(), deadline) && read_some(connection.get(), unread);
  };
  const auto request = read_request(unread, read_more, largest_body);
  const auto response = handler(request);
  auto bytes = fmt::format("HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Length: {}\r\n", response.status,
                           std::string{http::obsolete_reason(http::int_to_status(response.status))},
                           response.body.size());
  for (const auto& [name, value] : response.headers) bytes += fmt::format("{}: {}\r\n", name, value);
  bytes += "\r\n" + (request.method == "HEAD" ? "" : response.body);
  session ? session->write_all(bytes) : write_all(connection.get(), bytes);
}

}  // namespace slipway::net
