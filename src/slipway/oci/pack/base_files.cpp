#include "slipway/oci/pack/base_files.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/tls/ca_bundle.hpp"

namespace slipway::oci {
namespace {

using archive::Tree;

constexpr auto directory_apart = "/.slipway/lib";
constexpr auto authorities_file = "/etc/ssl/certs/ca-certificates.crt";
constexpr auto usual_path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
constexpr std::size_t files_at_once = 4;

}  // namespace

Tree essentials(const std::string& user, const std::string& group) {
  Tree tree;
  tree.add_text("etc/passwd",
                "root:x:0:0::/:/sbin/nologin\n" +
                    (user == "0" ? "" : fmt::format("nonroot:x:{}:{}::/tmp:/sbin/nologin\n", user, group)));
  tree.add_text("etc/group", "root:x:0:\n" + (group == "0" ? "" : fmt::format("nonroot:x:{}:\n", group)));
  tree.add_text("etc/nsswitch.conf", "hosts: files dns\n");
  tree.add_directory("tmp", 01777);
  if (const auto bundle = net::system_authorities()) tree.add_from_host(authorities_file, *bundle);
  return tree;
}

Tree libraries_in_place(std::span<const Path> files, const Progress& progress, const Deadline& deadline,
                        const Path& bundled) {
  std::vector<Linkage> linkages(files.size());
  parallel_for(files.size(), files_at_once, [&](std::size_t index) {
    try {
      linkages[index] = read_linkage(files[index], deadline).value_or(Linkage{});
    } catch (const Error& error) {
      progress.warning(error.message());
    }
  });

  std::map<std::string, Path> libraries;
  Tree tree;
  for (const auto& linkage : linkages) {
    if (linkage.architecture != host_architecture()) continue;
    libraries.insert(linkage.libraries.begin(), linkage.libraries.end());
    // A file of debugging symbols has the entry for a loader, but not its path.
    if (linkage.loader.is_absolute()) tree.add_from_host(linkage.loader, linkage.loader);
  }
  if (!bundled.empty()) {
    std::erase_if(libraries, [inside = canonical(bundled) / ""](const auto& library) {
      return library.second.string().starts_with(inside.string());
    });
  }
  // Beside the C library, the loader looks without being told.
  const auto directory =
      libraries.contains("libc.so.6") ? libraries["libc.so.6"].parent_path() : Path{"/lib"};
  for (const auto& [name, source] : libraries) tree.add_from_host(directory / name, source);
  return tree;
}

LibrariesApart libraries_apart(const Linkage& linkage) {
  if (linkage.loader.empty()) return {};
  const auto loader = directory_apart / linkage.loader.filename();
  LibrariesApart apart{.launcher = {loader, "--library-path", directory_apart}};
  apart.files.add_from_host(loader, linkage.loader);
  for (const auto& [name, source] : linkage.libraries) {
    apart.files.add_from_host(Path{directory_apart} / name, source);
  }
  return apart;
}

Json bare_configuration(const Platform& platform) {
  Json configuration = platform.to_json();
  set_variable(configuration, usual_path);
  set_variable(configuration, std::string{"SSL_CERT_FILE="} + authorities_file);
  return configuration;
}

void set_variable(Json& configuration, const std::string& setting) {
  auto environment = strings_at(configuration, {"config", "Env"});
  std::erase_if(environment,
                [&](const auto& other) { return cut(other, "=").before == cut(setting, "=").before; });
  environment.push_back(setting);
  set_at(configuration, {"config", "Env"}, to_json_array(environment));
}

void add_history(Json& configuration, std::size_t layers, std::string_view created_by) {
  if (auto* history = find_at(configuration, {"history"}); history != nullptr && history->is_array()) {
    history->get_array().insert(history->get_array().end(), layers,
                                JsonObject{{"created", "1970-01-01T00:00:00Z"}, {"created_by", created_by}});
  }
}

}  // namespace slipway::oci
