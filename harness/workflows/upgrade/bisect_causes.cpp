#include "upgrade/bisect_causes.hpp"

#include <fmt/format.h>

#include "bisect/commits.hpp"
#include "judge/failure_signature.hpp"
#include "search/candidates.hpp"
#include "search/search.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

struct Sought {
  size_t index = 0;
  FailureCause* cause = nullptr;
  const TestChange* example = nullptr;
  const TestFailure* failure = nullptr;
};

// The upgrade itself has run both ends several times, so they are not run again.
class SharedProbes : public ProbeRunner {
 public:
  SharedProbes(RowRunner& runner, const CauseSearch& search, std::vector<Sought> sought)
      : runner_(&runner),
        search_(&search),
        sought_(std::move(sought)),
        candidates_(runner.local().environments, search.good, search.bad, search.limits,
                    [this](const ResolvedTorch& choice) { return version_at(choice); }) {}

  void bisect_all() {
    Choices line = candidates_.first_stage();
    if (candidates_.good_is_newer()) std::ranges::reverse(line);
    CandidateOrder first_stage;
    for (const ResolvedTorch& choice : line) first_stage.push_back(number_of(choice));
    bad_end_ = first_stage.back();
    for (; current_ < sought_.size(); ++current_) bisect_current(first_stage);
  }

  Answer run(size_t candidate, int /*number*/) override {
    if (candidate == 0) return Answer::kGood;
    if (candidate == bad_end_) return Answer::kBad;
    return answer_in(probe(candidate));
  }

  int runs_so_far(size_t /*candidate*/) override { return 0; }

  int cost(size_t candidate) override {
    if (probes_.contains(candidate)) return 0;
    if (!runner_->local().environments.needs_install(choices_[candidate])) return 1;
    return choices_[candidate].source == Source::kConda ? 2 : 3;
  }

  void expect(size_t /*now*/, const CandidateOrder& /*next*/) override {}
  void answered(size_t /*candidate*/, const ProbeCounts& /*tally*/) override {}

 private:
  // Returns the sought failure among the test's, even in other words, or null.
  [[nodiscard]] const TestFailure* sought_in(const TestResult& test) const {
    const FailureSignature wanted(*sought_[current_].failure);
    const auto found = std::ranges::find_if(test.failures, [&wanted](const TestFailure& each) {
      const FailureSignature own(each);
      return wanted.is_seen_in(own) || wanted.is_reworded_in(own);
    });
    return found == test.failures.end() ? nullptr : &*found;
  }

  [[nodiscard]] Answer answer_in(const Result& result) const {
    const TestChange& example = *sought_[current_].example;
    const TestResult test = TestIndex(result).find(example.id());
    if (result.judgement.verdict == Verdict::kError && !test.failures.empty())
      return Answer::kUnusable;
    if (ends_alike(example.before, test) &&
        test.failures.size() == example.before.failures.size() && result.counts.runs > 0)
      return Answer::kGood;
    if (sought_in(test) != nullptr) return Answer::kBad;
    return test.outcome == TestOutcome::kPassed ? Answer::kGood : Answer::kUnusable;
  }

  Cell cell_of(size_t candidate) {
    if (candidate == 0 || candidate == bad_end_)
      return runner_->cell(candidate == 0 ? kOldTorch : kNewTorch);
    ResolvedTorch choice = choices_[candidate];
    choice.for_gpus = runner_->choice(kOldTorch).for_gpus;
    if (choice.for_gpus && choice.source == Source::kConda) choice.source = Source::kPip;
    return runner_->cell_on(choice);
  }

  std::optional<Version> version_at(const ResolvedTorch& choice) {
    const Cell cell = runner_->cell_on(choice);
    return cell.torch->environment ? std::optional(cell.environment().version) : std::nullopt;
  }

  size_t number_of(const ResolvedTorch& choice) {
    const auto same = [&choice](const ResolvedTorch& other) { return choice.is_same_as(other); };
    const auto number =
        static_cast<size_t>(std::ranges::find_if(choices_, same) - choices_.begin());
    if (number == choices_.size()) choices_.push_back(choice);
    return number;
  }

  // Runs the examples of this cause and of those still to come, which may need this version too.
  const Result& probe(size_t candidate) {
    if (probes_.contains(candidate)) return probes_.at(candidate);
    Strings tests;
    bool needs_a_whole_run = false;
    for (size_t i = current_; i < sought_.size(); ++i) {
      const TestChange& example = *sought_[i].example;
      needs_a_whole_run =
          needs_a_whole_run || example.needs_other_tests || example.id() == kWholeTarget;
      add_once(tests, example.id());
    }
    return probes_[candidate] =
               runner_->run(cell_of(candidate), needs_a_whole_run ? Strings() : tests, "to bisect");
  }

