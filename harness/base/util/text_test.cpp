#include "util/text.hpp"

#include "fakes/test_support.hpp"
#include "util/text_decoder.hpp"

namespace torchrepro {
namespace {

using namespace std::string_view_literals;

TEST(Text, TheByteOrderMarkGivesTheEncodingAndIsDropped) {
  EXPECT_EQ(decode_text("é€😀\n"), "é€😀\n");
  std::string long_text =
      "x";  // Its pairs of surrogates lie across the ends of the decoder's blocks.
  for (int i = 0; i < 40'000; ++i) long_text += "😀";
  TextDecoder decoder;
  const std::string first_piece = decoder.decode(long_text.substr(0, 99'999), false);
  EXPECT_TRUE(first_piece + decoder.decode(long_text.substr(99'999), true) == long_text);
  EXPECT_EQ(decode_text("\xEF\xBB\xBFé€😀\n"), "é€😀\n");
  EXPECT_EQ(decode_text("\xFF\xFE\xE9\0\xAC\x20\x3D\xD8\0\xDE\n\0"sv), "é€😀\n");
  EXPECT_EQ(decode_text("\xFE\xFF\0\xE9\x20\xAC\xD8\x3D\xDE\0\0\n"sv), "é€😀\n");
  for (const char* empty : {"", "\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"})
    EXPECT_EQ(decode_text(empty), "");
}

TEST(Text, DecodingReplacesInvalidBytesAndKeepsTheRest) {
  EXPECT_EQ(decode_text("\xE9tape\0z"sv), "\uFFFDtape\0z"sv);  // Latin-1, and a NUL
  EXPECT_EQ(decode_text("\xFF\xFEx\0y"sv), "x\uFFFD");         // half of a UTF-16 unit
  EXPECT_EQ(decode_text("\xFF\xFE\x3D\xD8z\0"sv), "\uFFFDz");  // half of a surrogate pair
}

TEST(Text, MalformedBytesAreReplaced) {
  EXPECT_EQ(valid_utf8("é€😀"), "é€😀");
  EXPECT_EQ(valid_utf8("a\xFFz"), "a\uFFFDz");
  EXPECT_EQ(valid_utf8("\xE2\x82"), "\uFFFD");                  // a truncated character
  EXPECT_EQ(valid_utf8("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");  // a surrogate
  EXPECT_EQ(valid_utf8("\xFF\xFEok"), "\uFFFD\uFFFDok");        // not taken for UTF-16
}

TEST(Text, ACharacterCountsOnceWhateverItsLength) {
  EXPECT_EQ(character_count("aé€😀"), 4U);
  EXPECT_EQ(without_first_characters("é😀€z", 2), "€z");
  EXPECT_EQ(without_first_characters("é", 5), "");
}

TEST(Text, LinesEndInAnyOfTheThreeWays) {
  EXPECT_EQ(lines_of("a\r\nb\rc\n\nd\n"), (Strings{"a", "b", "c", "", "d"}));
}

TEST(Text, PrintableDropsEscapesAndKeepsLetters) {
  EXPECT_EQ(printable("\x1b[31mrød\x1b[0m\a\r\n\tx"), "rød\n\tx");
  EXPECT_EQ(printable("a\0b"sv), "ab");
}

TEST(Text, LastLinesCountsFromTheEnd) {
  EXPECT_EQ(last_lines("a\nb\nc\n\n", 2), "b\nc");
  EXPECT_EQ(last_lines("a\nb", 5), "a\nb");
  EXPECT_EQ(last_lines("a\nb", 0), "a\nb");
}

TEST(Text, FingerprintsDependOnWherePartsEnd) {
  EXPECT_NE(fingerprint({"ab", "c"}), fingerprint({"a", "bc"}));
}

}  // namespace
}  // namespace torchrepro
