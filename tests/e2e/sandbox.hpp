// A folder in which a test uses the real program as a user would.
#pragma once

#include <nlohmann/json.hpp>

#include "fakes/test_support.hpp"
#include "host/files.hpp"
#include "process/child.hpp"

namespace torchrepro {

// Where all five failures reproduce. `ci/test` installs it before the tests start.
constexpr const char* kTorch = "2.14.1";

struct Outputs {
  int status = 0;
  std::string out;
  std::string err;
  nlohmann::json cells;

  [[nodiscard]] const nlohmann::json& cell(const std::string& variant) const;

  // "OUTCOME VERDICT", or only the verdict if there is no outcome.
  [[nodiscard]] std::string ending(const std::string& variant) const;
};

std::ostream& operator<<(std::ostream& stream, const Outputs& outputs);

class Sandbox : public testing::Test {
 protected:
  Sandbox();

  // Its name has a space, a quote and an accent.
  [[nodiscard]] const fs::path& home() const { return home_; }
  void set_variable(const std::string& name, const std::string& value) { variables_[name] = value; }
  void unset_variable(const std::string& name) { variables_.erase(name); }

  // The case is called demo.
  void write_case(const std::string& manifest, const std::string& source,
                  const std::string& file = "case.py") const;
  void copy_case(const std::string& name) const;
  void edit(const std::string& file, const std::string& from, const std::string& to) const;

  [[nodiscard]] Command command(Strings arguments) const;
  [[nodiscard]] Outputs torchrepro(const Strings& arguments) const;

  // `run demo`, on kTorch unless `options` names another, with the cells read from its JSON.
  [[nodiscard]] Outputs run_demo(Strings options = {}) const;

  // Of the real kTorch.
  static fs::path torch_prefix();

  // For something that another process is about to do. The limit is only there to fail by.
  static bool eventually(const std::function<bool()>& condition);

 private:
  TempFolder folder_;
  fs::path home_;
  Variables variables_ = own_variables();
};

}  // namespace torchrepro
