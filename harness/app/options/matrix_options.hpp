// The options of the commands that make a matrix. Each function throws UsageError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options/target_options.hpp"
#include "reporters/json_reporter.hpp"
#include "reporters/output.hpp"
#include "run/run_request.hpp"
#include "types/case.hpp"
#include "types/reporter.hpp"

namespace torchrepro::cli {

// Which of the targets' cells to run.
struct SelectionOptions {
  Strings ranks;
  Strings gpus;
  Strings variants;

  // Returns the rank counts and then the GPU counts, each once.
  [[nodiscard]] std::vector<int> all_counts() const;
};

// How to run the cells.
struct ExecutionOptions {
  std::optional<int> jobs;
  bool fresh = false;
  bool reuse = false;
  int repeat = 1;
  bool require_checks = false;
};

// Where to write the documents.
struct OutputOptions {
  std::string json;
  std::string junit;

  void require_writable() const;
  [[nodiscard]] Terminal terminal() const { return Terminal({json, junit}); }

  // Adds a reporter for each document that was asked for.
  void add_reporters(Reporters& reporters, JsonReporter::MoreFields more_fields = {}) const;
};

// Returns a request for the cells on the CPU. It changes and installs nothing.
RunRequest run_request_for(std::vector<Case> cases, const TargetOptions& target,
                           const SelectionOptions& selection = {},
                           const ExecutionOptions& execution = {});

// Adds CUDA cells for the GPUs that this machine has, at each case's own counts.
void add_available_gpus(RunRequest& request);

}  // namespace torchrepro::cli
