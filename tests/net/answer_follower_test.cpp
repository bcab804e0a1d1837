#include "slipway/net/http/answer_follower.hpp"

#include <gtest/gtest.h>

namespace slipway::test {
namespace {

TEST(AnswerFollower, FindsTheEndHoweverTheBytesAreCut) {
  for (const std::string_view answer :
       {"HTTP/1.1 200 OK\r\nLocation: /chunked\r\nContent-Length: 5\r\n\r\nhello",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n0\r\n\r\n\r\n0\r\nSum: 1\r\n\r\n",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n"}) {
    for (std::size_t cut = 1; cut < answer.size(); ++cut) {
      net::AnswerFollower follower;
      follower.add(answer.substr(0, cut));
      EXPECT_FALSE(follower.is_whole() && follower.leaves_open()) << answer.substr(0, cut);
      follower.add(answer.substr(cut));
      EXPECT_TRUE(follower.is_whole() && follower.leaves_open()) << answer << cut;
    }
  }
}

TEST(AnswerFollower, NoRequestFollowsAnUpgradeACloseOrAnotherProtocol) {
  for (const auto* answer : {"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\n\r\n",
                             "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
                             "HTTP/1.1 200 OK\r\n\r\nuntil the end", "SSH-2.0\r\n\r\n"}) {
    net::AnswerFollower follower;
    follower.add(answer);
    EXPECT_FALSE(follower.leaves_open()) << answer;
  }
}

TEST(AnswerFollower, AHugeHeaderOnlyEndsTheFollowing) {
  net::AnswerFollower follower;
  follower.add("HTTP/1.1 204 No Content\r\nA: " + std::string(70'000, 'a') + "\r\n\r\n");
  EXPECT_FALSE(follower.leaves_open());
}

}  // namespace
}  // namespace slipway::test
