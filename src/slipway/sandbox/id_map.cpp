#include "slipway/sandbox/id_map.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::sandbox {
namespace {

using namespace std::chrono_literals;

/// Above what useradd, systemd-nspawn and LXD hand out, and below 2^31, where some programs go wrong.
constexpr std::uint32_t range_for_root = 0x7000'0000;
constexpr std::uint32_t subordinate_count = id_count - 1;

std::string user_name() {
  const auto account = own_account();
  return account ? account->name : std::to_string(geteuid());
}

std::string table_in(const Path& file) {
  return path_exists(file) ? read_file(file) : "";
}

struct Row {
  std::string_view owner;
  std::int64_t first;
  std::int64_t count;
};

std::vector<Row> rows_of(std::string_view table) {
  std::vector<Row> rows;
  for (const auto line : split(table, '\n')) {
    const auto fields = split(trim(line), ':');
    if (fields.size() != 3) continue;
    const auto first = parse_integer(fields[1]).value_or(0);
    const auto count = parse_integer(fields[2]).value_or(0);
    if (first > 0 && count > 0 && first < UINT32_MAX - count) rows.push_back({fields[0], first, count});
  }
  return rows;
}

Error missing_range(const std::string& name, const std::string& both_tables) {
  std::int64_t free = 100'000;
  for (const auto& row : rows_of(both_tables)) free = std::max(free, row.first + row.count);
  return Error{fmt::format("/etc/subuid and /etc/subgid must each give {} a range of at least {} IDs", name,
                           subordinate_count),
               fmt::format("sudo usermod --add-subuids {0}-{1} --add-subgids {0}-{1} {2}", free,
                           free + id_count - 1, name)};
}

}  // namespace

std::optional<std::uint32_t> find_subordinate_range(std::string_view table, std::string_view name,
                                                    uid_t user) {
  for (const auto& row : rows_of(table)) {
    if ((row.owner == name || row.owner == std::to_string(user)) && row.count >= subordinate_count) {
      return row.first;
    }
  }
  return std::nullopt;
}

IdMap IdMap::for_this_user() {
  if (geteuid() == 0) return {{range_for_root, range_for_root + 1}, {range_for_root, range_for_root + 1}};
  const auto name = user_name();
  const auto user_table = table_in("/etc/subuid");
  const auto group_table = table_in("/etc/subgid");
  const auto users = find_subordinate_range(user_table, name, geteuid());
  const auto groups = find_subordinate_range(group_table, name, geteuid());
  if (!users || !groups) throw missing_range(name, user_table + "\n" + group_table);
  return {{geteuid(), *users}, {getegid(), *groups}};
}

void IdMap::write_to(pid_t process) const {
  for (const auto& [kind, range] : {std::pair{"uid", users_}, std::pair{"gid", groups_}}) {
    if (geteuid() == 0) {
      try {
        write_all(open_file(fmt::format("/proc/{}/{}_map", process, kind), O_WRONLY).get(),
                  fmt::format("0 {} {}", range.root, id_count));
      } catch (const Error& error) {
        throw Error{fmt::format("cannot map the IDs from {}: {}", range.root, error.message()),
                    "in a container, run it with --privileged and without a user namespace of its own"};
      }
      continue;
    }
    Command command{
        .arguments = {
            find_system_program(fmt::format("new{}map", kind)).value_or(fmt::format("new{}map", kind))}};
    for (const std::int64_t number :
         std::initializer_list<std::int64_t>{process, 0, range.root, 1, 1, range.first, subordinate_count}) {
      command.arguments.push_back(std::to_string(number));
    }
    run_checked(command, Deadline{1min});
  }
}

void IdMap::give_to_root(const Path& path) const {
  if (geteuid() == 0 && lchown(path.c_str(), users_.root, groups_.root) != 0) {
    throw_system_error("cannot change the owner of " + path.string());
  }
}

std::string IdMap::to_string() const {
  return fmt::format("users {} and {}, groups {} and {}", users_.root, users_.first, groups_.root,
                     groups_.first);
}

void remove_sandbox_tree(const Path& path) {
  try {
    return remove_tree(path);
  } catch (const Error&) {
    if (geteuid() == 0) throw;
  }
  try {
    const auto ids = IdMap::for_this_user();
    run_checked({.arguments = {find_system_program("rm").value_or("rm"), "-rf", "--", path},
                 .new_namespaces = CLONE_NEWUSER,
                 .on_created = [&](pid_t process) { ids.write_to(process); }},
                Deadline{});
  } catch (const Error& error) {
    throw Error{fmt::format("cannot remove {}: {}", path.string(), error.message()),
                "if your ranges in /etc/subuid or /etc/subgid have changed, remove that directory as root"};
  }
}

}  // namespace slipway::sandbox
