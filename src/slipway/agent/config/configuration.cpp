#include "slipway/agent/config/configuration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "slipway/base/parallel.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::agent {
namespace {

using namespace std::chrono_literals;

std::string version_of(const Json& object) {
  return kube::uid_of(object) + " " + kube::resource_version_of(object);
}

std::vector<Json> list_all(kube::Client& client, const kube::Collection& collection,
                           const Deadline& deadline) try {
  return client.list(collection, deadline).items;
} catch (const kube::ApiError& error) {
  throw Error{fmt::format("cannot list {} at {}: {}", collection.resource.plural, client.connection().server,
                          error.message()),
              error.code() == 404 ? "install the CRDs of deploy/agent/crds there" : error.hint()};
}

}  // namespace

void Configuration::add_sources(const InitTarget& target, Sources& sources) const {
  for (std::size_t index = 0; index < target.sources.size(); ++index) {
    const auto& name = target.sources[index];
    const auto found = templates.find(name);
    if (found != templates.end()) {
      sources.push_back(found->second);
    } else if (name.empty()) {
      throw Error{fmt::format("InitTarget {}: sources[{}] names no template", target.name, index),
                  "write it like: - template: {name: NAME}"};
    } else {
      throw Error{fmt::format("InitTarget {}: there is no InitTemplate \"{}\"", target.name, name),
                  "create it, or correct the name"};
    }
  }
}

std::shared_ptr<const Configuration> ConfigurationReader::read_after(Clock::time_point time,
                                                                     const Deadline& deadline) {
  std::unique_lock lock{mutex_};
  const auto is_fresh = [this, since = std::max(time, changed_)] {
    return latest_ && latest_began_ >= since;
  };
  finished_.wait(lock, deadline.stop(), [&] { return !reading_ || is_fresh(); });
  deadline.throw_if_cancelled();
  if (is_fresh()) return latest_;

  reading_ = true;
  lock.unlock();
  const auto began = Clock::now();
  const auto finish = [&] {
    lock.lock();
    reading_ = false;
    finished_.notify_all();
  };
  try {
    auto configuration = read(deadline.at_most(30s));
    finish();
    latest_began_ = began;
    return latest_ = std::move(configuration);
  } catch (...) {
    finish();
    throw;
  }
}

void ConfigurationReader::note_change() {
  const std::scoped_lock lock{mutex_};
  changed_ = Clock::now();
}

std::shared_ptr<const Configuration> ConfigurationReader::read(const Deadline& deadline) {
  std::array<std::vector<Json>, 2> lists;
  parallel_for(2, 2, [&](std::size_t i) {
    lists.at(i) = list_all(client_, i == 0 ? targets() : templates(), deadline);
  });

  Configuration configuration;
  std::set<std::string> named;
  for (const auto& object : lists[0]) {
    const auto& target = configuration.targets.emplace_back(InitTarget::from_json(object));
    named.insert(target.sources.begin(), target.sources.end());
  }
  std::ranges::sort(configuration.targets, {}, &InitTarget::name);

  for (const auto& listed : lists[1]) {
    const auto name = kube::name_of(listed);
    if (!named.contains(name)) continue;
    if (parsed_[name].version != version_of(listed)) {
      const auto object = client_.get(init_templates(), {}, name, deadline);
      if (!object) continue;
      parsed_[name] = {version_of(*object),
                       std::make_shared<InitTemplate>(
                           name, text_at(*object, {"spec", "template"}),
                           gotemplate::TemplateOptions{.allow_environment = allow_environment_})};
    }
    configuration.templates[name] = parsed_[name].content;
  }
  std::erase_if(parsed_, [&](const auto& each) { return !configuration.templates.contains(each.first); });
  return std::make_shared<Configuration>(std::move(configuration));
}

}  // namespace slipway::agent
