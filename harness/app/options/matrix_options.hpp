// Options of the commands that run a matrix. Each function throws UsageError for a wrong value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options/target_options.hpp"
#include "reporters/json_reporter.hpp"
#include "reporters/junit_reporter.hpp"
#include "reporters/output.hpp"
#include "run/run_request.hpp"
#include "types/case.hpp"
#include "types/reporter.hpp"

namespace torchrepro::cli {

// These options select which of the targets' cells run.
struct SelectionOptions {
  Strings ranks;
  Strings gpus;
  Strings variants;

  // Returns the rank counts and then the GPU counts, each once.
  [[nodiscard]] std::vector<int> all_counts() const;
};

struct ExecutionOptions {
  std::optional<int> jobs;
  bool fresh = false;
  bool reuse = false;
  int repeat = 1;
  bool require_checks = false;
};

// Each destination is a file, "-" for standard output, or empty if it was not asked for.
struct OutputOptions {
  std::string json;
  std::string junit;

  void require_writable() const;
  [[nodiscard]] Terminal terminal() const { return Terminal({json, junit}); }

  // Adds a reporter for each document that was asked for.
  void add_reporters(Reporters& reporters, JsonReporter::MoreFields more_fields = {},
                     JunitReporter::Tests junit_tests = {}) const;
};

// Returns a request for the cells on the CPU. It changes and installs nothing.
RunRequest run_request_for(std::vector<Case> cases, const TargetOptions& target,
                           const SelectionOptions& selection = {},
                           const ExecutionOptions& execution = {});

// Adds CUDA cells for the GPUs that this machine has, at the rank counts that each case lists.
void add_available_gpus(RunRequest& request);

}  // namespace torchrepro::cli
