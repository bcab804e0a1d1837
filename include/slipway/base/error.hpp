#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace slipway {

/// A failure for a person to read: what went wrong and where, and optionally what to do next.
class Error : public std::exception {
 public:
  explicit Error(std::string message, std::string hint = {});

  const char* what() const noexcept override { return message_.c_str(); }
  const std::string& message() const { return message_; }
  const std::string& hint() const { return hint_; }

  /// Puts "context: " before the message. Catch by reference, add, and rethrow with `throw;`.
  void add_context(std::string_view context);

 private:
  std::string message_;
  std::string hint_;
};

/// A deadline passed. The message names what was still missing.
class TimedOut : public Error {
 public:
  using Error::Error;
};

/// A stop was requested. It is no `Error`, so code that retries or collects errors lets it through.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace slipway
