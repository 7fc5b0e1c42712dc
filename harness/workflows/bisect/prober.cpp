#include "bisect/prober.hpp"

#include <fmt/format.h>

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

const Sample& Prober::sample(size_t candidate, int number) {
  Entry& entry = entries_[candidate];
  add_once(in_order_run_, candidate);
  while (std::cmp_less_equal(entry.samples.size(), number)) {
    const Cell cell = cell_on(candidate);
    std::optional<Activity> running;
    if (entry.samples.empty())
      running.emplace(*context_.status, "running on torch " + cell.torch->label);
    const Result result = context_.runner->run(cell);
    throw_if_interrupted();
    entry.samples.push_back(sample_of(result, results_folder()));
    // A resumed search retries any result that has no outcome, such as a failed install.
    if (result.id != 0 && result.judgement.outcome) context_.journal->add(entry.key, result.id);
  }
  return entry.samples[number];
}

const Sample& Prober::sample_showing(size_t candidate, Answer answer) const {
  for (const Sample& each : samples(candidate)) {
    if (criterion_.answer(each) == answer) return each;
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
