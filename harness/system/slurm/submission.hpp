// What a run has handed to Slurm, on disk: for its tasks to read, and for reattaching.
//
//   slurm/KEY.unfinished    names the folder below, for as long as the run is unfinished
//   slurm/TAG/run.json      the columns, and the identity of the grid
//   slurm/TAG/N.json        an array; N.sbatch is its script
//   slurm/TAG/N-I.out       what its task I printed; N-I.part is that task's results
#pragma once

#include "host/files.hpp"
#include "plan/grid.hpp"
#include "types/matrix.hpp"
#include "types/torch_request.hpp"
#include "util/json.hpp"

namespace torchrepro {

struct TaskArray {
  int attempt = 1;
  std::vector<CellIndexes> tasks;
  std::string job;  // "" until sbatch has answered
};

// Functions throw Error.
class Submission {
 public:
  // Reads it.
  explicit Submission(fs::path folder);

  // Makes a new one in `parent`.
  Submission(const fs::path& parent, std::vector<ResolvedTorch> columns, std::string identity);

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] const std::vector<ResolvedTorch>& columns() const { return columns_; }
  [[nodiscard]] const std::string& identity() const { return identity_; }
  [[nodiscard]] const std::vector<TaskArray>& arrays() const { return arrays_; }

  // Returns its number.
  size_t add(TaskArray array);
  void set_job(size_t array, const std::string& job);

  // Once their results are in the store.
  void remove_parts() const;

  [[nodiscard]] std::string job_name(size_t array) const;
  [[nodiscard]] Strings job_names() const;
  [[nodiscard]] fs::path file_of(size_t array, const std::string& ending) const;
  [[nodiscard]] fs::path part_file(size_t array, size_t task) const;

 private:
  void save(size_t array) const;

  fs::path folder_;
  std::vector<ResolvedTorch> columns_;
  std::string identity_;
  std::vector<TaskArray> arrays_;
};

// The place of one command's unfinished submission. Only one process has it at a time.
class ResumeFile {
 public:
  ResumeFile(const fs::path& folder, const std::string& key);

  [[nodiscard]] std::optional<Submission> unfinished() const;
  void point_at(const Submission& submission) const;
  void clear() const;

 private:
  fs::path file_;
  std::optional<FileLock> lock_;
};

}  // namespace torchrepro
