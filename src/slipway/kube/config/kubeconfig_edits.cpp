#include "slipway/kube/config/kubeconfig_edits.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "slipway/base/backoff.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/edit/yaml_editor.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/kube/config/own_cluster.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::kube {
namespace {

using namespace std::chrono_literals;

constexpr std::array entry_lists{"clusters", "users", "contexts"};

/// kubectl's lock is the existence of a file.
class KubectlLock {
 public:
  KubectlLock(const Path& file, const Deadline& deadline) : path_{file.string() + ".lock"} {
    const auto take = [this] {
      if (Fd{open(path_.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0)}) return true;
      if (errno != EEXIST) throw_system_error("cannot create " + path_.string());
      return false;
    };
    if (poll_until({2ms, 100ms}, deadline, take)) return;
    throw Error{file.string() + " is locked",
                fmt::format("if no kubectl is changing it, remove {}", path_.string())};
  }
  KubectlLock(const KubectlLock&) = delete;
  KubectlLock& operator=(const KubectlLock&) = delete;
  ~KubectlLock() { unlink(path_.c_str()); }

 private:
  Path path_;
};

void edit_kubeconfig(const Path& file, const Deadline& deadline, const std::function<void(Json&)>& change) {
  const KubectlLock lock{file, deadline};
  const bool exists = path_exists(file);
  document::YamlEditor editor{exists ? read_file(file) : "", file};
  Json content = editor.value();
  if (content.is_null()) content = JsonObject{{"apiVersion", "v1"}, {"kind", "Config"}};
  if (!content.is_object())
    throw Error{fmt::format("{} is no kubeconfig: it holds {}", file.string(), describe_type(content))};
  for (const auto* list : entry_lists) {
    const auto& entries = value_at(content, {list});
    if (!entries.is_null() && !entries.is_array()) {
      throw Error{
          fmt::format("{} is no kubeconfig: its {} are {}", file.string(), list, describe_type(entries))};
    }
  }
  change(content);
  if (content == editor.value()) return;
  editor.assign(content);
  exists ? rewrite_file(file, editor.bytes()) : write_file_durably(file, editor.bytes());
}

Json* find_entry(Json& content, const char* list, const std::string& name) {
  auto* entries = find_at(content, {list});
  if (entries == nullptr || !entries->is_array()) return nullptr;
  auto* found =
      std::ranges::find(entries->get_array(), name, [](const Json& each) { return text_at(each, {"name"}); });
  return found == entries->get_array().end() ? nullptr : found;
}

std::string authority_of(const Json* cluster) {
  return cluster == nullptr
             ? ""
             : from_base64(text_at(*cluster, {"cluster", "certificate-authority-data"})).value_or("");
}

}  // namespace

std::vector<Path> kubeconfig_files() {
  std::vector<Path> files;
  const auto list = env("KUBECONFIG").value_or("");
  for (const auto entry : split(list, ':')) {
    if (!entry.empty()) files.push_back(std::filesystem::absolute(entry));
  }
  if (files.empty()) files.push_back(home_directory() / ".kube/config");
  return files;
}

Path file_to_edit(const std::vector<Path>& files) {
  const auto existing = std::ranges::find_if(files, path_exists);
  return existing != files.end() ? *existing : files.back();
}

void merge_context(const Path& file, const Connection& connection, const std::string& name,
                   const Deadline& deadline) {
  const auto own = document::read_values(format_kubeconfig(connection, name), "a kubeconfig").at(0);
  make_private_directories(file.parent_path());
  edit_kubeconfig(file, deadline, [&](Json& content) {
    const bool is_ours = is_own_cluster({.ca_pem = authority_of(find_entry(content, "clusters", name))});
    for (const auto* list : entry_lists) {
      const auto& wanted = items_at(own, {list}).front();
      auto* present = find_entry(content, list, name);
      if (present == nullptr) {
        if (value_at(content, {list}).is_null()) set_at(content, {list}, JsonArray{});
        content.at(list).as_array().push_back(wanted);
      } else if (!is_ours && *present != wanted) {
        throw Error{
            fmt::format("{} has \"{}\" among its {}, and that is not Slipway's", file.string(), name, list),
            "rename or delete that entry"};
      } else if (std::string_view{list} != "contexts") {  // the user may have chosen a namespace
        *present = wanted;
      }
    }
    set_at(content, {"current-context"}, Json(name));
  });
}

void remove_context(const Path& file, const std::string& ca_pem, const std::string& name,
                    const Deadline& deadline) {
  if (!path_exists(file)) return;
  edit_kubeconfig(file, deadline, [&](Json& content) {
    if (authority_of(find_entry(content, "clusters", name)) != ca_pem) return;
    for (const auto* list : entry_lists) {
      if (const auto* entry = find_entry(content, list, name)) content.at(list).as_array().erase(entry);
    }
    // No other takes its place: the next command would go to a cluster that no one has chosen.
    if (text_at(content, {"current-context"}) == name) set_at(content, {"current-context"}, Json(""));
  });
}

}  // namespace slipway::kube
