#include "slipway/oci/image_archive.hpp"

#include <fcntl.h>

#include <algorithm>

#include "support/basics.hpp"
#include "support/image_files.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using oci::Platform;

std::vector<oci::ArchivedImage> read(const std::string& bytes, const Platform& platform = Platform::host(),
                                     const Progress& progress = {}) {
  const Scratch scratch;
  const auto file = open_file(scratch.write("image.tar", bytes), O_RDONLY);
  return oci::read_image_archive(file.get(), "image.tar", platform, progress, Deadline{1min});
}

std::string refusal_of(const ImageFiles& files) {
  return error_of([&] { read(to_tar(files)); });
}

std::vector<std::string> names_of(const oci::ArchivedImage& image) {
  std::vector<std::string> names;
  for (const auto& name : image.names) names.push_back(name.to_string());
  return names;
}

std::string digest_of(const Json& entry) {
  return text_at(entry, {"digest"});
}

TEST(ImageArchive, DockersKeepsTheImagesIdWithPlainOrCompressedLayers) {
  for (const auto packing : {oci::Packing::plain, oci::Packing::gzip}) {
    const auto image = image_of({"one", "two"}, Platform::host(), packing);
    const auto found = read(to_tar(docker_archive(image, "app:1"))).at(0);
    EXPECT_EQ(found.names.at(0).to_string(), "docker.io/library/app:1");
    EXPECT_EQ(found.image.digest(), image.digest());
  }
}

TEST(ImageArchive, DockersMayLinkOneLayerToAnother) {
  const auto layer = image_of({"same"}, Platform::host(), oci::Packing::plain);
  const auto image = oci::Image::assemble(layer.config, {layer.layers[0], layer.layers[0]});
  const Scratch scratch;
  for (const auto& [name, content] : docker_archive(image, "app")) scratch.write(name, content);
  remove_tree(scratch / "1/layer.tar");
  std::filesystem::create_symlink("../0/layer.tar", scratch / "1/layer.tar");
  EXPECT_EQ(read(run({"tar", "-c", "--zstd", "-C", scratch.path(), "."}).out).at(0).image.digest(),
            image.digest());

  remove_tree(scratch / "1/layer.tar");
  std::filesystem::create_symlink("/etc/passwd", scratch / "1/layer.tar");
  EXPECT_THAT(error_of([&] { read(run({"tar", "-c", "-C", scratch.path(), "."}).out); }),
              HasSubstr("it lacks 1/layer.tar"));
}

TEST(ImageArchive, ALayoutNeedsOnlyOurPlatformsBlobs) {
  const auto foreign = image_of({"theirs"}, {.architecture = "s390x"});
  const auto ours = image_of({"ours"});
  auto files = oci_archive({foreign, ours}, "registry.test/app:1");
  files.erase("blobs/sha256/" + foreign.digest().substr(7));
  const auto found = read(to_tar(files)).at(0);
  EXPECT_EQ(found.names.at(0).to_string(), "registry.test/app:1");
  EXPECT_EQ(found.image.digest(), ours.digest());

  EXPECT_THAT(refusal_of(oci_archive({foreign}, "app:1")), HasSubstr("only for linux/s390x"));
  EXPECT_THAT(refusal_of(docker_archive(foreign, "app:1")), HasSubstr("an image for linux/s390x"));
}

TEST(ImageArchive, TheNearestVariantThatRunsIsTakenInAnyOrder) {
  struct Case {
    std::string wanted;
    std::vector<std::string> offered;
    std::string taken;
  };
  for (auto [wanted, offered, taken] :
       std::vector<Case>{{"amd64", {"amd64/v3", "amd64/v2", "amd64"}, "amd64"},
                         {"amd64", {"amd64/v2", "386", "amd64/v1"}, "amd64/v1"},
                         {"arm64", {"arm64/v9", "arm/v7", "arm64/v8"}, "arm64/v8"},
                         {"arm/v7", {"arm/v5", "arm/v6", "arm/v8"}, "arm/v6"},
                         {"arm/v7", {"arm/v6", "arm/v7"}, "arm/v7"},
                         {"arm/v6", {"arm/v7", "arm/v6"}, "arm/v6"}}) {
    for (int turn = 0; turn < 2; ++turn, std::ranges::reverse(offered)) {
      std::vector<oci::Image> images;
      images.reserve(offered.size());
      for (const auto& each : offered) images.push_back(image_of({each}, Platform::parse(each)));
      EXPECT_EQ(read(to_tar(oci_archive(images, "app:1")), Platform::parse(wanted)).at(0).image.digest(),
                image_of({taken}, Platform::parse(taken)).digest())
          << wanted << " takes " << taken;
    }
  }
  const auto later = to_tar(oci_archive({image_of({"v7"}, Platform::parse("arm/v7"))}, "app:1"));
  EXPECT_THAT(error_of([&] { read(later, Platform::parse("arm/v6")); }), HasSubstr("only for linux/arm/v7"));
}

