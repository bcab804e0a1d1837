// What the server and the function share. It leaves out cpp-httplib, so that an edit compiles quickly.
#pragma once

#include <map>
#include <string>

// Names are in lower case.
using Headers = std::map<std::string, std::string>;

struct Request {
  std::string method{};
  std::multimap<std::string, std::string> query{};
  Headers headers{};
  std::string body{};

  // Empty if the request has no such header.
  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct Response {
  int status = 200;
  Headers headers{};
  std::string body{};
};

// Called from many threads at once. An exception is logged, and answered with status 500.
Response handle(const Request& request);
