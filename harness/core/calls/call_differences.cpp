#include "calls/call_differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "calls/allowance.hpp"
#include "calls/call_sequence.hpp"
#include "judge/failure_signature.hpp"

namespace torchrepro {
namespace {

// Another random stream moves a result by about its own size.
constexpr double kShareOfAnotherDraw = 0.1;
// A region that strays on both versions still differs if the second is this much further off.
constexpr double kTimesWorse = 10;

struct SiteOutcome {
  CallSite site;
  bool was_compared = false;
  std::string why_not;
  std::optional<CallDifference> difference;
};

// A site shows one difference. An error hides the output, and another output explains a gradient.
std::tuple<bool, bool, bool, double> weight_of(const CallDifference& difference) {
  return {difference.kind == "error", difference.part == "output",
          difference.evidence.part != kNextDraw,
          difference.size.value_or(0) / std::max(difference.allowed, 1e-300)};
}

CallDifference difference_in_part(const SeenCall& seen, const PartDistance& part,
                                  const Allowance& allowance) {
  return {.site = seen.site,
          .part = part.is_gradient() ? "gradient" : "output",
          .kind = "value",
          .size = allowance.size,
          .allowed = allowance.allowed,
          .detail = part.change,
          .evidence = {.sample = seen.sample,
                       .part = part.name,
                       .form = part.change.substr(0, part.change.find(" became ")),
                       .is_folded = part.is_folded,
                       .is_in_float64 = allowance.is_in_float64,
                       .is_region = seen.is_region}};
}

std::optional<CallDifference> region_difference(const SeenCall& region) {
  for (const PartDistance& part : region.parts) {
    const Allowance allowance = region_allowance_of(part, region.parts);
    if (allowance.is_exceeded()) return difference_in_part(region, part, allowance);
  }
  return std::nullopt;
}

class SiteJudge {
 public:
  SiteJudge(const CallLogs& logs, DiffFindings& findings) : logs_(&logs), findings_(&findings) {
    if (!logs.second) return;
    for (const SeenCall& call : logs.second->calls) second_calls_.emplace(call.sample, &call);
    second_run_failed_ = !ran_through(findings.second.run, *logs.second);
  }

  void judge(const SeenCall& call) {
    const auto [place, is_new] = places_.emplace(call.site.key(), sites_.size());
    if (is_new) sites_.push_back({.site = call.site});
    if (!call.sample.empty() && call.problem.empty() && !judged_.insert(call.sample).second) return;
    SiteOutcome& site = sites_[place->second];
    std::string why_not = call.problem;
    if (why_not.empty()) why_not = call.is_region ? judge_region(call, site) : replay(call, site);
    site.was_compared = site.was_compared || why_not.empty();
    if (site.why_not.empty()) site.why_not = why_not;
  }

  void conclude() {
    for (const SiteOutcome& site : sites_) {
      if (site.difference) findings_->differences.push_back(*site.difference);
      if (site.was_compared) ++findings_->sites_replayed;
      if (!site.was_compared)
        findings_->not_replayed.push_back({.site = site.site, .text = site.why_not});
    }
  }

 private:
  static void keep(CallDifference difference, SiteOutcome& site) {
    if (!site.difference || weight_of(difference) > weight_of(*site.difference))
      site.difference = std::move(difference);
  }

  // This and `replay` return why the call was not compared, or "" if it was.
  std::string judge_region(const SeenCall& first, SiteOutcome& site) {
    if (!logs_->second) return "a compiled region is compared only between versions";
    const auto found = second_calls_.find(first.sample);
    if (found == second_calls_.end() || !found->second->is_region || found->second == &first) {
      if (const auto alone = region_difference(first); alone && found != second_calls_.end()) {
        keep(strayed_region(*alone, "second", findings_->second.name), site);
        return "";
      }
      return "only one version compiled this graph";
    }
    const auto before = region_difference(first);
    const auto after = region_difference(*found->second);
    const bool is_far_worse =
        before && after && after->size > kTimesWorse * before->size.value_or(0);
    if (before && after && !is_far_worse) {
      findings_->notes.push_back(
          fmt::format("{} at {} differs from eager mode on both versions, by {:.2g} and by {:.2g}.",
                      first.site.call, first.site.users_line().text(), before->size.value_or(0),
                      after->size.value_or(0)));
      return "it differs from eager mode on both versions";
    }
    if (after) {
      keep(strayed_region(*after, "second", findings_->second.name), site);
    } else if (before) {
      keep(strayed_region(*before, "first", findings_->first.name), site);
    }
    return "";
  }

  static CallDifference strayed_region(CallDifference difference, const char* side,
                                       const std::string& name) {
    difference.evidence.sample += fmt::format(".{}", side);
    difference.detail = trim(fmt::format("The compiled graph differs from eager mode on {}. {}",
                                         name, difference.detail));
    return difference;
  }

