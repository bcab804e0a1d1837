#include "slipway/cluster/node/volume_match.hpp"

#include <fmt/core.h>

#include "slipway/kube/object.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

Json claim() {
  return parse_json(
      R"({"metadata":{"name":"c","namespace":"n","uid":"1"},"spec":{"storageClassName":"standard",
      "accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}})");
}

/// `changes` are JSON members that replace those of the spec.
Json volume(const std::string& name, const std::string& size, const std::string& changes = {}) {
  auto made = parse_json(fmt::format(R"({{"metadata":{{"name":"{}"}},"spec":{{"storageClassName":"standard",
      "accessModes":["ReadOnlyMany","ReadWriteOnce"],"capacity":{{"storage":"{}"}}}}}})",
                                     name, size));
  const auto replacements = parse_json("{" + changes + "}");
  for (const auto& [key, value] : replacements.get_object()) set_at(made, {"spec", key}, value);
  return made;
}

std::string chosen_from(const std::vector<Json>& volumes) {
  const auto* chosen = cluster::find_volume_for(claim(), volumes);
  return chosen != nullptr ? kube::name_of(*chosen) : "none";
}

TEST(VolumeMatch, TakesTheReservedOrElseTheSmallestThatFits) {
  std::vector volumes{volume("huge", "1T"), volume("short", "1G"), volume("snug", "1025Mi"),
                      volume("roomy", "2e9")};
  EXPECT_EQ(chosen_from(volumes), "snug");
  volumes.push_back(volume("reserved", "5Gi", R"("claimRef":{"name":"c","namespace":"n"})"));
  EXPECT_EQ(chosen_from(volumes), "reserved");
}

TEST(VolumeMatch, PassesOverWhatTheBinderWould) {
  EXPECT_EQ(chosen_from({volume("class", "1Gi", R"("storageClassName":"other")"),
                         volume("modes", "1Gi", R"("accessModes":["ReadOnlyMany"])"),
                         volume("block", "1Gi", R"("volumeMode":"Block")"),
                         volume("released", "1Gi", R"("claimRef":{"name":"c","namespace":"n","uid":"0"})")}),
            "none");
}

TEST(VolumeMatch, CountsOnAVolumeThatAnotherClaimHoldsInExcess) {
  auto held = volume("held", "1Gi", R"("claimRef":{"name":"other","namespace":"n","uid":"2"})");
  set_at(held, {"metadata", "annotations", cluster::bound_by_controller}, Json("yes"));
  EXPECT_FALSE(cluster::may_get_a_freed_volume(claim(), std::vector<Json>(1, held)));
  EXPECT_TRUE(cluster::may_get_a_freed_volume(claim(), std::vector<Json>(2, held)));
}

}  // namespace
}  // namespace slipway::test
