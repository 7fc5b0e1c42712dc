#include "bisect/prober.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "host/locations.hpp"
#include "host/source_files.hpp"
#include "run/sample.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

size_t Prober::add(const ResolvedTorch& choice) {
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].choice.is_same_as(choice)) return i;
  }
  entries_.push_back({.choice = choice});
  load_from_journal(entries_.size() - 1);
  return entries_.size() - 1;
}

void Prober::load_from_journal(size_t candidate) {
  Entry& entry = entries_[candidate];
  const ResolvedTorch& choice = entry.choice;
  Strings parts = {name_of(choice.source), choice.label, choice.python, stamp_of(choice.path)};
  // The user's own torch may have been edited or built again.
  if (choice.source == Source::kPath && prepared(candidate).environment) {
    const Environment& own = *entry.prepared->environment;
    parts.insert(parts.end(),
                 {own.facts.version, stamp_of(own.torch_folder / "lib/libtorch_cpu.so"),
                  stamp_of_sources(own.torch_folder)});
  }
  entry.key = fingerprint(parts);
  for (const int64_t cell : context_.journal->cells_of(entry.key)) {
    const std::optional<StoredResult> stored = context_.runner->store().find(cell);
    // Without its logs, a run would seem to have printed nothing.
    if (!stored || (!stored->result.provenance.logs.empty() &&
                    !fs::exists(results_folder() / stored->result.provenance.logs.front())))
      continue;
    entry.samples.push_back(sample_of(stored->result, results_folder()));
    entry.samples.back().resumed = true;
  }
}

const PreparedEnvironment& Prober::prepared(size_t candidate) {
  Entry& entry = entries_[candidate];
  if (!entry.prepared) entry.prepared = context_.manager->prepare(entry.choice);
  throw_if_interrupted();
  return *entry.prepared;
}

Cell Prober::cell_on(size_t candidate) {
  const std::vector<PreparedEnvironment> any_torch(1);
  return with_environment(plan(*context_.target, any_torch, context_.selection).front(),
                          share(prepared(candidate)));
}

// Only the candidate that is being run keeps a warm interpreter.
std::shared_ptr<RepeatedCell> Prober::repeats_of(size_t candidate) {
  if (!context_.forks_repeats) return nullptr;
  std::shared_ptr<RepeatedCell>& own = entries_[candidate].repeats;
  for (const Entry& other : entries_) {
    if (other.repeats && other.repeats != own) other.repeats->release_interpreter();
  }
  // A steady failure or a changed value is decided within kSteadyRuns, and so by new processes.
  if (!own) {
    own = std::make_shared<RepeatedCell>(context_.runner->executor(), *context_.status,
                                         fork_findings_, kSteadyRuns + 1, INT_MAX);
  }
  return own;
}

bool Prober::confirm_as_bad(size_t candidate, int tries) {
  context_.forks_repeats = false;
  for (Entry& entry : entries_) entry.repeats.reset();
  const auto is_confirmation = [this](const Sample& each) {
    return !each.result.provenance.forked && criterion_.answer(each) == Answer::kBad;
  };
  const auto is_fork = [](const Sample& each) { return each.result.provenance.forked; };
  if (std::ranges::none_of(samples(candidate), is_fork)) return true;
  for (int left = tries; std::ranges::none_of(samples(candidate), is_confirmation); --left) {
    if (left == 0) return false;
    sample(candidate, runs_so_far(candidate));
  }
  return true;
}

const Sample& Prober::sample(size_t candidate, int number) {
  Entry& entry = entries_[candidate];
  add_once(in_order_run_, candidate);
  while (std::cmp_less_equal(entry.samples.size(), number)) {
    const Cell cell = cell_on(candidate);
    std::optional<Activity> running;
    if (entry.samples.empty())
      running.emplace(*context_.status, "running on torch " + cell.torch->label);
    const Result result = context_.runner->run(cell, repeats_of(candidate));
    throw_if_interrupted();
    entry.samples.push_back(sample_of(result, results_folder()));
    // A resumed search retries any result that has no outcome, such as a failed install.
    if (result.id != 0 && result.judgement.outcome) context_.journal->add(entry.key, result.id);
  }
  return entry.samples[number];
}

const Sample& Prober::sample_showing(size_t candidate, Answer answer) const {
  for (const bool may_be_forked : {false, true}) {
    for (const Sample& each : samples(candidate)) {
      if (criterion_.answer(each) == answer && (may_be_forked || !each.result.provenance.forked))
        return each;
    }
  }
  return samples(candidate).front();
}

Answer Prober::run(size_t candidate, int number) {
  if (sample(candidate, number).passed() && cost_of_)
    entries_[candidate].samples[number].cost = cost_of_(candidate);
  return criterion_.answer(sample(candidate, number));
}

void Prober::stop_prefetching() {
  context_.prefetches = false;
  prefetcher_.stop();
}

int Prober::cost(size_t candidate) {
  const ResolvedTorch& wanted = choice(candidate);
  if (!samples(candidate).empty()) return 0;
  if (!context_.manager->needs_install(wanted)) return 1;
  return wanted.source == Source::kConda ? 2 : 3;
}

void Prober::expect(size_t now, const CandidateOrder& next) {
  std::vector<ResolvedTorch> choices;
  for (const size_t candidate : next) {
    if (samples(candidate).empty()) choices.push_back(choice(candidate));
  }
  if (context_.prefetches) prefetcher_.prefetch(choice(now), choices);
}

void Prober::answered(size_t candidate, const ProbeCounts& tally) {
  const Sample& shown = sample_showing(candidate, tally.answer());
  const std::string reason = first_line(criterion_.reason(shown));
  context_.status->note(fmt::format("torch {} is {} after {}{}{}", shown.result.key.torch,
                                    name_of(tally.answer()), count_of(tally.runs(), "run"),
                                    shown.resumed ? " (resumed)" : "",
                                    reason.empty() ? "" : ": " + shortened(reason, 160)));
}

}  // namespace torchrepro
