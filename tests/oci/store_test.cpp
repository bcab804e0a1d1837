#include "slipway/oci/store.hpp"

#include <fcntl.h>

#include "slipway/base/environment.hpp"
#include "slipway/oci/image_archive.hpp"
#include "support/basics.hpp"
#include "support/image_files.hpp"

namespace slipway::test {
namespace {

TEST(ImageStore, KeepsWhatANameLeadsToAndFreesTheRest) {
  const oci::Store store{Deadline{}};
  const std::array names{oci::Reference::parse("app:1"), oci::Reference::parse("app:latest")};
  const auto blobs = [] { return list_directory(state_directory() / "images/blobs/sha256").size(); };
  const auto first = image_of({"base", "one"});
  store.add(first, names);
  const auto held = store.get(names[0]);
  store.add(image_of({"base", "two"}), {&names[1], 1});
  EXPECT_EQ(blobs(), 7);
  EXPECT_EQ(store.get(names[1].at(first.digest())).image.digest(), first.digest());

  EXPECT_THAT(error_of([&] { store.remove(std::array{names[0], oci::Reference::parse("other")}); }),
              HasSubstr("there is no image docker.io/library/other:latest"));
  EXPECT_EQ(store.list().size(), 2);
  store.remove({&names[0], 1});
  EXPECT_EQ(blobs(), 4);
  EXPECT_FALSE(store.find(names[0]));

  // One that was found before is still whole.
  const Scratch scratch;
  std::string tar;
  oci::write_image_archive({&held, 1}, [&](std::string_view bytes) { tar += bytes; }, Deadline{});
  const auto read = oci::read_image_archive(open_file(scratch.write("app.tar", tar), O_RDONLY).get(),
                                            "app.tar", oci::Platform::host(), {}, Deadline{});
  EXPECT_EQ(read.at(0).image.digest(), first.digest());
  EXPECT_THAT(read.at(0).names, ElementsAre(names[0]));
}

}  // namespace

}  // namespace slipway::test
