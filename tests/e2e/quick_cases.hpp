// Cases on a stand-in for torch, which starts at once, for what the harness does round any case.
#pragma once

#include "e2e/fake_torch.hpp"

namespace torchrepro {

class QuickCases : public FakeTorch {
 protected:
  QuickCases() : torch_(make_venv("venv", "2.9.1")) { set_variable("HOME_OF_TEST", home()); }

  // `source` has `os`, `sys`, `time`, `torchrepro`, `VARIANT`, and `HOME` as a Path.
  void write_quick_case(const std::string& manifest, const std::string& source) const {
    write_case(manifest,
               "import os, pathlib, sys, time, torchrepro\n"
               "VARIANT, HOME = sys.argv[1], pathlib.Path(os.environ['HOME_OF_TEST'])\n" +
                   source);
  }

  [[nodiscard]] Outputs run(Strings options = {}) const {
    options.insert(options.end(), {"--torch", "./venv"});
    return run_demo(options);
  }

  [[nodiscard]] const fs::path& torch() const { return torch_; }

  [[nodiscard]] bool appears(const std::string& file) const {
    return eventually([&] { return fs::exists(home() / file); });
  }

 private:
  fs::path torch_;
};

}  // namespace torchrepro
