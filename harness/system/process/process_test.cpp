#include <csignal>

#include "fakes/test_support.hpp"
#include "host/files.hpp"
#include "process/child.hpp"
#include "process/command.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

TEST(Text, AShellReadsAQuotedWordBackUnchanged) {
  for (const std::string word : {"plain", "", "it's $HOME `id` \"*\" é\n;"}) {
    EXPECT_EQ(capture({.arguments = {"sh", "-c", "printf '[%s]' " + shell_word(word)}}).output,
              "[" + word + "]");
  }
}

TEST(Files, AnExclusiveLockExcludesUntilItEnds) {
  const TempFolder folder;
  const fs::path path = folder.path() / "lock";
  {
    const FileLock first = FileLock::acquire(path, FileLock::Mode::kShared);
    EXPECT_TRUE(FileLock::try_acquire(path, FileLock::Mode::kShared));
    EXPECT_FALSE(FileLock::try_acquire(path, FileLock::Mode::kExclusive));
  }
  EXPECT_TRUE(FileLock::try_acquire(path, FileLock::Mode::kExclusive));
}

TEST(Files, WritingGoesThroughALink) {
  const TempFolder folder;
  write_file(folder.path() / "new/target", "a longer old text");
  fs::create_symlink(folder.path() / "new/target", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  EXPECT_EQ(read_file(folder.path() / "new/target"), "new");
}

TEST(Process, TellsAStatusFromASignal) {
  EXPECT_EQ(capture({.arguments = {"sh", "-c", "exit 139"}}).status.code, 139);
  EXPECT_EQ(capture({.arguments = {"sh", "-c", "kill -SEGV $$"}}).status.signal, SIGSEGV);
}

TEST(Process, SaysWhyAProgramCannotStart) {
  const TempFolder folder;
  const fs::path script = folder.path() / "script";
  write_file(script, "not a program");
  fs::permissions(script, fs::perms::owner_all);
  EXPECT_THAT(error_message_of<Error>([&] { capture({.arguments = {script}}); }),
              HasSubstr("Exec format error"));
}

TEST(Process, ItsGroupEndsWithIt) {
  const TempFolder folder;
  const fs::path lock = folder.path() / "lock";
  const Captured run = capture(
      {.arguments = {"sh", "-c", R"(exec 9>"$0"; flock 9 || exit 1; sleep 600 & exit 0)", lock}});
  ASSERT_TRUE(run.status.ok());
  const double deadline = monotonic_seconds() + 60;
  while (!FileLock::try_acquire(lock, FileLock::Mode::kExclusive)) {
    ASSERT_LT(monotonic_seconds(), deadline) << "the background sleep still holds the lock";
    pause_briefly();
  }
}

}  // namespace
}  // namespace torchrepro