  [[nodiscard]] const Result& result_of(size_t candidate) const {
    if (candidate == 0) return runner_->first_result(kOldTorch);
    return candidate == bad_end_ ? runner_->first_result(kNewTorch) : probes_.at(candidate);
  }

  [[nodiscard]] std::string torch_of(size_t candidate) const {
    return result_of(candidate).key.torch;
  }

  // Adds the patch releases inside the boundary to the order. Returns whether any was new.
  bool add_patches(CandidateOrder& order, size_t last_good, size_t first_bad) {
    const auto [older, newer] = std::ranges::minmax(
        {choices_[order[last_good]].version, choices_[order[first_bad]].version});
    const size_t known = order.size();
    for (const ResolvedTorch& patch : candidates_.patches_between(older, newer)) {
      const size_t number = number_of(patch);
      if (!contains(order, number)) order.insert(order.end() - 1, number);
    }
    std::stable_sort(order.begin() + 1, order.end() - 1, [this](size_t a, size_t b) {
      return candidates_.good_is_newer() ? choices_[b].version < choices_[a].version
                                         : choices_[a].version < choices_[b].version;
    });
    return order.size() > known;
  }

  void bisect_current(CandidateOrder order) {
    Search search(*this, {.repeat = 1});
    Boundary boundary = search.narrow(order);
    while (add_patches(order, boundary.last_good.value(), boundary.first_bad))
      boundary = search.narrow(order);
    FailureCause& cause = *sought_[current_].cause;
    cause.last_good = torch_of(order[boundary.last_good.value()]);
    cause.first_bad = torch_of(order[boundary.first_bad]);
    Strings unusable;
    for (size_t place = *boundary.last_good + 1; place < boundary.first_bad; ++place)
      unusable.push_back(torch_of(order[place]));
    if (!unusable.empty())
      cause.bisect_note =
          "the test neither passes nor fails in this way on " + join(unusable, ", ");
    if (search_->proof.budget > 0)
      cause.proof = prove_current(order[*boundary.last_good], order[boundary.first_bad]);
  }

  ProofOutcome prove_current(size_t good, size_t bad) {
    const Sought& sought = sought_[current_];
    const TestChange& example = *sought.example;
    const bool runs_alone = !example.needs_other_tests && example.id() != kWholeTarget;
    const Strings tests = runs_alone ? Strings{example.id()} : Strings();
    const TestResult test = TestIndex(result_of(bad)).find(example.id());
    const TestFailure* shown = sought_in(test) != nullptr ? sought_in(test) : sought.failure;
    const bool seeks_fix = candidates_.good_is_newer();
    Runner& runner = runner_->local().runner;
    return find_cause(
               {.good = runner_->with_tests(cell_of(good), tests),
                .bad = runner_->with_tests(cell_of(bad), tests),
                .failed = {.judgement = {.outcome = shown->outcome, .failure = shown->failure}},
                .bad_is_older = seeks_fix,
                .answer = [this](const Sample& run) { return answer_in(run.result); },
                .settings = search_->proof,
                .commits = commits_between(result_of(seeks_fix ? bad : good).environment,
                                           result_of(seeks_fix ? good : bad).environment,
                                           search_->proof.clone, runner_->status()),
                .patch_file = results_folder() / "upgrades" / std::to_string(runner.run_id()) /
                              fmt::format("cause-{}.patch", sought.index)},
               runner, runner_->status())
        .outcome;
  }

  RowRunner* runner_;
  const CauseSearch* search_;
  std::vector<Sought> sought_;
  Candidates candidates_;
  Choices choices_;  // The first is the good end.
  size_t bad_end_ = 0;
  size_t current_ = 0;
  std::map<size_t, Result> probes_;
};

}  // namespace

void bisect_causes(RowRunner& runner, const CauseSearch& search, const TargetChanges& changes,
                   std::vector<FailureCause>& causes) {
  std::map<size_t, Sought> by_cause;
  for (const TestChange& test : changes.tests) {
    if (!test.cause) continue;
    std::vector<size_t> indexes = test.other_causes;
    indexes.push_back(*test.cause);
    for (const size_t index : indexes) {
      FailureCause& cause = causes[index];
      if (cause.blame == Blame::kOther) cause.bisect_note = "it does not come from torch";
      const Sought each{
          .index = index, .cause = &cause, .example = &test, .failure = test.failure_with(index)};
      if (cause.bisect_note.empty() && cause.first_bad.empty()) by_cause.try_emplace(index, each);
    }
  }
  std::vector<Sought> sought;
  sought.reserve(by_cause.size());
  for (const auto& [index, each] : by_cause) sought.push_back(each);
  try {
    if (!sought.empty()) SharedProbes(runner, search, sought).bisect_all();
  } catch (const Error& problem) {  // The upgrade's findings are worth reporting without it.
    throw_if_interrupted();
    for (const Sought& each : sought) {
      if (each.cause->first_bad.empty()) each.cause->bisect_note = problem.what();
    }
  }
}

}  // namespace torchrepro
