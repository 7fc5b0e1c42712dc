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

// Holds the objects that a bisection uses. They must all outlive it.
struct BisectContext {
  const std::vector<Case>* target = nullptr;  // The vector holds exactly one case.
  Selection selection;                        // This selects one cell of that case.
  EnvironmentManager* manager = nullptr;
  Runner* runner = nullptr;
  Journal* journal = nullptr;
  Status* status = nullptr;
  bool prefetches = true;
  bool forks_repeats = false;  // A plain target's runs after the first few may be forked.
};

class Prober : public ProbeRunner {
 public:
  explicit Prober(BisectContext context)
      : context_(std::move(context)), prefetcher_(*context_.manager) {}

  // Returns the candidate's number. A candidate that was added before keeps its number.
  size_t add(const ResolvedTorch& choice);

  [[nodiscard]] const ResolvedTorch& choice(size_t candidate) const {
    return entries_[candidate].choice;
  }
  [[nodiscard]] const std::deque<Sample>& samples(size_t candidate) const {
    return entries_[candidate].samples;
  }

  // These three functions install the candidate's torch if it is missing.
  const PreparedEnvironment& prepared(size_t candidate);
  const Sample& sample(size_t candidate, int number);
  Cell cell_on(size_t candidate);

  void judge_by(Criterion criterion) { criterion_ = std::move(criterion); }
  [[nodiscard]] const Criterion& criterion() const { return criterion_; }

  // Returns the candidate's first run that has this answer, a new process's if it can, or else its
  // first run.
  [[nodiscard]] const Sample& sample_showing(size_t candidate, Answer answer) const;

  [[nodiscard]] const CandidateOrder& in_order_run() const { return in_order_run_; }

  // If only forks of the candidate were bad, this runs up to `tries` new processes until one is.
  // Returns whether a new process has been bad. Nothing is forked after it.
  bool confirm_as_bad(size_t candidate, int tries);

  // Cancels the background installs, and starts no more in this bisection.
  void stop_prefetching();

  // From now on, a candidate that passes is good or bad according to its cost.
  void measure_with(std::function<Cost(size_t candidate)> cost_of) {
    cost_of_ = std::move(cost_of);
  }

  Answer run(size_t candidate, int number) override;
  int runs_so_far(size_t candidate) override { return static_cast<int>(samples(candidate).size()); }
  int cost(size_t candidate) override;
  void expect(size_t now, const CandidateOrder& next) override;
  void answered(size_t candidate, const ProbeCounts& tally) override;

 private:
  struct Entry {
    ResolvedTorch choice;
    std::optional<PreparedEnvironment> prepared;
    std::string key;  // This identifies the candidate in the journal.
    std::deque<Sample> samples;
    std::shared_ptr<RepeatedCell> repeats;
  };

  void load_from_journal(size_t candidate);
  std::shared_ptr<RepeatedCell> repeats_of(size_t candidate);

  BisectContext context_;
  Prefetcher prefetcher_;
  std::deque<Entry> entries_;
  CandidateOrder in_order_run_;
  Criterion criterion_;
  std::shared_ptr<ForkFindings> fork_findings_ = std::make_shared<ForkFindings>();
  std::function<Cost(size_t)> cost_of_;
};

}  // namespace torchrepro
