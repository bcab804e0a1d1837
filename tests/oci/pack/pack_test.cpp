#include "slipway/oci/pack/pack.hpp"

#include "support/basics.hpp"
#include "support/image_files.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"
#include "support/registry.hpp"

namespace slipway::test {
namespace {

std::string files_in(const oci::Layer& layer) {
  return run({"tar", "-tz"}, layer.blob->open(Deadline{}).head(layer.blob->descriptor().size)).out;
}

TEST(Pack, AProgramComesLastAfterItsLibraries) {
  const auto image = oci::pack({.program = "/bin/bash", .arguments = {"-c", ""}}, Deadline{});
  ASSERT_EQ(image.layers.size(), 3);
  EXPECT_THAT(files_in(image.layers[0]), AllOf(HasSubstr("etc/passwd\n"), HasSubstr("tmp/\n")));
  EXPECT_THAT(files_in(image.layers[1]), AllOf(HasSubstr("/libc.so.6\n"), HasSubstr("/ld-linux")));
  EXPECT_EQ(files_in(image.layers[2]), "bash\n");
  EXPECT_EQ(text_at(image.config, {"config", "User"}), "65532:65532");
  EXPECT_THAT(strings_at(image.config, {"config", "Entrypoint"}), ElementsAre("/bash"));
  EXPECT_THAT(strings_at(image.config, {"config", "Cmd"}), ElementsAre("-c", ""));
}

TEST(Pack, AnAddedProgramBringsItsLibrariesToo) {
  EXPECT_EQ(oci::pack({.program = component("busybox")}, Deadline{}).layers.size(), 2);
  const auto image =
      oci::pack({.program = component("busybox"), .additions = {{"/bin/bash", "/bin/"}}}, Deadline{});
  EXPECT_THAT(files_in(image.layers.at(1)), HasSubstr("/libc.so.6\n"));
  EXPECT_EQ(files_in(image.layers.at(2)), "bin/bash\n");
}

TEST(Pack, ABaseKeepsItsSettingsAndItsOwnLibraries) {
  auto base = image_of({"base"});
  set_at(base.config, {"config"},
         parse_json(R"({"Env": ["A=old", "B=kept"], "WorkingDir": "/w", "Cmd": ["old"]})"));
  const auto image = oci::pack({.program = "/bin/bash",
                                .environment = {"A=new=1"},
                                .base = [&](const oci::Platform&) { return base; }},
                               Deadline{});
  EXPECT_EQ(image.layers.at(0).diff_id, base.layers[0].diff_id);
  EXPECT_THAT(files_in(image.layers.at(1)), testing::MatchesRegex("(\\.slipway/lib/[^/\n]+\n)+"));
  EXPECT_THAT(strings_at(image.config, {"config", "Env"}), ElementsAre("B=kept", "A=new=1"));
  EXPECT_THAT(strings_at(image.config, {"config", "Cmd"}), IsEmpty());
  EXPECT_EQ(text_at(image.config, {"config", "WorkingDir"}), "/w");
}

TEST(Pack, AFileThatChangesBeforeItIsSentIsNoticed) {
  const Scratch scratch;
  archive::Tree tree;
  tree.add_from_host("file", scratch.write("file", "one"));
  const auto layer = oci::make_layer(tree, oci::Packing::plain, Deadline{});
  scratch.write("file", "two");
  EXPECT_THAT(error_of([&] { layer.blob->open(Deadline{}); }), HasSubstr("changed while they were packed"));
}

class AddedLinks : public testing::Test {
 protected:
  /// Packs the directory "www" as /srv/www, with one link in it.
  std::string outcome(const Path& target, std::vector<oci::PackOptions::Addition> additions = {}) const {
    remove_tree(scratch / "www/link");
    create_symlink(target, scratch.path() / "www/link");
    additions.push_back({scratch / "www/", "/srv/www/"});
    return error_of([&] {
      oci::pack({.program = component("busybox"),
                 .additions = additions,
                 .base = base,
                 .packing = oci::Packing::plain},
                Deadline{});
    });
  }

