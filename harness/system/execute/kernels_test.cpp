#include "execute/kernels.hpp"

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

TEST(Kernels, OnlyWholeKernelsReachTheNextCellAndNoGraphDoes) {
  const TempFolder builds;
  const Environment environment = {.builds = builds.path()};
  fs::path folder;
  {
    const KernelFolder first(environment);
    folder = first.path();
    EXPECT_NE(KernelFolder(environment).path(), folder);
    write_file(folder / "ab/whole.so", "");
    write_file(folder / "fxgraph/graph", "");
    fs::last_write_time(folder / "ab",
                        fs::last_write_time(folder / "ab") - std::chrono::seconds(1));
    first.keep();
  }
  {
    const KernelFolder killed(environment);
    EXPECT_FALSE(fs::exists(folder / "fxgraph"));
    write_file(killed.path() / "cd/half.so", "");
  }
  EXPECT_EQ(KernelFolder(environment).path(), folder);
  EXPECT_TRUE(fs::exists(folder / "ab/whole.so"));
  EXPECT_FALSE(fs::exists(folder / "cd"));
}

}  // namespace
}  // namespace torchrepro
