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
  Candidate(kube::Client& client, const std::string& identity)
      : thread_{[this, &client, identity](const std::stop_token& stop) {
          const controller::Candidacy candidacy{"default", "turns", identity, std::chrono::seconds{3},
                                                2s,        50ms};
          EXPECT_THROW(controller::take_turns(client, candidacy, log.progress(), stop,
                                              [this](const std::stop_token& term) { lead(term); }),
                       Cancelled);
        }} {}

  std::atomic<bool> leads = false;
  ProgressLog log;

 private:
  void lead(const std::stop_token& term) {
    leads = true;
    eventually([&] { return term.stop_requested(); });
    leads = false;
  }

  std::jthread thread_;
};

using Election = ClusterTest;

TEST_F(Election, ALeaderWhoseLeaseIsTakenStopsAndStandsAgainOnceThatOneFallsSilent) {
  const Candidate candidate{client, "ours"};
  ASSERT_TRUE(eventually([&] { return candidate.leads.load(); }));
  patch(lease, R"({"spec": {"holderIdentity": "theirs"}})");
  ASSERT_TRUE(eventually([&] { return !candidate.leads; }));
  ASSERT_TRUE(eventually([&] { return candidate.leads.load(); }));
  EXPECT_THAT(candidate.log.text(), AllOf(HasSubstr("the Lease is lost"), HasSubstr("held by theirs")));
  EXPECT_EQ(integer_at(get(lease), {"spec", "leaseTransitions"}), 1);
}

TEST_F(Election, ALeaderThatCannotRenewStops) {
  const Candidate candidate{client, "ours"};
  ASSERT_TRUE(eventually([&] { return candidate.leads.load(); }));
  for (const auto pid : cluster_processes("etcd")) kill(pid, SIGKILL);
  EXPECT_TRUE(eventually([&] { return !candidate.leads; }));
}

}  // namespace
}  // namespace slipway::test