TEST(ImageArchive, AnImageKeepsTheIndexesThatLeadToIt) {
  const Platform other{.architecture = "s390x"};
  const auto ours = image_of({"ours"});
  Layout layout;
  const auto foreign = layout.add_index(JsonArray(1, Layout::absent(other)));
  const auto inner = layout.add_index({layout.add(image_of({"theirs"}, other), {}), layout.add(ours, {})});
  const auto outer = layout.add_index({Layout::absent(Platform::host()), foreign, inner});
  EXPECT_THAT(read(to_tar(layout.files(JsonArray(1, outer)))).at(0).digests(),
              ElementsAre(ours.digest(), digest_of(inner), digest_of(outer)));

  const auto flat = layout.files({Layout::absent(other), layout.add(ours, Platform::host())});
  EXPECT_THAT(read(to_tar(flat)).at(0).digests(),
              ElementsAre(ours.digest(), "sha256:" + sha256_hex(flat.at("index.json"))));
}

TEST(ImageArchive, EachNameGoesToItsNewestImage) {
  const auto old = image_of({"old"});
  const auto image = image_of({"new"});
  Layout layout;
  const auto entry = layout.add(image, Platform::host());
  auto files =
      layout.files({Layout::named(layout.add(old, Platform::host()), "app:1"), Layout::named(entry, "app:1"),
                    Layout::named(entry, "other.test/app@" + image.digest()),
                    Layout::named(entry, image.config_blob->descriptor().digest),
                    Layout::named(Layout::absent({.architecture = "s390x"}), "app:big")});
  files["manifest.json"] = to_json(
      JsonArray(1, JsonObject{{"Config", "blobs/sha256/" + image.config_blob->descriptor().digest.substr(7)},
                              {"RepoTags", JsonArray{"app:1", "app:docker"}}}));
  ProgressLog log;
  const auto found = read(to_tar(files), Platform::host(), log.progress());
  ASSERT_EQ(found.size(), 1);
  EXPECT_THAT(found[0].digests(), ElementsAre(image.digest()));
  EXPECT_THAT(names_of(found[0]), ElementsAre("docker.io/library/app:1", "other.test/app@" + image.digest(),
                                              "docker.io/library/app:docker"));
  EXPECT_THAT(log.text(), HasSubstr("app:big is left out"));
  EXPECT_THAT(
      error_of([&] { oci::with_names(found, "image.tar", oci::Reference::parse("app@" + old.digest())); }),
      HasSubstr("wrong digest"));
}

TEST(ImageArchive, EveryAlteredOrMissingFileIsNoticed) {
  const auto image = image_of({"one", "two"});
  for (const auto& whole : {docker_archive(image, "app:1"), oci_archive({image}, "app:1")}) {
    for (const auto& [name, content] : whole) {
      if (name == "oci-layout") continue;
      auto files = whole;
      files[name][content.size() - 1] ^= 1;
      EXPECT_THAT(refusal_of(files), StartsWith("image.tar: ")) << name;
      files.erase(name);
      EXPECT_THAT(refusal_of(files), StartsWith("image.tar: ")) << name;
    }
  }
}

TEST(ImageArchive, OtherFilesAreRefusedByName) {
  const auto tar = to_tar(docker_archive(image_of({"one"}), "app:1"));
  for (const auto& bytes :
       {std::string{"plain text"}, tar.substr(0, 1300), run({"gzip"}, tar).out.substr(0, 200)}) {
    EXPECT_THAT(error_of([&] { read(bytes); }), HasSubstr("image.tar is damaged, or no tar archive"));
  }
  EXPECT_THAT(refusal_of({{"etc/passwd", ""}}), HasSubstr("not docker export"));
  EXPECT_THAT(refusal_of({{"manifest.json", "[]"}}), HasSubstr("holds no image"));
}

}  // namespace
}  // namespace slipway::test
