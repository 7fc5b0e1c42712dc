// Four fake GPUs, for testing how the harness finds and allocates GPUs. The driver and torch are
// fakes too, and nothing is computed.
#pragma once

#include <set>

#include "e2e/fake_torch_case.hpp"
#include "host/locations.hpp"

namespace torchrepro {

class FakeGpus : public FakeTorchCase {
 protected:
  FakeGpus() {
    set_variable("LD_LIBRARY_PATH", beside_the_harness("fake-cuda-driver"));
    set_variable("FAKE_GPUS", "4");
    unset_variable("CUDA_VISIBLE_DEVICES");
    write_file(torch() / "__init__.py", cuda_module("2.9.1", "12.8"));
    write_gpu_check("echo \"sums are right on $1 of $CUDA_VISIBLE_DEVICES\"");
    set_variable("TORCHREPRO_GPU_CHECK", home() / "gpu-check");
  }

  static std::string cuda_module(const std::string& version, const std::string& cuda) {
    return torch_module(version + "+cu" + replace_all(cuda, ".", "")) + "version.cuda = '" + cuda +
           R"py('
import os
count = lambda: len(os.environ["CUDA_VISIBLE_DEVICES"].split(","))
counters = {}
cuda = types.SimpleNamespace(device_count=count, is_initialized=lambda: True, memory_stats=lambda _: counters)
def device(*parts):
    counters.setdefault("allocation.all.allocated", 1)  # It pretends that a tensor was made there.
    return parts
)py";
  }

  void write_gpu_check(const std::string& script) const {
    write_program(home() / "gpu-check", "#!/bin/sh\n" + script + "\n");
  }

  // Each cell marks its GPUs for as long as it runs, and fails if one is marked already. No cell
  // ends until all four have been in use at once.
  void write_case_that_detects_shared_gpus(const std::string& manifest) const {
    make_folders(home() / "held");
    write_python_case(manifest, R"py(
torchrepro.device()
gpus = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
torchrepro.check("a GPU a rank", len(gpus) == int(os.environ["WORLD_SIZE"]))
if os.environ["RANK"] == "0":
    for gpu in gpus: (HOME / "held" / gpu).mkdir()
    while not (HOME / "all at once").exists():
        if len(os.listdir(HOME / "held")) == 4: (HOME / "all at once").touch()
        time.sleep(0.01)
    time.sleep(0.2)
    for gpu in gpus: (HOME / "held" / gpu).rmdir()
)py");
  }

  static std::set<std::string> gpus_used_by(const nlohmann::json& cells) {
    std::set<std::string> used;
    for (const nlohmann::json& cell : cells) {
      for (const nlohmann::json& gpu : cell.at("gpus").at("devices")) used.insert(gpu);
    }
    return used;
  }
};

}  // namespace torchrepro