  std::string replay(const SeenCall& call, SiteOutcome& site) {
    const auto first = logs_->first_replay.find(call.sample);
    const auto second = logs_->second_replay.find(call.sample);
    if (first != logs_->first_replay.end() && !first->second.error.empty())
      return fmt::format("alone on {} it gives {}", findings_->first.name, first->second.error);
    if (second == logs_->second_replay.end()) return "the replay did not reach it";
    const ReplayedCall& replayed = second->second;
    if (replayed.is_random && !logs_->second) return "each device draws its own random numbers";
    if (replayed.error.empty()) {
      compare_parts(call, replayed, site);
      return "";
    }
    // A library may avoid the call on the version that refuses it.
    if (logs_->second && !second_run_failed_ && !second_calls_.contains(call.sample))
      return fmt::format("{} does not make this call, and gives {}", findings_->second.name,
                         replayed.error);
    keep({.site = call.site,
          .part = replayed.error_is_in_gradient ? "gradient" : "output",
          .kind = "error",
          .detail = replayed.error,
          .evidence = {.sample = call.sample, .source = replayed.source}},
         site);
    return "";
  }

  static void compare_parts(const SeenCall& call, const ReplayedCall& replayed, SiteOutcome& site) {
    const bool draws_otherwise = std::ranges::any_of(replayed.parts, [](const PartDistance& part) {
      return part.name == kNextDraw && part.size > 0;
    });
    for (const PartDistance& part : replayed.parts) {
      const Allowance allowance = allowance_of(part, replayed);
      if (!allowance.is_exceeded()) continue;
      CallDifference difference = difference_in_part(call, part, allowance);
      difference.evidence.source =
          allowance.is_in_float64 ? replayed.exact_source : replayed.source;
      const bool is_another_draw =
          draws_otherwise || part.eps == 0 || part.size > kShareOfAnotherDraw * part.scale;
      if (replayed.is_random && is_another_draw && !part.is_gradient() && part.change.empty())
        difference.kind = "random";
      static const Pattern not_unique(R"(\.(eigh?|svd|svd_lowrank|pca_lowrank|lobpcg|qr)$)");
      if (not_unique.found_in(call.site.call))
        difference.detail = "Its vectors are not unique: only their signs may have changed.";
      if (allowance.is_in_float64) difference.detail = "Both numbers are those of float64.";
      if (part.name == kNextDraw) {
        difference.size.reset();
        difference.detail = "Its own result is the same, but every later draw differs.";
      }
      keep(std::move(difference), site);
    }
  }

  const CallLogs* logs_;
  DiffFindings* findings_;
  bool second_run_failed_ = false;
  std::map<std::string, const SeenCall*> second_calls_;
  std::map<std::pair<std::string, SourceLine>, size_t> places_;
  std::vector<SiteOutcome> sites_;
  std::set<std::string> judged_;
};

std::string ending_of(const Result& run) {
  if (!run.judgement.failure) return first_line(run.judgement.reason);
  const bool timed_out = run.judgement.outcome == Outcome::kTimedOut;
  return FailureSignature(run).text() +
         (timed_out ? "; stop it earlier with --steps, or raise --timeout" : "");
}

// Returns the innermost line of the failure that is outside every installed package.
SourceLine own_line_of(const Failure& failure) {
  SourceLine own;
  for (const Frame& frame : failure.chain.empty() ? failure.stack : failure.chain.front().frames) {
    static const Pattern installed(R"(-packages/|/lib/python3|/torchrepro/_|^<)");
    if (!installed.found_in(frame.file)) own = {.file = frame.file, .line = frame.line};
  }
  return own;
}

void judge_the_runs(const CallLogs& logs, DiffFindings& findings) {
  const DiffSide& second = findings.second;
  if (!ran_through(findings.first.run, logs.first)) {
    findings.problem =
        fmt::format("The program did not run through on {}, so its later calls were not seen: {}",
                    findings.first.run.key.torch, ending_of(findings.first.run));
  } else if (logs.second && !ran_through(second.run, *logs.second)) {
    const bool is_a_failure =
        second.run.judgement.failure && second.run.judgement.outcome != Outcome::kTimedOut;
    const std::string ending =
        fmt::format("The program fails on {}: {}", second.name, ending_of(second.run));
    if (!findings.differences.empty()) {
      findings.notes.push_back(ending);
    } else if (is_a_failure) {
      findings.differences.push_back(
          {.site = {.call = "the program", .place = own_line_of(*second.run.judgement.failure)},
           .part = "output",
           .kind = "error",
           .detail = ending_of(second.run)});
    } else {
      findings.problem = ending;
    }
  } else if (findings.sites_replayed == 0) {
    findings.problem = findings.not_replayed.empty()
                           ? "The program made no torch call from Python that computes anything."
                           : "No call could be replayed.";
  }
}

}  // namespace

bool ran_through(const Result& run, const RecordedRun& recorded) {
  return recorded.was_stopped || run.judgement.outcome == Outcome::kPassed;
}

void find_call_differences(const CallLogs& logs, DiffFindings& findings) {
  findings.calls_seen = logs.first.count;
  SiteJudge judge(logs, findings);
  for (const SeenCall& call : logs.first.calls) judge.judge(call);
  if (logs.second) {
    for (const SeenCall& call : logs.second->calls) judge.judge(call);
  }
  judge.conclude();
  if (logs.second && ran_through(findings.first.run, logs.first) &&
      ran_through(findings.second.run, *logs.second))
    compare_call_sequences(logs.first, *logs.second, logs.repeat_first, findings);
  judge_the_runs(logs, findings);
}

}  // namespace torchrepro
