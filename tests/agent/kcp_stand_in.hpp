#pragma once

#include <condition_variable>
#include <thread>

#include "agent/api_request.hpp"
#include "agent/tenancy.hpp"
#include "slipway/kube/connection.hpp"

namespace slipway::test {

/// A kcp in memory, for where the real one is not to be had, and for two shards and faults. The first shard
/// is also the front proxy. It is held to kcp's recorded answers by `Recorded.AnswersOfKcp`.
class KcpStandIn {
 public:
  /// Sees each request first, and may answer it, block, or make requests of its own.
  using Fault = std::function<std::optional<HttpReply>(const ApiRequest&, std::size_t shard)>;

  KcpStandIn();

  /// Without credentials or a cluster.
  kube::Connection connection() const;
  std::string url_of(std::size_t shard) const { return servers_.at(shard)->url(); }

  void set_fault(Fault fault);
  /// Changes the state directly.
  void alter(const std::function<void(Tenancy&)>& change);
  /// Drops every connection for a moment, and forgets all that a watch could resume from.
  void restart();

 private:
  HttpReply answer(const ApiRequest& request, std::size_t shard);
  HttpReply answer_directly(ApiRequest request);
  HttpReply answer_virtually(const ApiRequest& request, ObjectStore& store);
  HttpReply answer_about_all(const ApiRequest& request, ObjectStore& store);
  HttpReply answer_with_content(ApiRequest request, ObjectStore& store);
  HttpReply serve(const ApiRequest& request, ObjectStore& store);
  HttpReply watch(const ApiRequest& request, const ObjectStore& store, ObjectStore::Filter filter);

  net::Credential authority_ = net::make_authority("stand-in");
  std::mutex mutex_;
  std::condition_variable changed_;
  Tenancy tenancy_;
  Fault fault_;
  Clock::time_point down_until_;
  std::array<std::optional<HttpServer>, 2> servers_;
  std::jthread controllers_;
};

}  // namespace slipway::test
