// Tests when the checkout's `torchrepro` script builds the harness. The build itself is a fake.

#include "config.hpp"
#include "e2e/sandbox.hpp"
#include "process/command.hpp"

namespace torchrepro {
namespace {

class CheckoutLauncher : public Sandbox {
 protected:
  CheckoutLauncher() {
    for (const char* file :
         {"harness/main.cpp", "fixtures/cpp/check.cpp", "packaging/install.cmake", "ci/setup",
          "ci/toolchain.cmake", "CMakeLists.txt", "CMakePresets.json", "build/CMakeCache.txt",
          "toolchain/build.done"})
      write_file(checkout / file, "");
    write_file(checkout / "ci/common.sh", R"sh(
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
toolchain=$root/toolchain
build() { echo built; (cd "$root" && eval "${DURING_BUILD:-}"); }
)sh");
    write_program(checkout / "build/bin/torchrepro", "#!/bin/sh\necho ran\n");
    write_program(checkout / "torchrepro", read_file(fs::path(config::kRoot) / "torchrepro"));
    unset_variable("TORCHREPRO_TOOLCHAIN");
  }

  [[nodiscard]] Captured launch() const { return capture(command_of(checkout / "torchrepro", {})); }

  fs::path checkout = home() / "checkout";
};

TEST_F(CheckoutLauncher, BuildsOnceAfterEachKindOfChange) {
  const std::vector<std::function<void()>> changes = {
      [] {},
      [&] { write_file(checkout / "harness/main.cpp", "edited"); },
      [&] { write_file(checkout / "harness/new.cpp", ""); },
      [&] { fs::remove(checkout / "harness/new.cpp"); },
      [&] {
        fs::last_write_time(checkout / "CMakeLists.txt",
                            fs::file_time_type::clock::now() - std::chrono::hours(24));
      },
      [&] { write_file(checkout / "toolchain/build.done", "newer"); },
      [&] {
        fs::rename(checkout, home() / "moved");
        checkout = home() / "moved";
      }};
  for (int number = 0; const std::function<void()>& change : changes) {
    SCOPED_TRACE(number++);
    change();
    EXPECT_EQ(launch().output, "built\nran\n");
    EXPECT_EQ(launch().output, "ran\n");
  }
}

TEST_F(CheckoutLauncher, BuildsAgainAfterAFailedBuildOrAnEditDuringOne) {
  set_variable("DURING_BUILD", "false");
  const Captured failed = launch();
  EXPECT_EQ(failed.status.code, 3);
  EXPECT_EQ(failed.output, "built\n");

  // The pause outlasts a tick of the file system's clock.
  set_variable("DURING_BUILD", "sleep 0.05; echo edited > harness/main.cpp");
  EXPECT_EQ(launch().output, "built\nran\n");
  unset_variable("DURING_BUILD");
  EXPECT_EQ(launch().output, "built\nran\n");
}

}  // namespace
}  // namespace torchrepro
