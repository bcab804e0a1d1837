#include "slipway/cluster/state/network.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::cluster {
namespace {

using net::IpRange;
using net::IpVersion;

/// What a range of one kind and family is by default, and how long its prefix may be.
struct RangeRule {
  std::string_view kind;
  std::string_view usual;
  int fewest_bits;
  int most_bits;
};

RangeRule pod_rule(IpVersion version) {
  return version == IpVersion::v4 ? RangeRule{"pod", "10.244.0.0/16", 8, 24}
                                  : RangeRule{"pod", "fd00:10:244::/56", 16, 64};
}

RangeRule service_rule(IpVersion version) {
  return version == IpVersion::v4 ? RangeRule{"Service", "10.96.0.0/16", 12, 28}
                                  : RangeRule{"Service", "fd00:10:96::/112", 108, 124};
}

std::vector<IpRange> ranges_in(std::string_view list) {
  std::vector<IpRange> ranges;
  for (const auto text : split(list, ',')) {
    auto range = IpRange::of(trim(text));
    if (std::ranges::count(ranges, range.version(), &IpRange::version) > 0) {
      throw Error{fmt::format("\"{}\" has two ranges of one IP family", list), "give one of each at most"};
    }
    ranges.push_back(std::move(range));
  }
  return ranges;
}

std::vector<IpVersion> versions_for(IpFamily family, const std::vector<IpRange>& given) {
  using enum IpVersion;
  const auto has = [&](IpVersion version) {
    return std::ranges::count(given, version, &IpRange::version) > 0;
  };
  if (family == IpFamily::automatic && has(v6)) family = has(v4) ? IpFamily::dual : IpFamily::ipv6;
  if (family == IpFamily::dual) {
    return given.size() > 1 && given[0].version() == v6 && given[1].version() == v4 ? std::vector{v6, v4}
                                                                                    : std::vector{v4, v6};
  }
  const auto only = family == IpFamily::ipv6 ? v6 : v4;
  for (const auto& range : given) {
    if (range.version() != only) {
      throw Error{fmt::format("the range {} is not of the cluster's IP family", range.to_string()),
                  "leave it out, or choose the family dual"};
    }
  }
  return {only};
}

IpRange chosen_range(const std::vector<IpRange>& given, const RangeRule& rule) {
  auto usual = IpRange::of(rule.usual);
  const auto found = std::ranges::find(given, usual.version(), &IpRange::version);
  if (found == given.end()) return usual;
  if (found->bits >= rule.fewest_bits && found->bits <= rule.most_bits) return *found;
  throw Error{fmt::format("the {} range {} is too {}", rule.kind, found->to_string(),
                          found->bits > rule.most_bits ? "small" : "large"),
              fmt::format("give it a prefix of {} to {} bits, like {}", rule.fewest_bits, rule.most_bits,
                          rule.usual)};
}

void require_apart(std::vector<IpRange> ranges) {
  const auto own = std::ssize(ranges);
  ranges.insert(ranges.end(),
                {hub_range(IpVersion::v4), hub_range(IpVersion::v6), IpRange::of("127.0.0.0/8")});
  for (auto one = ranges.begin(); one != ranges.begin() + own; ++one) {
    const auto other =
        std::find_if(one + 1, ranges.end(), [&](const IpRange& each) { return one->overlaps(each); });
    if (other == ranges.end()) continue;
    throw Error{fmt::format("the range {} overlaps {}, which is for {}", one->to_string(), other->to_string(),
                            other < ranges.begin() + own ? "Services" : "the control plane"),
                "choose ranges that lie apart"};
  }
}

}  // namespace

IpRange hub_range(IpVersion version) {
  return IpRange::of(version == IpVersion::v4 ? "10.0.2.0/24" : "fd00:10:0:2::/64");
}

net::IpAddress address_of(HubAddress role, IpVersion version) {
  return hub_range(version).address(static_cast<std::uint32_t>(role));
}

Network Network::choose(const Options& options) {
  const auto pods = ranges_in(options.pod_range);
  const auto services = ranges_in(options.service_range);
  auto given = services;
  given.insert(given.end(), pods.begin(), pods.end());
  Network network;
  for (const auto version : versions_for(options.ip_family, given)) {
    network.pod_ranges.push_back(chosen_range(pods, pod_rule(version)));
    network.service_ranges.push_back(chosen_range(services, service_rule(version)));
  }
  auto all = network.routed_ranges();
  all.insert(all.end(), network.service_ranges.begin(), network.service_ranges.end());
  require_apart(std::move(all));
  return network;
}

void Network::put_into(Options& options) const {
  options.pod_range = join(to_strings(pod_ranges), ",");
  options.service_range = join(to_strings(service_ranges), ",");
}

std::vector<IpRange> Network::routed_ranges() const {
  auto ranges = pod_ranges;
  if (std::ranges::count(ranges, IpVersion::v4, &IpRange::version) == 0)
    ranges.push_back(IpRange::of(pod_rule(IpVersion::v4).usual));
  return ranges;
}

int Network::capacity() const {
  int slots = most_nodes;
  for (const auto& range : pod_ranges)
    slots = std::min(slots, 1 << std::min(pod_rule(range.version()).most_bits - range.bits, 16));
  return slots;
}

IpRange Network::part_of(const IpRange& range, int slot) {
  return range.part(slot, pod_rule(range.version()).most_bits);
}

std::vector<IpRange> Network::pod_ranges_of(int slot) const {
  auto parts = pod_ranges;
  for (auto& range : parts) range = part_of(range, slot);
  return parts;
}

std::vector<net::IpAddress> Network::addresses_of(int slot) const {
  std::vector<net::IpAddress> addresses;
  addresses.reserve(pod_ranges.size());
  for (const auto& range : pod_ranges) addresses.push_back(node_address_in(range, slot));
  return addresses;
}

JsonObject Network::to_json() const {
  return {{"podRange", join(to_strings(pod_ranges), ",")},
          {"serviceRange", join(to_strings(service_ranges), ",")}};
}

Network Network::from(const Fields& fields) {
  return choose({.pod_range = fields.text("podRange"), .service_range = fields.text("serviceRange")});
}

std::string peer_host_of(const std::string& cluster_name) {
  return fmt::format("{}.{}", cluster_name, peer_domain);
}

}  // namespace slipway::cluster
