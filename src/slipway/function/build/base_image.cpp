#include "slipway/function/build/base_image.hpp"

#include <fmt/core.h>

#include "slipway/base/fs/memo.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/oci/pack/base_files.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "slipway/oci/registry/session.hpp"

namespace slipway::function {
namespace {

using namespace std::chrono_literals;
using std::chrono::system_clock;

constexpr auto time_zones = "/usr/share/zoneinfo";

bool is_within(const Json& memo, std::string_view key, std::chrono::seconds age) {
  const auto time = text_at(memo, {key});
  return !time.empty() && system_clock::now() - parse_timestamp(time) < age;
}

StoredImage fetch(const oci::Reference& name, const oci::Platform& platform, const oci::Access& access,
                  const Deadline& deadline) try {
  const auto image = oci::pull(name, platform, {}, deadline, access);
  StoredImage stored{.config = image.config};
  for (const auto& layer : image.layers) {
    stored.layers.push_back(
        {.descriptor = layer.blob->descriptor(), .diff_id = layer.diff_id, .repository = name.name()});
  }
  return stored;
} catch (const oci::RegistryError& error) {
  if (error.status() == 404 || error.status() == 401) throw;
  throw BaseUnreachable{error.message()};
} catch (const net::TransportError& error) {
  throw BaseUnreachable{error.message()};
} catch (const TimedOut& error) {
  throw BaseUnreachable{error.message()};
}

}  // namespace

StoredImage pull_base(const oci::Reference& name, const oci::Platform& platform, bool give_up_soon,
                      const oci::Access& access, const Progress& progress, const Deadline& deadline) {
  // Asking a registry on this machine costs nothing, and its tags move often.
  if (net::is_loopback(net::Url::parse("http://" + name.registry).host)) {
    return fetch(name, platform, access, deadline);
  }

  const Memo memo{"bases-v1", fmt::format("{} {}", name.to_string(), platform.to_string())};
  auto known = parse_json_or_null(memo.load().value_or(""));
  const bool was_pulled = find_at(known, {"pulled"}) != nullptr;
  const bool failed_lately = is_within(known, "failed", 10min);
  if (was_pulled && (failed_lately || is_within(known, "pulled", 24h))) return StoredImage::from_json(known);
  if (failed_lately && give_up_soon) throw BaseUnreachable{text_at(known, {"failure"})};

  const auto remember = [&](std::string_view event) {
    set_at(known, {event}, Json(format_timestamp(system_clock::now())));
    memo.save(to_json(known));
  };
  try {
    progress.status("looking up " + name.to_string());
    known =
        fetch(name, platform, access, deadline.at_most(give_up_soon || was_pulled ? 10s : 2min)).to_json();
    remember("pulled");
  } catch (const BaseUnreachable& error) {
    set_at(known, {"failure"}, Json(error.message()));
    remember("failed");
    if (!was_pulled) throw;
    progress.notice(fmt::format("using {} as it was on {}, since: {}", name.to_string(),
                                text_at(known, {"pulled"}), error.message()));
  }
  return StoredImage::from_json(known);
}

Part groundwork() {
  const auto user = std::to_string(function_user);
  auto essentials = oci::essentials(user, user);
  auto key = "groundwork " + file_signature(time_zones);
  for (const auto& file : essentials.host_files()) key += file_signature(file);
  const auto with_time_zones = [tree = std::move(essentials)]() mutable {
    for (const auto& zone : list_directory(time_zones)) {
      // The first is this machine's own setting, and the others repeat all zones.
      if (!is_one_of(zone.filename().string(), {"localtime", "posix", "right"}) && path_exists(zone)) {
        tree.add_from_host(zone, zone);
      }
    }
    return tree;
  };
  return {key, with_time_zones, true};
}

}  // namespace slipway::function
