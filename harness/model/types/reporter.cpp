#include "types/reporter.hpp"

#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {

void Reporters::began(const std::string& activity) {
  for (const auto& reporter : reporters_) reporter->began(activity);
}

void Reporters::ended(const std::string& activity) {
  for (const auto& reporter : reporters_) reporter->ended(activity);
}

void Reporters::note(const std::string& line) {
  for (const auto& reporter : reporters_) reporter->note(line);
}

void Reporters::run_started(size_t cells) {
  for (const auto& reporter : reporters_) reporter->run_started(cells);
}

void Reporters::cell_finished(size_t cell_index, const Result& result) {
  for (const auto& reporter : reporters_) reporter->cell_finished(cell_index, result);
}

void Reporters::run_finished(const FinishedRun& run) {
  Strings problems;
  for (const auto& reporter : reporters_) {
    try {
      reporter->run_finished(run);
    } catch (const Error& problem) {
      problems.emplace_back(problem.what());
    }
  }
  append(problems, run.problems);
  if (!problems.empty()) throw Error(join(problems, "\n"));
}

}  // namespace torchrepro
