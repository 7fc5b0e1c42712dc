#include "calls/call_sequence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace torchrepro {
namespace {

using SiteKeys = std::set<std::pair<std::string, SourceLine>>;

// Rounding adds up along a run, so a glimpse is allowed far more than a replayed call.
constexpr double kGlimpseTolerance = 2e-3;
constexpr double kGlimpseRoundings = 30;

SiteKeys sites_of(const RecordedRun& run) {
  SiteKeys keys;
  for (const SeenCall& call : run.calls) keys.insert(call.site.key());
  return keys;
}

// Returns the sites of `run` that `other` never reaches, and lists them in the findings.
SiteKeys list_own_sites(const RecordedRun& run, const RecordedRun& other, const std::string& name,
                        DiffFindings& findings) {
  const SiteKeys shared = sites_of(other);
  SiteKeys own;
  for (const SeenCall& call : run.calls) {
    if (!shared.contains(call.site.key()) && own.insert(call.site.key()).second)
      findings.changed_sequence.push_back({.site = call.site, .text = name});
  }
  return own;
}

// The ranks write to one log in no fixed order, so only the first is followed.
bool is_of_first_rank(const SeenCall& call) { return call.sample.ends_with(".0"); }

struct Parting {
  const SeenCall* call = nullptr;
  double size = 0;
  double allowed = 0;
  std::string last_alike;  // This is the last sample before it that both runs have.
};

std::optional<Parting> first_parting(const RecordedRun& first, const RecordedRun& second) {
  std::map<std::string, const SeenCall*> others;
  for (const SeenCall& call : second.calls) others.emplace(call.sample, &call);
  Parting parting;
  double eps = 0;
  for (const SeenCall& call : first.calls) {
    const auto other = others.find(call.sample);
    if (!is_of_first_rank(call) || call.glimpse.empty() || other == others.end() ||
        other->second->glimpse.size() != call.glimpse.size())
      continue;
    double scale = 0;
    parting.size = 0;
    for (size_t i = 0; i < call.glimpse.size(); ++i) {
      scale = std::max({scale, std::abs(call.glimpse[i]), std::abs(other->second->glimpse[i])});
      parting.size = std::max(parting.size, std::abs(call.glimpse[i] - other->second->glimpse[i]));
    }
    eps = std::max(eps, call.eps);
    parting.allowed = (std::max(kGlimpseTolerance, kGlimpseRoundings * eps) * scale) + eps;
    parting.call = &call;
    if (parting.size > parting.allowed) return parting;
    parting.last_alike = call.sample;
  }
  return std::nullopt;
}

// Returns the last call of this run's own sites between the two samples of the parting.
const SeenCall* own_call_before(const Parting& parting, const RecordedRun& run,
                                const SiteKeys& own) {
  const SeenCall* found = nullptr;
  for (const SeenCall& call : run.calls) {
    if (call.sample == parting.call->sample) return found;
    if (call.sample == parting.last_alike) found = nullptr;
    if (is_of_first_rank(call) && own.contains(call.site.key())) found = &call;
  }
  return nullptr;
}

// Whether two runs on one version have parted by then, as they do without a seed.
bool varies_by_then(const Parting& parting, const RecordedRun& run, const RecordedRun& again) {
  const std::optional<Parting> own = first_parting(run, again);
  return own && own->call <= parting.call;
}

}  // namespace

void compare_call_sequences(const RecordedRun& first, const RecordedRun& second,
                            const std::function<RecordedRun()>& repeat_first,
                            DiffFindings& findings) {
  const SiteKeys only_first = list_own_sites(first, second, findings.first.name, findings);
  const SiteKeys only_second = list_own_sites(second, first, findings.second.name, findings);
  const std::optional<Parting> parting = first_parting(first, second);
  if (!parting || !findings.differences.empty()) return;
  const CallSite& seen_at = parting->call->site;
  const SeenCall* const added = own_call_before(*parting, second, only_second);
  const SeenCall* const changed =
      added != nullptr ? added : own_call_before(*parting, first, only_first);
  if (changed == nullptr || !parting->call->is_first ||
      varies_by_then(*parting, first, repeat_first())) {
    findings.notes.push_back(fmt::format(
        "The two runs' own values first differ at {}, {}, although that call computes the same "
        "from the same inputs. The program may draw numbers without a seed, rounding may have "
        "added up, or the cause may be a call that was not sampled or not seen.",
        seen_at.call, seen_at.users_line().text()));
    return;
  }
  findings.differences.push_back(
      {.site = changed->site,
       .part = "output",
       .kind = "value",
       .size = parting->size,
       .allowed = parting->allowed,
       .detail = fmt::format("Only {} makes this call, and the runs' values differ from the next "
                             "call that both make: {} at {}.",
                             added != nullptr ? findings.second.name : findings.first.name,
                             seen_at.call, seen_at.users_line().text())});
}

}  // namespace torchrepro
