#include "supervisor/capped_file.hpp"

#include <cerrno>

#include "fakes/test_support.hpp"
#include "host/files.hpp"
#include "util/text.hpp"

namespace torchrepro::supervisor {
namespace {

// Returns what a file that keeps 3 bytes of each end holds after these writes.
std::string content_after(const Strings& writes) {
  const TempFolder folder;
  const fs::path path = folder.path() / "log";
  write_file(path, "");
  CappedFile file(path, 3);
  for (const std::string& bytes : writes) file.add(bytes);
  EXPECT_EQ(file.finish(), 0);
  return read_file(path);
}

TEST(CappedFile, KeepsEverythingUpToTheCap) {
  EXPECT_EQ(content_after({}), "");
  EXPECT_EQ(content_after({"ab", "cdef"}), "abcdef");
}

TEST(CappedFile, KeepsBothEndsAndCountsTheRest) {
  EXPECT_EQ(content_after({"abcdefgh"}), "abc\n[torchrepro left out 2 bytes]\nfgh");
  EXPECT_EQ(content_after({"a", "bc" + std::string(100, '.') + "x", "y", "z"}),
            "abc\n[torchrepro left out 100 bytes]\nxyz");
}

TEST(CappedFile, AppendsTheHeadAtOnce) {
  const TempFolder folder;
  write_file(folder.path() / "log", "old ");
  CappedFile file(folder.path() / "log", 3);
  file.add("abcdef");
  EXPECT_EQ(read_file(folder.path() / "log"), "old abc");
}

TEST(CappedFile, ReportsWhyItCouldNotWrite) {
  const auto error_for = [](const std::string& path) {
    CappedFile file(path, 3);
    file.add("abcdefgh");
    return file.finish();
  };
  EXPECT_EQ(error_for(""), 0);
  EXPECT_EQ(error_for(TempFolder().path() / "missing"), ENOENT);
  EXPECT_EQ(error_for("/dev/full"), ENOSPC);
}

}  // namespace
}  // namespace torchrepro::supervisor
