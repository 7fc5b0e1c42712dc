#include "reporters/cell_detail.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/files.hpp"
#include "plan/nodes.hpp"
#include "reporters/style.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

std::string describe(const EnvironmentFacts& facts) {
  Strings parts = {"torch " + facts.version};
  for (const auto& [name, version] : facts.component_versions()) {
    if (!version.empty()) parts.push_back(fmt::format("{} {}", name, version));
  }
  return facts.id + ": " + join(parts, ", ");
}

// Shows only the innermost frames, because the log has them all.
std::string render_frames(const std::vector<Frame>& frames) {
  constexpr size_t kShown = 8;
  const size_t hidden = frames.size() > kShown ? frames.size() - kShown : 0;
  std::string text = hidden > 0 ? fmt::format("    ({})\n", count_of(hidden, "outer frame")) : "";
  for (size_t i = hidden; i < frames.size(); ++i) {
    const Frame& frame = frames[i];
    text += fmt::format("    {}{} in {}\n", frame.file,
                        frame.line > 0 ? fmt::format(":{}", frame.line) : "", frame.function);
  }
  return text;
}

std::string render_stacks(const std::vector<Frame>& stack, const std::vector<Frame>& native) {
  return render_frames(stack) +
         (native.empty() ? "" : "  Its native stack:\n" + render_frames(native));
}

std::string place_of(const Frame& frame) {
  std::string function = frame.function.substr(0, frame.function.find('('));
  if (frame.line == 0) return function;
  return fmt::format("{} ({}:{})", function, fs::path(frame.file).filename().string(), frame.line);
}

// Names the innermost frame, and also the innermost one in the case's folder if that differs.
std::string place_of(const std::vector<Frame>& stack, const std::string& folder) {
  if (stack.empty()) return "a place that it did not report";
  const auto own = std::find_if(stack.rbegin(), stack.rend(), [&folder](const Frame& frame) {
    return frame.file.starts_with(folder + "/");
  });
  return place_of(stack.back()) +
         (own == stack.rbegin() || own == stack.rend() ? "" : ", from " + place_of(*own));
}

std::string render_other_failures(const Failure& failure) {
  std::string text;
  for (size_t i = 0; i < std::min(failure.others.size(), failure.other_tests.size()); ++i) {
    const std::string& test = failure.other_tests[i];
    const Exception& exception = failure.others[i].at(0);
    text += fmt::format("  {}{}{}\n", test.empty() ? "" : test + ": ",
                        exception.type.empty() ? "" : exception.type + ": ",
                        shortened(first_line(exception.message), 200));
  }
  return text.empty() ? "" : "\nOther failures:\n" + text;
}

std::string describe_repeats(const RunCounts& counts) {
  std::string text = fmt::format("{} of {} failed", counts.failed_runs, counts.runs);
  if (counts.forked_runs > 0)
    text += fmt::format("; {} of the runs were forked", counts.forked_runs);
  return text;
}

}  // namespace

std::string render_failure(const Failure& failure) {
  const std::string in_test = failure.test.empty() ? "" : ", in " + failure.test;
  std::string text = failure.rank
                         ? fmt::format("\nRoot cause, on rank {}{}:\n", *failure.rank, in_test)
                         : "\nThe compiler said:\n";
  if (!failure.check.empty()) text += "  A check failed.\n";
  if (failure.chain.empty())
    return text + indent(trim(failure.message), 2) + "\n" +
           render_stacks(failure.stack, failure.native_stack);
  for (const Exception& link : failure.chain) {
    text += indent(fmt::format("{}{}: {}", &link == failure.chain.data() ? "" : "preceded by ",
                               link.type, trim(link.message)),
                   2);
    text += "\n" + render_frames(link.frames);
  }
  return text;
}