  Scratch scratch;
  Path inside = scratch.write("www/pages/inside", "");
  Path outside = scratch.write("assets/outside", "");
  std::function<oci::Image(const oci::Platform&)> base;
};

TEST_F(AddedLinks, StayIfTheyWorkInTheImage) {
  for (const auto* target : {"pages/inside", "pages/../pages", ".", "made-later", "../www/pages",
                             "/srv/www/pages/inside", "/busybox", "../../busybox", "/tmp", "/dev/stdout"}) {
    EXPECT_EQ(outcome(target), "no error") << target;
  }
  EXPECT_EQ(outcome("../assets/outside", {{scratch / "assets", "/srv/assets"}}), "no error");
  EXPECT_EQ(outcome("../assets/outside", {{outside, "/srv/assets/"}}), "no error");
  EXPECT_EQ(outcome(outside, {{outside, outside}}), "no error");
}

TEST_F(AddedLinks, AreRefusedIfTheyWouldDangleOrChangeTheirMeaning) {
  EXPECT_THAT(outcome("../assets/outside"),
              AllOf(HasSubstr("www/link leads out"),
                    HasSubstr("add " + outside.string() + " as /srv/assets/outside")));
  create_directory_symlink(".", scratch.path() / "www/self");
  for (const auto& target : std::vector<Path>{"../assets", "..", "../absent", "/absent", "/srv/www/link",
                                              "self/../assets", outside, inside}) {
    EXPECT_THAT(outcome(target), HasSubstr("www/link leads out")) << target;
  }
  EXPECT_THAT(outcome("../assets/outside", {{inside, "/srv/assets/outside"}}), HasSubstr("leads out"));
}

TEST_F(AddedLinks, MayLeadIntoTheBase) {
  archive::Tree lower;
  lower.add_text("usr/bin/kept", "");
  lower.add_text("usr/bin/removed", "");
  lower.add_link("bin", "usr/bin");
  archive::Tree upper;
  upper.add_text("usr/bin/.wh.removed", "");
  base = [&](const oci::Platform& platform) {
    return oci::Image::assemble(platform.to_json(), {oci::make_layer(lower, oci::Packing::gzip, Deadline{}),
                                                     oci::make_layer(upper, oci::Packing::gzip, Deadline{})});
  };
  EXPECT_EQ(outcome("/bin/kept"), "no error");
  EXPECT_THAT(outcome("/bin/removed"), HasSubstr("leads out"));
}

TEST(PackCommand, GivesOneDigestFromAnyPlaceAndSendsOnlyWhatIsNew) {
  const Registry registry;
  const auto pack = [&](const std::string& settings) {
    const Scratch scratch;
    copy_path("/bin/echo", scratch / "echo");
    const auto outcome = slipway({"image", "pack", scratch / "echo", "--tag", registry.host() + "/app", "-o",
                                  "json", "--add", scratch.write("a:b", settings) + ":/etc/settings"},
                                 {}, {{"SLIPWAY_CACHE_DIR", scratch / "cache"}});
    return parse_json(outcome.out).at("images").at(0);
  };
  const auto first = pack("one");
  const auto again = pack("one");
  EXPECT_EQ(again.at("digest"), first.at("digest"));
  EXPECT_EQ(again.at("blobsSent"), 0);
  EXPECT_EQ(pack("two").at("blobsSent"), 2);  // the layer, and the configuration that lists it
}

TEST(PackCommand, RefusesBadInputBeforeAnyRequest) {
  const Scratch scratch;
  const Registry registry;
  for (const auto& [words, reason] : std::vector<std::pair<Words, std::string>>{
           {{scratch / "absent"}, "No such file"},
           {{scratch.path()}, "not a regular file"},
           {{scratch.script("script", "true")}, "name a --base"},
           {{"true", "--user", "nobody"}, "not a user's number"},
           {{"true", "--user", "99999999999"}, "not a user's number"},
           {{scratch.write("plain", read_file("/bin/true"))}, "chmod +x"},
           {{"true", "--add", "/etc/passwd:/true/file"}, "since the program is /true"},
           {{"true", "--env", "NAME"}, "NAME=VALUE"},
           {{"true", "--add", "file:relative"}, "absolute destination"},
           {{"true", "--add", scratch / "absent:/x"}, "No such file"},
           {{"true", "--add", "/dev/null:/x"}, "neither a file"},
           {{"true", "--base", "UPPER"}, "lower case"}}) {
    Words all{"image", "pack", "--tag", registry.host() + "/app"};
    all.insert(all.end(), words.begin(), words.end());
    const auto outcome = slipway(all);
    EXPECT_NE(outcome.code, 0);
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
  EXPECT_THAT(registry.stored("app", ""), IsEmpty());
}

}  // namespace
}  // namespace slipway::test
