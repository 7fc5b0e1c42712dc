// A folder in which a test uses the real program as a user would.
#pragma once

#include <nlohmann/json.hpp>

#include "fakes/test_support.hpp"
#include "host/files.hpp"
#include "process/child.hpp"

namespace torchrepro {

// All five default cases reproduce on this version. `ci/test` installs it before the tests start.
constexpr const char* kTorch = "2.14.1";

struct Outputs {
  int status = 0;
  std::string out;
  std::string err;
  nlohmann::json cells;

  [[nodiscard]] const nlohmann::json& cell(const std::string& variant) const;

  // Returns "OUTCOME VERDICT", or only the verdict if there is no outcome.
  [[nodiscard]] std::string ending(const std::string& variant) const;
};

std::ostream& operator<<(std::ostream& stream, const Outputs& outputs);

// Returns a command that runs `inner` as the last arguments of `wrapper`, such as a shell.
Command wrapped_in(const Strings& wrapper, Command inner);

// Writes a script, and makes it executable.
void write_program(const fs::path& file, const std::string& text);

// Waits for something that another process is about to do. Returns false after five minutes.
bool wait_until(const std::function<bool()>& condition);

// Throws Error if the child is still running after five minutes.
ExitStatus wait_for_exit(Child& child);

class Sandbox : public testing::Test {
 protected:
  Sandbox();

  // Commands run in this folder. Its name has a space, a quote and an accent.
  [[nodiscard]] const fs::path& home() const { return home_; }
  void set_variable(const std::string& name, const std::string& value) { variables_[name] = value; }
  void unset_variable(const std::string& name) { variables_.erase(name); }

  // These three write and edit the case called demo.
  void write_case(const std::string& manifest, const std::string& source,
                  const std::string& file = "case.py") const;
  void copy_case(const std::string& name) const;
  void edit(const std::string& file, const std::string& from, const std::string& to) const;

  // Makes the home folder a CTest folder with the tests that ci/case_tests.cmake defines.
  void write_case_tests(const fs::path& program, const std::string& torch) const;

  [[nodiscard]] Command command_of(const std::string& program, Strings arguments) const;
  [[nodiscard]] Command command(const Strings& arguments) const {
    return command_of(TORCHREPRO_PROGRAM, arguments);
  }
  [[nodiscard]] Outputs torchrepro(const Strings& arguments) const;

  // Calls torchrepro with --json, and reads what it wrote into `document` and the result's cells.
  Outputs call_with_json(Strings arguments);

  // Calls `run demo` with --json, on kTorch unless `options` names another torch.
  Outputs run_demo(Strings options = {});

  // Both take a file in the home folder, and return false after five minutes.
  [[nodiscard]] bool wait_for_file(const std::string& file) const;
  [[nodiscard]] bool wait_for_text(const std::string& file, const std::string& text) const;

  // Returns the folder in which a real torch is installed.
  static fs::path torch_prefix(const std::string& version = kTorch);

  nlohmann::json document;

 private:
  TempFolder folder_;
  fs::path home_;
  Variables variables_ = own_variables();
};

}  // namespace torchrepro
