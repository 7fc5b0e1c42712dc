#include "bench/sides.hpp"

#include <fmt/format.h>

#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

Sides::Sides(const std::vector<Cell>& cells, Runner& runner, Status& status)
    : runner_(&runner), results_(cells.size()) {
  static std::atomic<int> sides_so_far = 0;
  for (const Cell& cell : cells)
    sides_.emplace_back(cell, fmt::format("bench{}", ++sides_so_far), runner, status);
  const Case& target = *cells.front().target;
  const bool is_python_case = target.language == Language::kPython && target.traits.is_isolated;
  keeps_kernels_ = is_python_case && !cells.front().environment().stamp.empty() &&
                   !cells.back().environment().stamp.empty();
}

bool Sides::restart_interpreter() {
  warm_.reset();
  try {
    warm_ =
        runner_->executor().warm_up(sides_.front().cell(), runner_->settings().executor.passed_on);
  } catch (const Error&) {
    throw_if_interrupted();
  }
  return warm_ != nullptr;
}

// Both sides of a round get the same hash seed, so that it adds no noise to their ratio.
void Sides::begin_round(Variables variables) {
  const std::string name = "PYTHONHASHSEED";
  const Case& target = *sides_.front().cell().target;
  const bool is_set_by_user = target.variables.contains(name) ||
                              runner_->settings().executor.passed_on.contains(name) ||
                              (!target.traits.is_isolated && !variable(name.c_str()).empty());
  if (!warm_ && !is_set_by_user) variables[name] = std::to_string(random_());
  variables_ = std::move(variables);
  failed_side_.reset();
}

bool Sides::run_together(const Drive& drive) { return run(0, sides_.size(), drive); }

bool Sides::run_alone(size_t side, const Drive& drive) { return run(side, side + 1, drive); }

bool Sides::run(size_t first, size_t end, const Drive& drive) {
  for (size_t i = first; i < end; ++i) sides_[i].start(warm_.get(), keeps_kernels_, variables_);
  const std::string problem = drive();
  for (size_t i = first; i < end; ++i) {
    if (!sides_[i].server().waits_in_loop()) sides_[i].server().release();
  }
  for (size_t i = first; i < end; ++i) {
    results_[i] = sides_[i].finish();
    const bool is_worse = !failed_side_ || results_[*failed_side_].is_green();
    if (results_[i].judgement.outcome != Outcome::kPassed && is_worse) failed_side_ = i;
  }
  throw_if_interrupted();
  if (!failed_side_ && !problem.empty()) throw Error(problem);
  return !failed_side_;
}

bool Sides::advance_to(const std::string& benchmark) {
  for (Side& side : sides_) side.server().release();
  for (Side& side : sides_) {
    std::optional<std::string> reached;
    while ((reached = side.next()) != benchmark) {
      if (!reached) return false;
    }
    if (!side.server().ask("time 0 0 0")) return false;  // Any request pauses the ranks.
  }
  return true;
}

std::vector<BenchmarkServer*> Sides::servers() {
  std::vector<BenchmarkServer*> servers;
  servers.reserve(sides_.size());
  for (Side& side : sides_) servers.push_back(&side.server());
  return servers;
}

}  // namespace torchrepro
