#include "envs/environment.hpp"

#include "util/pattern.hpp"

namespace torchrepro {

std::string name_of(Source source) {
  if (source == Source::kPath) return "path";
  return source == Source::kConda ? "conda" : "pip";
}

bool is_withheld(const std::string& variable_name) {
  static const Pattern withheld(
      "^(TORCH|PYTORCH_|PYTHON|TRITON_|AOT_|INDUCTOR_|ATEN_|PET_|GTEST_|TESTBRIDGE_|"
      "(CONDA_PREFIX|VIRTUAL_ENV)$)");
  return withheld.found_in(variable_name);
}

Variables clean_variables() {
  Variables variables = own_variables();
  std::erase_if(variables, [](const auto& entry) { return is_withheld(entry.first); });
  return variables;
}

}  // namespace torchrepro
