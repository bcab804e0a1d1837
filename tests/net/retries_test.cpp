#include "slipway/net/http/retries.hpp"

#include "support/basics.hpp"

namespace slipway::test {
namespace {

TEST(Retries, FailuresOfEveryKindShareOneBudget) {
  const net::TransportError broken{net::TransportError::Kind::broken, "broken"};
  int tries = 0;
  const auto send = [&]() -> net::Response {
    if (++tries % 3 == 1) throw net::ConnectionRetired{broken};
    if (tries % 3 == 2) throw net::TransportError{broken};
    return {429, {{"retry-after", "0"}}};
  };
  EXPECT_EQ(
      net::send_with_retries({8, {0s, 0s}}, Deadline{}, send, net::has_retry_after, net::is_broken_connection)
          .status,
      429);
  EXPECT_EQ(tries, 9);
}

TEST(Retries, APauseThatWouldOutlastTheDeadlineEndsThem) {
  int tries = 0;
  const auto send = [&] {
    ++tries;
    return net::Response{503, {{"retry-after", "3600"}}};
  };
  net::send_with_retries({8, {0s, 0s}}, Deadline{1ms}, send, net::has_retry_after, net::is_broken_connection);
  EXPECT_EQ(tries, 1);
}

}  // namespace
}  // namespace slipway::test
