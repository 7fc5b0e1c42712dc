#include "version/version.hpp"

#include "fakes/test_support.hpp"
#include "util/text.hpp"

namespace torchrepro {
namespace {

Version v(const std::string& text) { return Version::parse(text).value(); }

TEST(Version, OrdersAsPep440Says) {
  const Strings ascending = {
      "2.9",          "2.9.1",     "2.10.0.dev20250829", "2.10.0a0.dev1", "2.10.0a0",
      "2.10.0b1",     "2.10.0rc1", "2.10.0rc10",         "2.10.0",        "2.10.0.post1.dev1",
      "2.10.0.post1", "2.10.1"};
  for (size_t i = 0; i < ascending.size(); ++i) {
    EXPECT_EQ(v(ascending[i]).text(), ascending[i]);
    for (size_t j = 0; j < i; ++j) EXPECT_LT(v(ascending[j]), v(ascending[i])) << ascending[i];
  }
}

TEST(Version, ReadsOtherSpellings) {
  EXPECT_EQ(v(" v2.8.0+cpu ").text(), "2.8.0");
  EXPECT_EQ(v("2.12.0a0+git1a2b3c").text(), "2.12.0a0");
  EXPECT_EQ(v("2.8.0-RC.2").text(), "2.8.0rc2");
  EXPECT_EQ(v("2.8"), v("2.8.0"));
  for (const char* text : {"", "2.", "2..8", "two", "2.8x", "2.99999999999999999999"}) {
    EXPECT_FALSE(Version::parse(text)) << text;
  }
}

TEST(VersionRange, HoldsWhatPep440Says) {
  struct Row {
    const char* range;
    Strings inside;
    Strings outside;
  };
  const std::vector<Row> rows = {
      {.range = ">=2.8, <2.12",
       .inside = {"2.8.0", "2.10.0", "2.11.0.dev1"},
       .outside = {"2.7.1", "2.12.0", "2.12.0rc1"}},
      {.range = "==2.12.*",
       .inside = {"2.12.0", "2.12.1+cpu"},
       .outside = {"2.1", "2.120", "2.13.0"}},
      {.range = "==2.12", .inside = {"2.12.0"}, .outside = {"2.12.1"}},
      {.range = "!=2.9.*", .inside = {"2.8.0", "2.10.0"}, .outside = {"2.9.1"}},
      {.range = "~=2.9.1", .inside = {"2.9.1", "2.9.5"}, .outside = {"2.9.0", "2.10.0"}},
      {.range = "> 2.9", .inside = {"2.9.1"}, .outside = {"2.9.0", "2.9.0.post1"}},
      {.range = "<=2.9", .inside = {"2.9.0"}, .outside = {"2.9.1"}}};
  for (const Row& row : rows) {
    const VersionRange range(row.range);
    for (const std::string& text : row.inside)
      EXPECT_TRUE(range.contains(v(text))) << row.range << text;
    for (const std::string& text : row.outside)
      EXPECT_FALSE(range.contains(v(text))) << row.range << text;
  }
}

TEST(VersionRange, RefusesWhatItWouldMisread) {
  EXPECT_THAT(error_message_of([] { VersionRange("2.12"); }),
              HasSubstr(R"(">=2.12" or "==2.12.*")"));
  for (const char* text : {"", ">=", "=>2.8", ">=2.*", "~=2", ">=2.8 <2.9", "==2.8.0+cpu"}) {
    EXPECT_THAT(error_message_of([text] { VersionRange{text}; }), HasSubstr("not a version range"))
        << text;
  }
}

}  // namespace
}  // namespace torchrepro
