#include "slipway/base/text/text.hpp"

#include <rapidcheck.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/duration.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/unicode.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

using namespace std::string_literals;

TEST(Text, SplitKeepsEmptyPieces) {
  EXPECT_THAT(split("a,,b,", ','), ElementsAre("a", "", "b", ""));
  EXPECT_THAT(split("", ','), IsEmpty());
}

TEST(Text, NearestSuggestsOnlyWhatIsClose) {
  const std::vector<std::string> kinds{"ConfigMap", "Secret"};
  EXPECT_EQ(nearest("configmpa", kinds), "ConfigMap");
  EXPECT_EQ(nearest("Widget", kinds), std::nullopt);
}

TEST(Text, SizesAreRounded) {
  EXPECT_EQ(format_size(1000), "1000 B");
  EXPECT_EQ(format_size(1536), "1.5 KiB");
  EXPECT_EQ(format_size(256 * mebibyte), "256 MiB");
}

TEST(Durations, ReadsGoSyntax) {
  EXPECT_EQ(parse_duration("1m30s"), 90s);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  for (const auto* bad : {"", "5", "-1s", "s", "1..2s", "1d", "1 s", "99999999999h"}) {
    EXPECT_THAT(error_of([&] { parse_duration(bad); }), HasSubstr("is not a duration")) << bad;
  }
}

TEST(Durations, FormatsForPeople) {
  EXPECT_EQ(format_duration(12ms), "12ms");
  EXPECT_EQ(format_duration(1250ms), "1.25s");
  EXPECT_EQ(format_duration(150s), "2m30s");
}

TEST(Durations, TimestampsHonourZoneAndSurviveTheFarFuture) {
  EXPECT_EQ(parse_timestamp("1970-01-01T02:00:01.5+02:00").time_since_epoch(), 1s);
  EXPECT_GT(parse_timestamp("9999-12-31T23:59:59Z"), std::chrono::system_clock::now());
  EXPECT_THROW(parse_timestamp("tomorrow"), Error);
}

TEST(Unicode, DecodesByByteOrderMark) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFz"), "z");
  EXPECT_EQ(decode_text("\xFF\xFE\xE9\x00\x3D\xD8\x00\xDE"s), "é😀");
  EXPECT_EQ(decode_text("\xFE\xFF\x00\xE9"s), "é");
  EXPECT_THAT(error_of([] { decode_text("\xFF\xFE\n\x00\x00\xDC"s); }),
              HasSubstr("line 2 is not valid UTF-16"));
}

TEST(Unicode, RejectsOverlongFormsAndSurrogates) {
  EXPECT_EQ(valid_utf8_prefix("é😀"), 6);
  for (const auto* bad : {"\xC0\x80", "\xE0\x80\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    EXPECT_EQ(valid_utf8_prefix(bad), 0);
  }
}

TEST(Unicode, PrintableTextCannotSteerATerminal) {
  EXPECT_EQ(printable("é\x1b[2J\r\xC2\x9B\xFF\n"), "é\\x1b[2J\\x0d\\xc2\\x9b\\xff\n");
  EXPECT_EQ(with_valid_utf8("a\xFFz"), "a\uFFFDz");
}

TEST(Encoding, Base64RoundTrips) {
  EXPECT_TRUE(
      rc::check([](const std::string& bytes) { RC_ASSERT(from_base64(to_base64(bytes)).value() == bytes); }));
  EXPECT_EQ(from_base64("aG\r\nk=\n"), "hi");
  for (const auto* bad : {"aGk", "a=Gk", "aG=k", "!!!!", "a==="}) {
    EXPECT_EQ(from_base64(bad), std::nullopt) << bad;
  }
}

TEST(Encoding, Sha256MatchesTheStandardsExample) {
  EXPECT_EQ(sha256_hex("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace slipway::test
