#pragma once

#include <set>

#include "slipway/apply/input/sources.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/testkit/webhook_endpoint.hpp"

// envtest's services. Calls throw `Error`.
namespace slipway::testkit {

/// Keeps only CRDs, and of two with one name the last. With an endpoint, those that have a conversion webhook
/// or are named in `convertible` are led there. Without one, their conversion is taken out.
std::vector<apply::Manifest> select_crds(std::vector<apply::Manifest> manifests,
                                         const WebhookEndpoint* endpoint = nullptr,
                                         const std::set<std::string>& convertible = {});

/// Keeps only admission webhook configurations, and leads each webhook to the endpoint, under its own path.
/// There may be none only if one of `crds`, a result of `select_crds`, has a conversion webhook.
std::vector<apply::Manifest> select_webhooks(std::vector<apply::Manifest> manifests,
                                             const WebhookEndpoint& endpoint,
                                             const std::vector<apply::Manifest>& crds);

/// The value of a label on all that leads to this endpoint.
std::string run_id_of(const WebhookEndpoint& endpoint);

/// For a cluster that outlives the test. Throws if these results of `select_crds` or `select_webhooks` would
/// replace a webhook that no test has made.
void check_no_webhook_is_displaced(kube::Client& client, const std::vector<apply::Manifest>& selected,
                                   const Deadline& deadline);
/// Takes out the admission and conversion webhooks of one run.
void withdraw_webhooks(kube::Client& client, const std::string& run_id, const Deadline& deadline);

/// Returns once the API server uses every webhook configuration that it has stored, which takes it a moment.
void await_admission(kube::Client& client, const std::string& run_id, const Deadline& deadline);

}  // namespace slipway::testkit
