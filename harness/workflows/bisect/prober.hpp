// Runs the target on candidates for the search, and keeps every run.
#pragma once

#include <deque>

#include "bisect/journal.hpp"
#include "bisect/prefetch.hpp"
#include "plan/planner.hpp"
#include "run/runner.hpp"
#include "search/criterion.hpp"
#include "search/search.hpp"

namespace torchrepro {

// What a bisection works with. All of it outlives the bisection.
struct BisectContext {
  const std::vector<Case>* target = nullptr;  // one case
  Selection selection;                        // one cell of it
  EnvironmentManager* manager = nullptr;
  Runner* runner = nullptr;
  Journal* journal = nullptr;
  Status* status = nullptr;
  bool prefetches = true;
};

class Prober : public ProbeRunner {
 public:
  explicit Prober(BisectContext context)
      : context_(std::move(context)), prefetcher_(*context_.manager) {}

  // The candidate's number, which is the same if it was added before.
  size_t add(const ResolvedTorch& choice);

  [[nodiscard]] const ResolvedTorch& choice(size_t candidate) const {
    return entries_[candidate].choice;
  }
  [[nodiscard]] const std::deque<Sample>& samples(size_t candidate) const {
    return entries_[candidate].samples;
  }

  // These install it if need be.
  const PreparedEnvironment& prepared(size_t candidate);
  const Sample& sample(size_t candidate, int number);
  std::vector<Call> calls_on(size_t candidate);
  Cell cell_on(size_t candidate);

  void judge_by(Criterion criterion) { criterion_ = std::move(criterion); }
  [[nodiscard]] const Criterion& criterion() const { return criterion_; }

  // The first run that has this answer, or else the first.
  [[nodiscard]] const Sample& sample_showing(size_t candidate, Answer answer) const;

  [[nodiscard]] const Line& in_order_run() const { return in_order_run_; }

  // For good.
  void stop_prefetching();

  // From now on a run that passes is answered by its candidate's cost.
  void measure_with(std::function<Cost(size_t candidate)> cost_prober) {
    cost_prober_ = std::move(cost_prober);
  }

  Answer run(size_t candidate, int number) override;
  int runs_so_far(size_t candidate) override { return static_cast<int>(samples(candidate).size()); }
  int cost(size_t candidate) override;
  void expect(size_t now, const Line& next) override;
  void answered(size_t candidate, const ProbeCounts& tally) override;

 private:
  struct Entry {
    ResolvedTorch choice;
    std::optional<PreparedEnvironment> prepared;
    std::string key;  // in the journal
    std::deque<Sample> samples;
  };

  void recall(size_t candidate);

  BisectContext context_;
  Prefetcher prefetcher_;
  std::deque<Entry> entries_;
  Line in_order_run_;
  Criterion criterion_;
  std::function<Cost(size_t)> cost_prober_;
};

}  // namespace torchrepro
