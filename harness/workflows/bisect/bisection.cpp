#include "bisect/bisection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/comparability.hpp"
#include "bisect/commits.hpp"
#include "bisect/cost_prober.hpp"
#include "search/confirm.hpp"
#include "search/remarks.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

// A suite that fails before it lists its tests has an exception to show.
bool finds_no_test(const Sample& sample) {
  const Result& result = sample.result;
  const std::optional<Failure>& failure = result.judgement.failure;
  return result.counts.runs > 0 && result.reported.tests.empty() &&
         (failure ? failure->chain.empty() && result.judgement.outcome == Outcome::kFailed
                  : result.judgement.outcome || result.judgement.reason.starts_with("nothing ran"));
}

class Bisection {
 public:
  Bisection(const BisectContext& context, const BisectSettings& settings)
      : context_(&context),
        settings_(&settings),
        prober_(context),
        search_(prober_, settings.retry_policy),
        candidates_(*context.manager, settings.good, settings.bad, settings.limits,
                    [this](const ResolvedTorch& choice) { return version_at(choice); }) {}

  BisectResult run() {
    result_.seeks_fix = candidates_.good_is_newer();
    insert(candidates_.first_stage(), 0, "minor");
    stages_[order_.front()] = stages_[order_.back()] = "end";
    if (check_ends()) {
      const Boundary boundary = search_every_stage();
      prober_.stop_prefetching();
      confirm_in_a_new_process(order_[boundary.first_bad]);
      list_probes();
      if (boundary.last_good) {
        describe(*boundary.last_good, boundary.first_bad);
      } else {
        explain_missing_good(probe_of(order_.front()), probe_of(order_[boundary.first_bad]),
                             result_);
      }
    }
    append(result_.notes, candidates_.warnings());
    return result_;
  }

 private:
  std::optional<Version> version_at(const ResolvedTorch& choice) {
    const PreparedEnvironment& prepared = prober_.prepared(prober_.add(choice));
    if (prepared.environment) return prepared.environment->version;
    context_->status->note(prepared.error);
    return std::nullopt;
  }

  // Inserts the new candidates into the order, at or after `place`. Returns whether any was new.
  bool insert(Choices choices, size_t place, const char* stage) {
    if (result_.seeks_fix) std::ranges::reverse(choices);
    const size_t before = order_.size();
    for (const ResolvedTorch& choice : choices) {
      if (cost_prober_ && excludes_source_of(choice)) continue;
      const size_t candidate = prober_.add(choice);
      if (contains(order_, candidate)) continue;
      versions_[candidate] = choice.version;
      stages_[candidate] = choice.source == Source::kNightly ? "nightly" : stage;
      // The gap may already hold unusable candidates, so keep the versions in order.
      while (place < order_.size() &&
             (versions_[order_[place]] < choice.version) != result_.seeks_fix)
        ++place;
      order_.insert(order_.begin() + static_cast<std::ptrdiff_t>(place++), candidate);
    }
    return order_.size() > before;
  }

  // Only builds from the good end's source are timed. This adds a note if `choice` is not one.
  bool excludes_source_of(const ResolvedTorch& choice) {
    if (settings_->across_sources || choice.source == prober_.choice(order_.front()).source)
      return false;
    add_once(result_.notes,
             "Builds from different sources were not timed against each other; --across-sources "
             "does that.");
    return true;
  }

  bool check_ends() {
    const bool only_cost = settings_->measure != "auto" && settings_->measure != "none";
    if (only_cost) {
      if (!settings_->across_sources)
        require_one_source(prober_.choice(order_.front()), prober_.choice(order_.back()));
      for (const size_t end : {order_.back(), order_.front()}) prober_.sample(end, 0);
    } else if (const Ends ends = examine(); ends.kind == Ends::Kind::kDiffer) {
      return true;
    } else if (ends.kind != Ends::Kind::kBothPass || !may_measure()) {
      list_probes();
      explain_ends(ends, result_);
      return false;
    }
    if (check_costs(only_cost && settings_->measure != "any" ? settings_->measure : ""))
      return true;
    list_probes();
    return false;
  }

  bool may_measure() {
    if (settings_->measure == "none" || settings_->criterion.match ||
        prober_.sample(order_.back(), 0).result.reported.benchmarks.empty())
      return false;
    return !excludes_source_of(prober_.choice(order_.back()));
  }

  bool check_costs(const std::string& measure) {
    prober_.stop_prefetching();
    prober_.judge_by({});
    result_.is_cost = true;
    cost_prober_.emplace(*context_, prober_, settings_->sampling, order_.front(), order_.back());
    if (!cost_prober_->check_ends(measure, result_)) return false;
    prober_.measure_with(std::bind_front(&CostProber::cost_of, &*cost_prober_));
    search_.trust_one_run();
    std::erase_if(order_, [this](size_t each) { return excludes_source_of(prober_.choice(each)); });
    return true;
  }

