#include "gpu/gpus.hpp"

#include "fakes/test_support.hpp"
#include "gpu/ctest.hpp"
#include "gpu/lease.hpp"

namespace torchrepro {
namespace {

constexpr const char* kTwo =
    "driver 12040\ngpu GPU-aa-1 8 6 RTX A6000\ngpu GPU-bb-2 12 0 RTX 5090\n";

Strings allotted(const std::optional<std::string>& visible, const Strings& groups) {
  Variables variables;
  for (int group = 0; const std::string& ids : groups) {
    const std::string name = "CTEST_RESOURCE_GROUP_" + std::to_string(group++);
    variables[name] = "gpus";
    variables[name + "_GPUS"] = ids;
  }
  return ids_of(allotted_by_ctest(read_gpus(kTwo, visible), variables).devices);
}

TEST(Gpus, KeepTheNamesThatTheCallerGaveThem) {
  const GpuSet all = read_gpus(kTwo, std::nullopt);
  EXPECT_THAT(ids_of(all.devices), ElementsAre("0", "1"));
  EXPECT_EQ(all.driver.value().text(), "12.4");
  EXPECT_EQ(all.devices[1].capability, 120);
  EXPECT_THAT(ids_of(read_gpus(kTwo, "5, 3,-1,2").devices), ElementsAre("5", "3"));
  EXPECT_THAT(ids_of(read_gpus(kTwo, "MIG-aa,GPU-bb").devices), ElementsAre("MIG-aa", "GPU-bb"));
  EXPECT_EQ(read_gpus(kTwo, "5,3").shortage(4), "needs 4 GPUs, found 2 (CUDA_VISIBLE_DEVICES=5,3)");
}

TEST(Gpus, ADriverThatFailsHalfwayGivesNone) {
  const GpuSet gpus = read_gpus(std::string(kTwo) + "failed it broke\n", std::nullopt);
  EXPECT_TRUE(gpus.driver_failed);
  EXPECT_EQ(gpus.shortage(1), "needs 1 GPU, found 0 (it broke)");
}

TEST(Gpus, OneThatIsNamedTwiceIsNotTakenForTwo) {
  EXPECT_THAT(read_gpus("gpu GPU-aa 9 0 X\ngpu GPU-aa 9 0 X\n", "0,GPU-aa").shortage(1),
              HasSubstr("0,GPU-aa names the same GPU twice"));
}

TEST(Gpus, CtestIdsMatchByEntryOrUuidAndByIndexOnlyIfNoEntryIsANumber) {
  EXPECT_EQ(ctest_resources(read_gpus(kTwo, "GPU-aa,GPU-bb"))["local"][0]["gpus"].dump(),
            R"([{"id":"gpu_aa","slots":1},{"id":"gpu_bb","slots":1}])");
  EXPECT_THAT(allotted("GPU-aa,GPU-bb", {"id:gpu_bb,slots:1"}), ElementsAre("GPU-bb"));
  EXPECT_THAT(allotted("GPU-aa,GPU-bb", {"id:1,slots:1;id:0,slots:1"}),
              ElementsAre("GPU-bb", "GPU-aa"));
  EXPECT_THAT(allotted("1,0", {"id:0,slots:1", "id:gpu_aa_1,slots:1"}), ElementsAre("0", "1"));
  EXPECT_THAT(allotted("1,0", {}), ElementsAre("1", "0"));
  EXPECT_THAT(error_message_of<Error>([] { allotted("4,5", {"id:0,slots:1"}); }),
              HasSubstr("used: 4, 5"));
  EXPECT_THAT(error_message_of<Error>([] { allotted("4,5", {"id:4,slots:1", "id:4,slots:1"}); }),
              HasSubstr("one slot"));
}

TEST(Gpus, ALeaseLocksTheDeviceWhateverItsName) {
  const TempFolder locks;
  std::optional<GpuLease> first(std::in_place, read_gpus(kTwo, "0,1"), 1, locks.path());
  EXPECT_THAT(ids_of(GpuLease(read_gpus(kTwo, "GPU-aa,GPU-bb"), 1, locks.path()).devices()),
              ElementsAre("GPU-bb"));
  first.reset();
  EXPECT_EQ(GpuLease(read_gpus(kTwo, "0,1"), 2, locks.path()).devices().size(), 2);
}

}  // namespace
}  // namespace torchrepro
