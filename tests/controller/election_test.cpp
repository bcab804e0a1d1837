#include "slipway/controller/election.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include "support/cluster_fixture.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

constexpr auto lease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/turns";

/// Stands for election as long as it lives.
class Candidate {
 public:
  Candidate(kube::Client& client, const std::string& identity, std::chrono::seconds renew_within)
      : thread_{[this, &client, identity, renew_within](const std::stop_token& stop) {
          const controller::Candidacy candidacy{"default",        "turns",      identity,
                                                2 * renew_within, renew_within, 50ms};
          EXPECT_THROW(controller::take_turns(client, candidacy, log.progress(), stop,
                                              [this](const std::stop_token& term) { lead(term); }),
                       Cancelled);
        }} {}

  std::atomic<int> terms_begun = 0;
  std::atomic<int> terms_ended = 0;
  ProgressLog log;

 private:
  void lead(const std::stop_token& term) {
    ++terms_begun;
    eventually([&] { return term.stop_requested(); }, 1h);
    ++terms_ended;
  }

  std::jthread thread_;
};

using Election = ClusterTest;

TEST_F(Election, ALeaderWhoseLeaseIsTakenStopsAndStandsAgainOnceThatOneFallsSilent) {
  const Candidate candidate{client, "ours", 10min};
  ASSERT_TRUE(eventually([&] { return candidate.terms_begun > 0; }));
  patch(lease, R"({"spec": {"holderIdentity": "theirs"}})");
  ASSERT_TRUE(eventually([&] { return candidate.terms_ended == 1; }));
  patch(lease, R"({"spec": {"leaseDurationSeconds": 1}})");
  ASSERT_TRUE(eventually([&] {
    return text_at(get(lease), {"spec", "holderIdentity"}) == "ours" && candidate.terms_begun > 1;
  }));
  EXPECT_THAT(candidate.log.text(), AllOf(HasSubstr("the Lease is lost"), HasSubstr("held by theirs")));
  EXPECT_EQ(integer_at(get(lease), {"spec", "leaseTransitions"}), 1);
}

TEST_F(Election, ALeaderThatCannotRenewStops) {
  const Candidate candidate{client, "ours", 2s};
  ASSERT_TRUE(eventually([&] { return candidate.terms_begun > 0; }));
  const auto etcd = cluster_processes("etcd").at(0);
  kill(etcd, SIGSTOP);
  EXPECT_TRUE(eventually([&] { return candidate.terms_ended == candidate.terms_begun; }));
  kill(etcd, SIGCONT);
}

}  // namespace
}  // namespace slipway::test
