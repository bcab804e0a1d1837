#include "slipway/oci/image_archive.hpp"

#include <fcntl.h>

#include "support/basics.hpp"
#include "support/image_files.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using oci::Platform;

std::vector<oci::ArchivedImage> read(const std::string& bytes) {
  const Scratch scratch;
  const auto file = open_file(scratch.write("image.tar", bytes), O_RDONLY);
  return oci::read_image_archive(file.get(), "image.tar", Platform::host(), {}, Deadline{1min});
}

std::string refusal_of(const ImageFiles& files) {
  return error_of([&] { read(to_tar(files)); });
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
