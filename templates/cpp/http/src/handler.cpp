#include "http.hpp"

// Echoes the request's body, or greets if there is none.
Response handle(const Request& request) {
  if (request.body.empty()) {
    return {.headers = {{"content-type", "text/plain; charset=utf-8"}}, .body = "Hello from cpp\n"};
  }
  const std::string type = request.header("content-type");
  return {.headers = {{"content-type", type.empty() ? "application/octet-stream" : type}},
          .body = request.body};
}
