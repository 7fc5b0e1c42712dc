// The case demo on a fake torch that starts at once, for tests of how the harness runs any case.
#pragma once

#include "e2e/fake_torch.hpp"

namespace torchrepro {

class FakeTorchCase : public FakeTorch {
 protected:
  FakeTorchCase() : torch_(make_venv("venv", "2.9.1")) { set_variable("HOME_OF_TEST", home()); }

  // `source` may use `os`, `sys`, `time`, `torchrepro`, `VARIANT`, and `HOME`, which is home().
  void write_python_case(const std::string& manifest, const std::string& source) const {
    write_case(manifest,
               "import os, pathlib, sys, time, torchrepro\n"
               "VARIANT, HOME = sys.argv[1], pathlib.Path(os.environ['HOME_OF_TEST'])\n" +
                   source);
  }

  Outputs run(Strings options = {}) {
    options.insert(options.end(), {"--torch", "./venv"});
    return run_demo(options);
  }

  // Returns the folder of the fake torch package.
  [[nodiscard]] const fs::path& torch() const { return torch_; }

 private:
  fs::path torch_;
};

}  // namespace torchrepro
