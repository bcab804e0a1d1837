#include "slipway/cluster/envtest/spare.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/cluster/control.hpp"
#include "slipway/cluster/envtest/stand_ins.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/fd_message.hpp"
#include "slipway/net/socket/forwarder.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

bool has_usual_flags(const Suite& suite) {
  const Path keys = suite.value_of("cert-dir");
  const auto port = suite.value_of("secure-port");
  return suite.has_scratch_directory() &&
         suite.has_given_only({{"allow-privileged", "true"},
                               {"authorization-mode", "RBAC"},
                               {"bind-address", "127.0.0.1"},
                               {"cert-dir", keys},
                               {"client-ca-file", keys / "client-cert-auth-ca.crt"},
                               {"disable-admission-plugins", "ServiceAccount"},
                               {"etcd-servers", suite.value_of("etcd-servers")},
                               {"secure-port", port},
                               {"service-account-issuer", fmt::format("https://127.0.0.1:{}/", port)},
                               {"service-account-key-file", keys / "sa-signer.crt"},
                               {"service-account-signing-key-file", keys / "sa-signer.key"},
                               {"service-cluster-ip-range", "10.0.0.0/24"}});
}

/// The API server rereads these files when they change. It renews its handshake for both at once, so a server
/// that shows the new certificate also asks for clients of the authority that it had taken before.
bool take_on_certificates(const Directory& spare, const Record& record, const Suite& suite,
                          const Deadline& deadline) {
  const auto answers = [&](const net::HttpOptions& options, int status) {
    return poll_until({2ms, 20ms}, deadline, [&] {
      try {
        return net::HttpClient{options}.send({.url = record.url() + "/version"}, deadline).status == status;
      } catch (const Error&) {
        return false;
      }
    });
  };
  const auto admin = admin_connection(spare, record);
  write_file(spare.path() / key_files::authority, read_file(suite.value_of("client-ca-file")));
  if (!answers({.ca_pem = admin.ca_pem, .certificate_pem = admin.certificate_pem, .key_pem = admin.key_pem},
               401))
    return false;

  const Path keys = suite.value_of("cert-dir");
  const auto certificate = read_file(keys / "apiserver.crt");
  write_file(spare.path() / key_files::server_key, read_file(keys / "apiserver.key"));
  write_file(spare.path() / key_files::server, certificate);
  return answers({.ca_pem = certificate}, 200);
}

}  // namespace

std::optional<int> serve_from_spare(const Suite& suite, const Fd& listener, const Deadline& deadline) {
  if (!has_usual_flags(suite) || !Suite::ignores_output()) return std::nullopt;
  const auto etcd = net::connect_unix(
      Suite::handover_socket(net::Url::parse(suite.value_of("etcd-servers")).port), net::Framing::packets);
  if (!etcd) return std::nullopt;
  PoolOptions pool;
  fit_pool_to_envtest(pool);
  const auto spare = take_spare(resolve(pool.cluster), pool.content, deadline);
  if (!spare) return std::nullopt;
  const auto directory = spare->directory();
  const auto record = Record::read(directory.record_file());
  if (!take_on_certificates(directory, record, suite, deadline.at_most(10s))) return std::nullopt;
  if (!net::send_message(*etcd, directory.path().string(), {spare->fd()}) || !net::receive_message(*etcd))
    return 1;
  spare->let_go();

  net::Forwarder forwarder;
  const auto port = forwarder.open(listener.duplicate(),
                                   {{net::IpAddress::of("127.0.0.1"), record.port}, net::make_socket});
  // etcd's stand-in hangs up when it ends, and the spare goes with it.
  wait_readable(suite.stop_fds({etcd->get()}), Deadline{});
  ask_supervisor(directory, "end-api-server", {}, Deadline{10s});
  return suite.wants_stop() ? 0 : 1;
}

}  // namespace slipway::cluster
