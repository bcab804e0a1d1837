#include "slipway/cli/push_log.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"

namespace slipway::cli {

void PushLog::note(const std::string& deed, const oci::Reference& name, const oci::PushReport& report,
                   Console& console) {
  images.emplace_back(JsonObject{{"name", name.to_string()},
                                 {"digest", report.digest},
                                 {"blobsSent", report.sent},
                                 {"blobsMounted", report.mounted},
                                 {"blobsPresent", report.present},
                                 {"bytesSent", report.bytes_sent}});
  if (json) return;
  auto pinned = name;
  pinned.digest = report.digest;
  console.tell(fmt::format("{}: sent {} ({}), {} already there", deed, count_of(report.sent, "blob"),
                           format_size(report.bytes_sent), report.present + report.mounted));
  console.print(pinned.to_string() + "\n");
}

void PushLog::note_stored(const oci::Reference& name, const std::string& digest, Console& console) {
  images.emplace_back(JsonObject{{"name", name.to_string()}, {"digest", digest}});
  if (!json) console.print(fmt::format("{}@{}\n", name.to_string(), digest));
}

int PushLog::finish(Console& console) const {
  if (json) console.print_json(JsonObject{{"images", images}});
  return 0;
}

}  // namespace slipway::cli
