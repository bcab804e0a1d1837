#include "slipway/net/http/client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/net/http/curl/transfer_engine.hpp"
#include "slipway/net/http/retries.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::net {
namespace {

/// A server may refuse by a request's head, and hang up on its body. The refusal is then the answer.
bool refused_unread(const Response& response) {
  return response.status == 401 || response.status == 403 || response.status == 413;
}

/// A started transfer. Leaving before its end abandons it.
class Exchange {
 public:
  Exchange(TransferEngine& engine, std::shared_ptr<Transfer> transfer)
      : engine_{engine}, transfer_{std::move(transfer)} {
    engine_.start(transfer_);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() {
    if (result_) return;
    transfer_->silence_callbacks();
    engine_.abandon(transfer_);
  }

  Response complete(const Deadline& deadline, const BodySink& sink) {
    Response response;
    while (!result_) {
      auto delivery = next(deadline);
      if (delivery.head) response = std::move(*delivery.head);
      if (sink && response.ok()) {
        if (!delivery.bytes.empty() && !sink(response, delivery.bytes)) return response;
      } else {
        append_within_limit(response.body, std::move(delivery.bytes));
      }
    }
    if (result_ != CURLE_OK && !refused_unread(response)) throw_failure(response);
    return response;
  }

 private:
  /// libcurl itself repeats what a GOAWAY ends on a reused connection, but on a new one it reports a framing
  /// error.
  [[noreturn]] void throw_failure(const Response& response) const try {
    transfer_->throw_failure(*result_);
  } catch (const TransportError& error) {
    if (result_ != CURLE_HTTP2 || response.status != 0 || transfer_->request().method == "POST") throw;
    throw ConnectionRetired{error};
  }

  Transfer::Delivery next(const Deadline& deadline) {
    const auto silence = transfer_->request().silence;
    while (true) {
      auto delivery = transfer_->collect(deadline.at_most(transfer_->last_heard() + silence - Clock::now()));
      if (delivery) result_ = delivery->result;
      if (!result_) {
        deadline.throw_if_cancelled();
        if (deadline.expired()) {
          throw TimedOut{
              fmt::format("{} did not answer within {}", server(), format_duration(deadline.timeout()))};
        }
      }
      if (delivery) {
        if (delivery->paused) engine_.resume(transfer_);
        return std::move(*delivery);
      }
      if (Clock::now() - transfer_->last_heard() >= silence) {
        engine_.drop_connections();
        throw TransportError{TransportError::Kind::broken,
                             fmt::format("{} sent nothing for {}", server(), format_duration(silence))};
      }
    }
  }

  void append_within_limit(std::string& body, std::string bytes) const {
    const auto& request = transfer_->request();
    if (body.size() + bytes.size() > request.limit) {
      throw Error{fmt::format("{} is larger than the limit of {}", redact_url(request.url),
                              format_size(request.limit))};
    }
    if (body.empty()) {
      body = std::move(bytes);
    } else {
      body += bytes;
    }
  }

  std::string server() const { return Url::parse(transfer_->request().url).authority(); }

  TransferEngine& engine_;
  std::shared_ptr<Transfer> transfer_;
  std::optional<CURLcode> result_;
};

}  // namespace

std::string Response::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &Headers::value_type::first);
  return found != headers.end() ? found->second : std::string{};
}

HttpClient::HttpClient(HttpOptions options)
    : options_{std::move(options)}, engine_{std::make_unique<TransferEngine>()} {}

HttpClient::~HttpClient() = default;

Response HttpClient::send(Request request, const Deadline& deadline, const BodySink& sink) {
  deadline.throw_if_cancelled();
  Exchange exchange{*engine_,
                    std::make_shared<Transfer>(std::move(request), options_, static_cast<bool>(sink))};
  return exchange.complete(deadline, sink);
}

}  // namespace slipway::net
