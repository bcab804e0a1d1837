#pragma once

#include <map>
#include <optional>
#include <string>

// A CloudEvent of version 1.0.
struct Event {
  std::string id{};  // A reply without one is given a random one.
  std::string type{};
  std::string source{};
  std::string content_type{};
  std::string data{};                               // Bytes; JSON is not parsed.
  std::map<std::string, std::string> attributes{};  // All others, such as subject, time and extensions.
};

// Called from many threads at once. An exception is logged, and answered with status 500.
std::optional<Event> reply_to(const Event& received);
