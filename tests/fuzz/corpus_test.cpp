#include "fuzz/targets.hpp"
#include "support/basics.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

// A file named seed-... is good input, and any other once showed a fault.
TEST(FuzzCorpus, SeedsAreAcceptedAndFindingsStayFixed) {
  for (const auto& [name, target] : fuzz::targets()) {
    const auto files = list_directory(source_directory() / "tests/fuzz/corpus" / name);
    EXPECT_THAT(files, Not(IsEmpty())) << name;
    for (const auto& file : files) {
      bool is_accepted = false;
      EXPECT_NO_THROW(is_accepted = fuzz::try_input(target, read_file(file))) << file;
      EXPECT_TRUE(is_accepted || !file.filename().string().starts_with("seed-")) << file;
    }
  }
}

}  // namespace
}  // namespace slipway::test
