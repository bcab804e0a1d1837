#include "billing.hpp"

#include "slipway/kube/object.hpp"

using namespace slipway;

namespace {

constexpr int fee_per_night = 40;
const kube::Resource moorings{"example.slipway.dev", "v1", "Mooring", "moorings", true};

bool is_unbilled(const Json& mooring) {
  return integer_at(mooring, {"status", "observedGeneration"}) !=
         integer_at(mooring, {"metadata", "generation"});
}

void bill(kube::Client& client, const Json& mooring, const Deadline& deadline) {
  const auto name = kube::name_of(mooring);
  const auto place = kube::namespace_of(mooring);
  const auto fee = integer_at(mooring, {"spec", "nights"}).value_or(0) * fee_per_night;
  client.apply(kube::builtin::config_maps(),
               JsonObject{{"metadata", to_json_object({{"name", name + "-bill"}, {"namespace", place}})},
                          {"data", to_json_object({{"fee", std::to_string(fee)}})}},
               deadline);

  auto patch = parse_json(R"({"status": {"conditions": [{"type": "Billed", "status": "True"}]}})");
  set_at(patch, {"status", "observedGeneration"}, value_at(mooring, {"metadata", "generation"}));
  client.request(kube::merge_patch(moorings.path(place, name) + "/status", patch), deadline);
}

}  // namespace

Billing::Billing(kube::Client& client, const std::string& namespace_name)
    : controller_{client,
                  {.collection = {moorings, namespace_name},
                   .needs_work = is_unbilled,
                   .reconcile = [&client](const Json& mooring, const Deadline& deadline) {
                     bill(client, mooring, deadline);
                   }}} {}
