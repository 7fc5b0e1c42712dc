// Runs the programs of a comparison's sides, together or one at a time, and keeps their results.
#pragma once

#include <deque>
#include <functional>
#include <random>

#include "bench/side.hpp"

namespace torchrepro {

class Sides {
 public:
  // Steps the running sides through their benchmarks. Returns an error message, or "".
  using Drive = std::function<std::string()>;

  Sides(const std::vector<Cell>& cells, Runner& runner, Status& status);

  // Begins a round, which forgets the last one's failure. Its ranks get these variables.
  void begin_round(Variables variables);

  // These run the program of every side at once, or of one side, and return whether all have passed
  // in this round. They throw Error with `drive`'s message, unless a failure explains it.
  bool run_together(const Drive& drive);
  bool run_alone(size_t side, const Drive& drive);

  // Lets the running sides go on until each waits at this benchmark. Returns false if one ends.
  bool advance_to(const std::string& benchmark);

  // Later runs are forked from a new interpreter. Returns false if none can be started.
  bool restart_interpreter();
  void stop_forking() { warm_.reset(); }
  [[nodiscard]] const WarmInterpreter* interpreter() const { return warm_.get(); }

  [[nodiscard]] size_t size() const { return sides_.size(); }
  [[nodiscard]] Side& operator[](size_t side) { return sides_[side]; }
  [[nodiscard]] std::vector<BenchmarkServer*> servers();
  [[nodiscard]] std::mt19937& random() { return random_; }

  // This has the result of each side's last run.
  [[nodiscard]] const std::vector<Result>& results() const { return results_; }
  [[nodiscard]] std::optional<size_t> failed_side() const { return failed_side_; }

 private:
  bool run(size_t first, size_t end, const Drive& drive);

  Runner* runner_;
  std::shared_ptr<const WarmInterpreter> warm_;
  std::deque<Side> sides_;
  bool keeps_kernels_ = false;
  Variables variables_;
  std::vector<Result> results_;
  std::optional<size_t> failed_side_;
  std::mt19937 random_{std::random_device()()};
};

}  // namespace torchrepro
