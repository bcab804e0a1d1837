#pragma once

#include "slipway/base/backoff.hpp"
#include "slipway/net/response.hpp"

// The one place where a request is sent again. `HttpClient` itself sends each once, so tries never multiply.
namespace slipway::net {

/// The server closed its HTTP/2 connection in good order, with a GOAWAY, before it answered a request that
/// may be repeated.
class ConnectionRetired : public TransportError {
 public:
  explicit ConnectionRetired(const TransportError& cause) : TransportError{cause} {}
};

/// How often one request may yet be sent again, whatever the reasons.
class RetryBudget {
 public:
  RetryBudget(int retries, Backoff backoff) : retries_{retries}, backoff_{backoff} {}

  /// Waits until the next try is due, and returns false if there is to be none. Pauses are shortened at
  /// random, so that requests which failed together do not come back together. A server's Retry-After counts
  /// in their place.
  bool spend(const Response& refusal, const Deadline& deadline);
  bool spend(const Error& failure, const Deadline& deadline);

 private:
  Duration next_pause();

  int retries_;
  Backoff backoff_;
};

/// Whether a response is a 429 or a 5xx that says when to come back.
bool has_retry_after(const Response& response);
/// Whether the connection failed after the request may have reached the server.
bool is_broken_connection(const Error& failure);

/// Calls `send` again for as long as its response `is_transient` or its error `may_pass`, and the budget
/// lasts. The last outcome is the caller's.
auto send_with_retries(RetryBudget budget, const Deadline& deadline, const auto& send,
                       const auto& is_transient, const auto& may_pass) {
  while (true) {
    try {
      auto response = send();
      if (!is_transient(response) || !budget.spend(response, deadline)) return response;
    } catch (const ConnectionRetired& failure) {
      if (!budget.spend(failure, deadline)) throw;
    } catch (const Error& failure) {
      if (!may_pass(failure) || !budget.spend(failure, deadline)) throw;
    }
  }
}

}  // namespace slipway::net