  void confirm_in_a_new_process(size_t first_bad) {
    if (prober_.confirm_as_bad(first_bad, std::max(search_.passes_to_trust(), kSteadyRuns))) return;
    result_.notes.push_back(
        fmt::format("Only forked runs were bad on {}, and no new process was. Search again with "
                    "--fresh before you rely on this boundary.",
                    prober_.choice(first_bad).label));
  }

  void list_probes() {
    for (const size_t candidate : prober_.in_order_run())
      result_.probes.push_back(probe_of(candidate));
  }

  // Runs both ends, to find out whether they differ by a failure or by a changed value.
  Ends examine() {
    CandidateOrder next = {order_.front()};
    if (const std::optional<size_t> first = search_.first_pick(order_)) next.push_back(*first);
    prober_.expect(order_.back(), next);
    const auto runs_of = [this](size_t end) {
      return [this, end](int number) -> const Sample& { return prober_.sample(end, number); };
    };
    if (settings_->criterion.names_a_test && finds_no_test(prober_.sample(order_.back(), 0)) &&
        finds_no_test(prober_.sample(order_.front(), 0)))
      throw UsageError(
          "--test: the target has no such test on either version; give the id as "
          "`upgrade` or `run` shows it, such as tests/test_model.py::test_step");
    Ends ends = examine_ends(runs_of(order_.front()), runs_of(order_.back()), settings_->criterion);
    prober_.judge_by(ends.criterion);
    if (ends.criterion.follows_test) result_.test = ends.criterion.test;
    result_.is_value = ends.criterion.change.has_value();
    if (result_.is_value) search_.trust_one_run();  // The values were the same in every run.
    if (ends.kind == Ends::Kind::kDiffer) {
      result_.signature =
          ends.criterion.reason(prober_.sample_showing(order_.back(), Answer::kBad));
      if (ends.criterion.signature) result_.pattern = ends.criterion.signature->as_pattern();
      if (ends.criterion.match) result_.pattern = ends.criterion.match->source();
    }
    return ends;
  }

  [[nodiscard]] std::pair<Version, Version> span_of(size_t a, size_t b) const {
    return std::minmax(versions_.at(order_[a]), versions_.at(order_[b]));
  }

  // A flaky failure can move the boundary out of the range that a stage has refined, so the stages
  // repeat until none of them adds a candidate.
  Boundary search_every_stage() {
    const bool ends_in_a_nightly = prober_.choice(order_.front()).source == Source::kNightly ||
                                   prober_.choice(order_.back()).source == Source::kNightly;
    const bool nightlies = settings_->nightlies || (ends_in_a_nightly && settings_->limits.empty());
    while (true) {
      const Boundary boundary = search_.narrow(order_);
      const size_t from = boundary.last_good.value_or(0);
      const auto [older, newer] = span_of(from, boundary.first_bad);
      if (insert(candidates_.patches_between(older, newer), from + 1, "patch")) continue;
      if (!nightlies || !boundary.last_good) return boundary;
      const Choices nightly_builds = candidates_.nightlies_between(older, newer);
      if (insert(nightly_builds, from + 1, "nightly")) continue;
      if (outage(every_nightly(), *context_->manager).empty()) {
        note_on_nightlies(older, newer, nightly_builds.empty(), result_.notes);
      }
      return boundary;
    }
  }

  [[nodiscard]] Probe probe_of(size_t candidate) const {
    Probe probe{.stage = stages_.at(candidate)};
    for (const Sample& sample : prober_.samples(candidate)) {
      probe.tally.count(prober_.criterion().answer(sample));
      if (sample.result.id != 0) probe.cells.push_back(sample.result.id);
      probe.resumed = probe.resumed || sample.resumed;
    }
    const Sample& shown = prober_.sample_showing(candidate, probe.tally.answer());
    probe.result = prober_.criterion().narrowed(shown.result);
    probe.reason = prober_.criterion().reason(shown);
    return probe;
  }