std::string render_waiting(const Failure& failure, const std::string& folder) {
  using Place = std::pair<std::string, std::string>;  // This is a verb and a function.
  std::map<Place, Strings> ranks_at;
  std::vector<Place> places;
  for (const Waiting& each : failure.waiting) {
    const Place place = {each.was_working ? "work" : "wait", place_of(each.stack, folder)};
    add_once(places, place);
    ranks_at[place].push_back(std::to_string(each.rank));
  }
  std::string text;
  for (const Place& place : places) {
    const Strings& ranks = ranks_at.at(place);
    text += fmt::format("{} {} {}{} in {}\n", ranks.size() > 1 ? "ranks" : "rank",
                        join(ranks, ", "), place.first, ranks.size() > 1 ? "" : "s", place.second);
  }
  return text;
}

std::string render_detail(const Result& result) {
  std::vector<Strings> facts = {{"verdict", name_of(result.judgement.verdict)}};
  if (result.judgement.outcome) {
    facts.push_back(
        {"outcome", fmt::format("{}, in {:.1f} s, after {}", name_of(*result.judgement.outcome),
                                result.usage.seconds, count_of(result.reported.checks, "check"))});
    facts.push_back({"expected", result.judgement.expected.empty()
                                     ? "a pass"
                                     : join(result.judgement.expected, ", or ")});
  }
  if (!result.reported.tests.empty())
    facts.push_back({"tests", count_outcomes(result.reported.tests)});
  if (result.counts.runs > 1) facts.push_back({"repeats", describe_repeats(result.counts)});
  if (result.provenance.forked)
    facts.push_back({"started", result.provenance.confirmed
                                    ? "forked, and confirmed in a new process"
                                    : "forked"});
  if (!result.environment.id.empty())
    facts.push_back({"environment", describe(result.environment)});
  if (const GpuFacts& gpus = result.provenance.gpus; !gpus.devices.empty()) {
    facts.push_back({"GPUs", fmt::format("{}: {}, with a driver for CUDA {}",
                                         join(gpus.devices, ","), gpus.model, gpus.driver)});
  }
  if (result.provenance.pruned) facts.push_back({"pruned", "its logs and tracebacks were dropped"});
  for (const std::string& caveat : result.reported.caveats) facts.push_back({"caveat", caveat});
  if (!result.provenance.job.empty()) facts.push_back({"Slurm job", result.provenance.job});
  if (!result.provenance.hosts.empty())
    facts.push_back({"hosts", describe_hosts(result.provenance.hosts)});
  for (const Record& record : result.reported.records) {
    facts.push_back({"recorded", fmt::format("{} = {} (rank {})", record.name,
                                             shortened(record.value, 2000), record.rank)});
  }
  std::string text = align(facts);
  if (!result.judgement.outcome) text += "\n" + result.judgement.reason + "\n";
  if (result.judgement.failure) {
    text += render_failure(*result.judgement.failure) +
            render_other_failures(*result.judgement.failure);
    for (const Waiting& each : result.judgement.failure->waiting) {
      if (each.rank == result.judgement.failure->rank && result.judgement.failure->chain.empty() &&
          result.judgement.failure->check.empty())
        continue;
      text += fmt::format("\nRank {} was stopped in:\n{}", each.rank,
                          render_stacks(each.stack, each.native_stack));
    }
  }
  if (!result.provenance.command.empty())
    text += "\nTo repeat it without the harness:\n  " + result.provenance.command + "\n";
  return printable(text);
}

std::string render_logs(const Result& result, const fs::path& results_folder, size_t lines) {
  constexpr size_t kBytesPerLine = 1000;
  std::string text;
  for (size_t rank = 0; rank < result.provenance.logs.size(); ++rank) {
    const fs::path file = results_folder / result.provenance.logs[rank];
    const Strings& hosts = result.provenance.hosts;
    text += fmt::format("\nRank {}{}, {}:\n", rank, rank < hosts.size() ? " on " + hosts[rank] : "",
                        file.string());
    if (!fs::exists(file)) {
      text += "  (the file is gone)\n";
      continue;
    }
    const std::string read = lines == 0 ? read_file(file) : read_tail(file, lines * kBytesPerLine);
    const std::string shown = last_lines(read, lines);
    if (read.size() < fs::file_size(file) || trim(shown).size() < trim(read).size()) {
      text += "  (only the end is shown)\n";
    }
    text += shown.empty() ? "  (empty)\n" : indent(shown, 2) + "\n";
  }
  return printable(text);
}

}  // namespace torchrepro
