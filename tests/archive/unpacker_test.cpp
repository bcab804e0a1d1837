#include "slipway/archive/unpacker.hpp"

#include "slipway/archive/tar_writer.hpp"
#include "support/basics.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

class Unpacker : public testing::Test {
 protected:
  static FileSlice slice_of(const archive::Tree& tree) {
    Spool spool;
    tree.write([&](std::string_view bytes) { spool.append(bytes); }, Deadline{});
    return spool.cut();
  }

  std::string files_in(const Path& directory) const {
    return run({"sh", "-c", R"(cd "$0" && find . ! -type d -printf '%P %y\n' | LC_ALL=C sort)",
                scratch / directory})
        .out;
  }

  Scratch scratch;
  archive::Unpacker unpacker{scratch / "out", mebibyte};
};

TEST_F(Unpacker, NoLinkLeadsAnEntryOutside) {
  scratch.write("outside/secret", "x");
  make_private_directories(scratch / "out");
  std::filesystem::create_symlink(scratch / "outside", scratch / "out/old");
  archive::Tree tree;
  tree.add_link("data/door", scratch / "outside");
  tree.add_link("data/peek", "../../outside/secret");
  tree.add_link("data/twin", "door/file");
  for (const auto* path : {"data/door/file", "data/old/file", "elsewhere/file"}) {
    tree.add_text(path, "content");
  }

  archive::TarReader reader{slice_of(tree), "archive", Deadline{}};
  EXPECT_THAT(unpacker.unpack(reader, "/data"), ElementsAre("door", "peek"));
  EXPECT_EQ(files_in("out"), "door/file f\nold/file f\ntwin f\n");
  EXPECT_EQ(files_in("outside"), "secret f\n");
}

TEST_F(Unpacker, AClimbingPathOrTooMuchIsRefused) {
  const auto file = scratch.write("in/file", "x");
  run({"tar", "-cPf", scratch / "a.tar", "-C", scratch / "in", "--transform=s,^,a/../../,", "file"});
  archive::TarReader climbing{FileSlice::open(scratch / "a.tar"), "archive", Deadline{}};
  EXPECT_THAT(error_of([&] { unpacker.unpack(climbing); }), HasSubstr("leads out of its folder"));

  archive::Tree tree;
  tree.add_text("file", std::string(mebibyte / 4, 'x'));
  for (const auto* name : {"a", "b", "c", "d"}) tree.add_link(name, "file");
  archive::TarReader multiplying{slice_of(tree), "archive", Deadline{}};
  EXPECT_THAT(error_of([&] { unpacker.unpack(multiplying); }), HasSubstr("past the limit of 1 MiB"));
}

TEST_F(Unpacker, WhiteoutsRemoveWhatEarlierLayersBrought) {
  scratch.write("beside", "x");
  std::array<archive::Tree, 2> layers;
  for (const auto* path : {"gone", "kept", "opaque/old"}) layers[0].add_text(path, "");
  for (const auto* path : {".wh.gone", ".wh...", ".wh.", "opaque/+new", "opaque/.wh..wh..opq"}) {
    layers[1].add_text(path, "");
  }
  for (const auto& layer : layers) {
    archive::TarReader reader{slice_of(layer), "layer", Deadline{}};
    unpacker.unpack_layer(reader);
  }
  EXPECT_EQ(files_in(""), "beside f\nout/kept f\nout/opaque/+new f\n");
}

}  // namespace
}  // namespace slipway::test