  void describe(size_t good_place, size_t bad_place) {
    const size_t good = order_[good_place];
    const size_t bad = order_[bad_place];
    BoundaryReport& boundary = result_.boundary.emplace(
        BoundaryReport{.last_good = probe_of(good), .first_bad = probe_of(bad)});
    const EnvironmentFacts& good_facts = boundary.last_good.result.environment;
    const EnvironmentFacts& bad_facts = boundary.first_bad.result.environment;
    boundary.differences = differences_between(good_facts, bad_facts);

    const auto [older, newer] = span_of(good_place, bad_place);
    boundary.untried = candidates_.releases_between(older, newer);
    boundary.is_exact =
        boundary.untried.empty() && bad_place == good_place + 1 && older != newer &&
        !older.is_prerelease() && !newer.is_prerelease() &&
        (older.truncated(2) == newer.truncated(2) || !candidates_.may_miss_patches());
    for (const Probe& probe : result_.probes) {
      std::erase_if(boundary.untried, [&probe](const std::string& each) {
        return (probe.result.key.torch + ".").starts_with(each + ".");
      });
    }
    if (search_.is_flaky()) {
      const ProbeCounts end = probe_of(order_.back()).tally;
      boundary.flakiness = {.failures = end.failures,
                            .runs = end.runs(),
                            .confidence = search_.confidence(order_, good_place)};
    }
    const Criterion& criterion = prober_.criterion();
    if (criterion.change && !criterion.change->matches_bad_end(
                                criterion.values_of(prober_.sample_showing(bad, Answer::kBad)))) {
      result_.notes.push_back(
          "The value changes again before the bad end. To find where, search again with --good " +
          boundary.first_bad.result.key.torch + ".");
    }
    note_rewording(boundary.first_bad);
    if (cost_prober_) cost_prober_->describe(good, bad, result_);
    confirm(boundary);
    if (!settings_->explains) return;
    boundary.commits = commits_between(result_.seeks_fix ? bad_facts : good_facts,
                                       result_.seeks_fix ? good_facts : bad_facts,
                                       settings_->repository, *context_->status);
    look_for_cause(good, bad, boundary);
  }

  void note_rewording(const Probe& first_bad) {
    const std::optional<FailureSignature>& wanted = prober_.criterion().signature;
    if (!wanted || !first_bad.result.judgement.failure) return;
    const FailureSignature seen(first_bad.result);
    if (wanted->is_seen_in(seen)) return;
    result_.pattern = seen.as_pattern();
    result_.notes.push_back(
        fmt::format("{} words the message differently from the bad end. It counts as the same "
                    "failure, since it "
                    "has the same type and comes from the same line; --match overrides that.",
                    first_bad.result.key.torch));
  }

  void confirm(BoundaryReport& boundary) {
    Confirmation plan;
    if (settings_->confirms) {
      plan = plan_confirmation(boundary.last_good.result, boundary.first_bad.result, candidates_,
                               [this](const Version& a, const Version& b) {
                                 return context_->manager->conda_pythons_for(a, b);
                               });
    }
    for (const ConfirmationBuild& build : plan.builds) {
      context_->status->note(fmt::format("confirming the boundary with {}", plan.setting));
      const size_t candidate = prober_.add(build.choice);
      stages_[candidate] = "confirm";
      search_.check(candidate);
      result_.confirmations.push_back(probe_of(candidate));
    }
    conclude_confirmation(plan, result_.confirmations, boundary);
  }

  void look_for_cause(size_t good, size_t bad, BoundaryReport& boundary) {
    const Criterion& criterion = prober_.criterion();
    CauseRequest request{.good = prober_.cell_on(good),
                         .bad = prober_.cell_on(bad),
                         .failed = boundary.first_bad.result,
                         .bad_is_older = result_.seeks_fix,
                         .test = criterion.follows_test ? criterion.test : "",
                         .answer = [criterion](const Sample& run) { return criterion.answer(run); },
                         .passes = search_.passes_to_trust(),
                         .settings = settings_->proof,
                         .commits = boundary.commits,
                         .patch_file = settings_->patch_file};
    if (cost_prober_) request.cost_of = std::bind_front(&CostProber::answer_for, &*cost_prober_);
    FoundCause found = find_cause(request, *context_->runner, *context_->status);
    if (!found.outcome.note.empty()) result_.notes.push_back(found.outcome.note);
    boundary.cause = std::move(found.outcome);
    boundary.explanation = std::move(found.explanation);
  }

  const BisectContext* context_;
  const BisectSettings* settings_;
  Prober prober_;
  Search search_;
  Candidates candidates_;
  std::optional<CostProber> cost_prober_;
  CandidateOrder order_;
  std::map<size_t, Version> versions_;
  std::map<size_t, std::string> stages_;
  BisectResult result_;
};

}  // namespace

BisectResult bisect_target(const BisectContext& context, const BisectSettings& settings) {
  BisectResult result = Bisection(context, settings).run();
  const Result& any = result.probes.front().result;
  result.target =
      any.key.is_plain() ? any.key.case_name : any.key.case_name + " (" + any.key.variant + ")";
  result.device = any.key.device;
  result.ranks = any.key.ranks;
  return result;
}

}  // namespace torchrepro
