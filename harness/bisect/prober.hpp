// Runs the target on candidates for the search, and keeps every run.
#pragma once

#include <deque>

#include "bisect/criterion.hpp"
#include "bisect/journal.hpp"
#include "bisect/prefetch.hpp"
#include "run/runner.hpp"

namespace torchrepro {

// What a bisection works with. All of it outlives the bisection.
struct Workshop {
  const std::vector<Case>* target = nullptr;  // one case
  Selection selection;                        // one cell of it
  Provider* provider = nullptr;
  Runner* runner = nullptr;
  Journal* journal = nullptr;
  Status* status = nullptr;
  bool prefetches = true;
};

class Prober : public Trials {
 public:
  explicit Prober(Workshop workshop) : shop_(std::move(workshop)), prefetcher_(*shop_.provider) {}

  // The candidate's number, which is the same if it was added before.
  size_t add(const Choice& choice);

  [[nodiscard]] const Choice& choice(size_t candidate) const { return entries_[candidate].choice; }
  [[nodiscard]] const std::deque<Sample>& samples(size_t candidate) const {
    return entries_[candidate].samples;
  }

  // These install it if need be.
  const Supplied& supplied(size_t candidate);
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
  void gauge_by(std::function<Cost(size_t candidate)> gauge) { gauge_ = std::move(gauge); }

  Answer run(size_t candidate, int number) override;
  int runs_so_far(size_t candidate) override { return static_cast<int>(samples(candidate).size()); }
  int cost(size_t candidate) override;
  void expect(size_t now, const Line& next) override;
  void answered(size_t candidate, const Tally& tally) override;

 private:
  struct Entry {
    Choice choice;
    std::optional<Supplied> supplied;
    std::string key;  // in the journal
    std::deque<Sample> samples;
  };

  void recall(size_t candidate);

  Workshop shop_;
  Prefetcher prefetcher_;
  std::deque<Entry> entries_;
  Line in_order_run_;
  Criterion criterion_;
  std::function<Cost(size_t)> gauge_;
};

}  // namespace torchrepro
