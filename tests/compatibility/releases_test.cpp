// What each release stored, took and printed. The samples are never edited.

#include <fmt/core.h>

#include <set>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

/// The parameter is the release.
class Samples : public testing::WithParamInterface<std::string> {
 protected:
  static Path sample(const std::string& name) {
    return source_directory() / "tests/compatibility/samples" / GetParam() / name;
  }

  static void unpack(const std::string& archive) {
    succeeding(run({"tar", "--extract", "--no-same-owner", "--file", sample(archive), "--directory",
                    state_directory()}));
  }

  /// The sample's slipway.yaml made the cluster.
  static void expect_whole(const std::string& name) {
    EXPECT_EQ(succeeding(slipway(
                  {"diff", "--cluster", name, "-f", sample("crd.yaml"), "-f", sample("objects.yaml")})),
              "");
    EXPECT_THAT(succeeding(slipway({"cluster", "addon", "list", name})),
                testing::ContainsRegex("declared +ready"));
    succeeding(slipway({"cluster", "addon", "disable", name, "declared"}));
    EXPECT_EQ(slipway({"diff", "--cluster", name, "-n", "tools", "-f", sample("addon.yaml")}).code, 1);
  }
};

class Released : public testing::Test, public Samples {};
class ReleasedOnAHost : public HostTest, public Samples {};

/// Like ".clusters[].name is a string".
void add_shape(const Json& value, const std::string& path, std::set<std::string>& shape) {
  for (const auto& member : members_at(value, {}))
    add_shape(member.value(), path + "." + std::string{member.key()}, shape);
  for (const auto& item : items_at(value, {})) add_shape(item, path + "[]", shape);
  if (value.is_primitive()) shape.insert(fmt::format("{} is {}", path, describe_type(value)));
}

TEST_P(Released, ItsClusterAndSnapshotOpenWhole) {
  unpack("state.tar.zst");
  succeeding(slipway({"cluster", "start", "stored"}));
  expect_whole("stored");
  succeeding(slipway({"cluster", "create", "copy", "--from", "stored", "--controllers", "none"}));
  expect_whole("copy");
}

TEST_P(Released, ItsFunctionProjectGivesTheSameObjects) {
  const Scratch scratch;
  scratch.write("orders/func.yaml", read_file(sample("func.yaml")));
  EXPECT_EQ(succeeding(slipway({"func", "deploy", "-p", scratch / "orders", "--dry-run", "--build=false"})),
            read_file(sample("function.yaml")));
}

// Each line is a command, a colon, and its flags.
TEST_P(Released, ItsCommandsHaveTheirFlags) {
  const auto text = read_file(sample("commands.txt"));
  for (const auto line : split(trim(text), '\n')) {
    const auto [command, flags, found] = cut(line, ": ");
    const auto help = succeeding(run({"sh", "-c", fmt::format("$0 {} --help", command), slipway_program()}));
    for (const auto flag : split(flags, ' ')) {
      EXPECT_THAT(help, testing::ContainsRegex(fmt::format("[ ,]{}[^a-z-]", flag))) << command;
    }
  }
}

// A line of output.txt is a shell command after "$ ", or a part of the JSON that the last one printed.
TEST_P(ReleasedOnAHost, ItsJsonOutputKeepsItsShape) {
  const auto text = read_file(sample("output.txt"));
  const auto path = fmt::format("{}:{}", slipway_program().parent_path().string(), search_path());
  std::set<std::string> shape;
  for (const auto line : split(trim(text), '\n')) {
    if (!line.starts_with("$ ")) {
      EXPECT_THAT(shape, testing::Contains(std::string{line}));
      continue;
    }
    const auto outcome =
        run({"env", "-C", scratch.path(), "sh", "-c", std::string{line.substr(2)}}, {},
            {{"PATH", path}, {"S", sample("")}, {"EXAMPLES", source_directory() / "examples"}});
    EXPECT_EQ(outcome.code, 0) << line << outcome.err;
    shape.clear();
    add_shape(parse_json_or_null(outcome.out), "", shape);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Released, testing::Values("0.1", "0.2"));
INSTANTIATE_TEST_SUITE_P(Each, ReleasedOnAHost, testing::Values("0.1", "0.2"));

}  // namespace
}  // namespace slipway::test
