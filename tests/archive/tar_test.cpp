#include <fcntl.h>
#include <rapidcheck.h>

#include "slipway/archive/compression.hpp"
#include "slipway/archive/parallel_gzip.hpp"
#include "slipway/archive/programs.hpp"
#include "slipway/archive/tar_writer.hpp"
#include "support/basics.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

std::string bytes_of(const archive::Tree& tree) {
  std::string bytes;
  tree.write([&](std::string_view piece) { bytes += piece; }, Deadline{});
  return bytes;
}

std::string decompressed(std::string_view bytes) {
  Spool spool;
  spool.append(bytes);
  std::string plain;
  archive::decompress(spool.cut(), [&](std::string_view piece) { plain += piece; }, Deadline{});
  return plain;
}

TEST(Archive, PathsAndLinksInsideDecideNothing) {
  const Scratch scratch;
  scratch.write("in/tool", std::string(5000, 't'));
  std::filesystem::create_symlink(scratch / "in/tool", scratch / "in/link");
  run_checked({.arguments = {"tar", "-cPf", scratch / "a.tar", "-C", scratch / "in",
                             "--transform=s,^tool,../escaped/tool,", "tool", "link"}},
              Deadline{1min});
  make_private_directories(scratch / "out");
  const std::map<std::string, Path> wanted{{"tool", scratch / "out/tool"}, {"link", scratch / "out/link"}};

  archive::extract_programs(scratch / "a.tar", wanted, Deadline{});
  EXPECT_THAT(list_directory(scratch / "out"), ElementsAre(scratch / "out/tool"));
  EXPECT_FALSE(path_exists(scratch / "escaped"));
  run({"gzip", "--keep", scratch / "a.tar"});
  EXPECT_THAT(error_of([&] { archive::extract_programs(scratch / "a.tar.gz", wanted, Deadline{}, 4096); }),
              HasSubstr("past the limit"));
  std::filesystem::resize_file(scratch / "a.tar", 2000);
  EXPECT_THAT(error_of([&] { archive::extract_programs(scratch / "a.tar", wanted, Deadline{}); }),
              HasSubstr("is damaged"));
}

TEST(Archive, GnuTarUnpacksWhatATreeWrites) {
  const Scratch scratch;
  const auto long_name = std::string(150, 'n') + " \xc3\xa9\xff\n";
  scratch.write("in/" + long_name, "long");
  scratch.script("in/sub/tool", "true");
  std::filesystem::create_symlink(long_name, scratch / "in/link");
  archive::Tree tree;
  tree.add_from_host("/app", scratch / "in");
  tree.add_text("../../etc/note", std::string(513, 'x'));

  make_private_directories(scratch / "out");
  const auto unpacked =
      run({"tar", "-xpf", "-", "--warning=no-timestamp", "-C", scratch / "out"}, bytes_of(tree));
  EXPECT_EQ(unpacked.err, "");
  EXPECT_EQ(read_file(scratch / "out/app/link"), "long");
  EXPECT_EQ(read_symlink(scratch.path() / "out/app/link"), long_name);
  EXPECT_EQ(read_file(scratch / "out/etc/note").size(), 513);
  EXPECT_EQ(status(scratch.path() / "out/app/sub/tool").permissions(), std::filesystem::perms{0755});
}

TEST(Archive, TimesOrderAndPrivateModesLeaveNoTrace) {
  const Scratch scratch;
  for (const auto* name : {"one/a", "one/b", "two/b", "two/a"}) {
    scratch.write(name, Path{name}.filename().string());
  }
  last_write_time(scratch.path() / "two/a", std::filesystem::file_time_type{});
  permissions(scratch.path() / "two/b", std::filesystem::perms{0666});
  archive::Tree one;
  archive::Tree two;
  one.add_from_host("data", scratch / "one");
  two.add_from_host("/data/", scratch / "two");
  EXPECT_EQ(bytes_of(one), bytes_of(two));
}

TEST(Archive, TheReaderFindsWhatTheWriterWrote) {
  const Scratch scratch;
  EXPECT_TRUE(rc::check([&] {
    const auto name =
        rc::gen::scale(2, rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::inRange('a', 'z'))));
    const auto files = *rc::gen::resize(
        8, rc::gen::container<std::map<std::string, std::string>>(
               rc::gen::resize(90, name), rc::gen::resize(900, rc::gen::string<std::string>())));
    archive::Tree tree;
    for (const auto& [path, content] : files) tree.add_text(path, content);

    const auto file = open_file(scratch.write("tree.tar", bytes_of(tree)), O_RDONLY);
    archive::TarReader reader{file.get(), "tree.tar", Deadline{}};
    std::map<std::string, std::string> found;
    while (const auto entry = reader.next()) {
      auto& content = found[entry->path];
      reader.copy_to([&](std::string_view bytes) { content += bytes; });
    }
    RC_ASSERT(found == files);
  }));
}

TEST(Compression, AgreesWithTheRealPrograms) {
  std::string text;
  for (int line = 0; line < 100'000; ++line) text += std::to_string(line * 7919) + "\n";
  std::string ours;
  archive::Gzip gzip{[&](std::string_view bytes) { ours += bytes; }};
  gzip.add(text);
  gzip.finish();
  EXPECT_TRUE(run({"gzip", "-d"}, ours).out == text);

  for (const auto* program : {"gzip", "zstd"}) {
    const auto theirs = run({program, "-c"}, text).out;
    EXPECT_TRUE(decompressed(theirs + theirs) == text + text) << program;
    EXPECT_THAT(error_of([&] { decompressed(theirs.substr(0, theirs.size() / 2)); }),
                HasSubstr("ends early"));
    EXPECT_THAT(error_of([&] { decompressed(theirs.substr(0, 20) + std::string(theirs.size(), '\xff')); }),
                HasSubstr("damaged"));
  }
}

TEST(ParallelGzip, GivesTheSameBytesHoweverTheInputIsCutAndGzipReadsThem) {
  const auto compressed = [](std::string_view text, std::size_t piece) {
    std::string result;
    archive::ParallelGzip gzip{[&](std::string_view bytes) { result += bytes; }};
    for (std::size_t at = 0; at < text.size(); at += piece) gzip.add(text.substr(at, piece));
    gzip.finish();
    return result;
  };
  std::string lines;
  for (int line = 0; lines.size() < 5'000'000; ++line) lines += std::to_string(line) + "\n";
  for (const std::size_t size : {0, 1, 524'288, 524'289, 5'000'000}) {
    const auto text = lines.substr(0, size);
    const auto whole = compressed(text, lines.size());
    EXPECT_TRUE(whole == compressed(text, 7919)) << size;
    EXPECT_TRUE(run({"gzip", "-d"}, whole).out == text && run({"gzip", "-t"}, whole).code == 0) << size;
    EXPECT_TRUE(decompressed(whole) == text) << size;
  }
}

}  // namespace
}  // namespace slipway::test
