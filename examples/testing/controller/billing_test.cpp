#include "billing.hpp"

#include "slipway/testkit/gtest.hpp"

using namespace slipway::testkit;

// The suite shares one cluster, and each test has a namespace and a controller of its own.
class BillingTest : public NamespacePerTest {
 protected:
  BillingTest() : NamespacePerTest{Builder{}.crds("../crd.yaml")} {}

  void moor(int nights) {
    apply("{apiVersion: example.slipway.dev/v1, kind: Mooring, metadata: {name: petrel}, spec: {nights: " +
          std::to_string(nights) + "}}");
  }

  Billing billing{client, namespace_name};
};

TEST_F(BillingTest, BillsANewMooring) {
  moor(2);
  EXPECT_THAT(live("example.slipway.dev/v1", "Mooring", "petrel"), eventually(has_condition("Billed")));
  EXPECT_THAT(live("v1", "ConfigMap", "petrel-bill").get(), has_field("/data/fee", "80"));
}

TEST_F(BillingTest, BillsAgainWhenTheStayGrows) {
  const auto bill = live("v1", "ConfigMap", "petrel-bill");
  moor(1);
  ASSERT_THAT(bill, eventually(has_field("/data/fee", "40")));
  moor(3);
  EXPECT_THAT(bill, eventually(has_field("/data/fee", "120")));
}
