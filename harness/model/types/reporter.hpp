// The events of a run. Local runs, Slurm runs and `merge` all send them to the same reporters.
#pragma once

#include "types/matrix.hpp"
#include "types/result.hpp"
#include "util/json.hpp"
#include "util/status.hpp"

namespace torchrepro {

// Which part of the whole run a shard holds.
struct ShardPart {
  Json description;          // This is the "shard" field of the JSON document.
  CellIndexes cell_indexes;  // This has the index in the whole run of each result.
};

struct FinishedRun {
  int64_t id = 0;  // This is its number in the store.
  Matrix matrix;   // The results of a shard do not fill whole rows.
  std::optional<ShardPart> shard;
  Strings problems;  // These make the run an error, whatever its verdicts are.
};

// A reporter overrides the events that it needs. Notes and warnings come through `Status`, from any
// thread. The other events come one at a time, in the order in which they are declared here.
class Reporter : public Status {
 public:
  void began(const std::string& /*activity*/) override {}
  void ended(const std::string& /*activity*/) override {}
  void note(const std::string& /*line*/) override {}

  virtual void run_started(size_t /*cells*/) {}
  virtual void cell_finished(size_t /*cell_index*/, const Result& /*result*/) {}
  virtual void run_finished(const FinishedRun& /*run*/) {}
};

// Sends each event to several reporters, in the order in which they were added.
class Reporters : public Reporter {
 public:
  void add(std::unique_ptr<Reporter> reporter) { reporters_.push_back(std::move(reporter)); }

  void began(const std::string& activity) override;
  void ended(const std::string& activity) override;
  void note(const std::string& line) override;
  void run_started(size_t cells) override;
  void cell_finished(size_t cell_index, const Result& result) override;

  // A reporter that fails does not stop the others. Afterwards this throws one Error that lists
  // those failures and the run's own problems, if there are any.
  void run_finished(const FinishedRun& run) override;

 private:
  std::vector<std::unique_ptr<Reporter>> reporters_;
};

}  // namespace torchrepro
