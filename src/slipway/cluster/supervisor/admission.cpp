#include "slipway/cluster/supervisor/admission.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "slipway/base/stop_trigger.hpp"
#include "slipway/cluster/spare_identity.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

Resolution resolve_request(const Request& request, const Directory& directory) {
  // Without that directory, a relative path is reported as missing.
  std::ignore = chdir(request.working_directory.c_str());
  if (!request.options.network.empty() && !kube::is_dns_subdomain(request.name)) {
    throw Error{"a cluster on a network needs a name that can be a host's",
                R"(create it under a name of lower-case letters, digits, "-" and ".")"};
  }
  if (!request.is_stored && !request.spare) mend_components(request.options);
  auto resolution =
      request.is_stored ? Resolution{Record::read(directory.record_file())} : resolve(request.options);
  if (request.is_stored) recover_components(resolution.record, request.options.start);
  resolution.record.name = request.name;
  std::ignore = chdir("/");
  return resolution;
}

}  // namespace

Admission admit(Channel& owner, const Directory& directory, int signal_fd) {
  const auto message = owner.receive(Deadline{1min});
  if (!message) throw Cancelled{};
  const auto fields = message->fields();
  if (fields.count("protocol") != protocol_version) {
    throw Error{"the slipway program is of another release than the library that started it",
                "set SLIPWAY_PROGRAM to the matching program"};
  }
  message->require_type("start");

  // The owner sends nothing more before "ready", so a readable socket is a closed one.
  const StopTrigger abandoned{{owner.fd(), signal_fd}};
  auto request = Request::from(fields.object("request"));
  request.options.start = {.progress = owner.progress(), .stop = abandoned.token()};
  auto resolution = resolve_request(request, directory);
  require_identity(request, resolution);

  umask(077);
  auto lock = request.is_stored
                  ? FileLock::acquire(directory.lock_file(), {}, Deadline{2min, abandoned.token()})
                  : directory.create(abandoned.token());
  const bool is_attached = fields.flag("attached");
  if (!is_attached)
    dup2(open_file(directory.log_of("supervisor"), O_WRONLY | O_CREAT | O_TRUNC).get(), STDERR_FILENO);
  const bool may_get_name = request.spare && request.spare->content != envtest_content;
  const auto durability =
      request.name.empty() && !may_get_name ? Durability::disposable : Durability::durable;
  return {std::move(request), std::move(resolution),           durability,
          std::move(lock),    1ms * fields.count("timeoutMs"), is_attached};
}

void require_identity(const Request& request, const Resolution& resolution) {
  if (!request.spare || spare_identity(resolution, request.spare->content) == request.spare->identity) return;
  throw Error{"a program, a snapshot, or a file that a flag names has changed since the pool was started",
              "start the pool again"};
}

}  // namespace slipway::cluster
