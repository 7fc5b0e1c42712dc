#include "reporters/benchmark_text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compare/comparison.hpp"
#include "compare/format_measure.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

std::string render_unmeasured_side(const BenchmarkRun& benchmark_run, Style style) {
  const Result& side = benchmark_run.sides[*benchmark_run.failed_side];
  const bool is_documented = side.judgement.verdict == Verdict::kReproduced;
  const std::string who =
      benchmark_run.sides.size() > 1 &&
              (side.judgement.failure || side.judgement.verdict == Verdict::kSkipped)
          ? benchmark_run.labels()[*benchmark_run.failed_side] + ": "
          : "";
  std::string text =
      fmt::format("  not measured; {}{}\n{}\n", printable(who),
                  style.paint(name_of(side.judgement.verdict), side.judgement.verdict),
                  printable(indent(
                      is_documented ? "It fails on this version as documented, and only passing "
                                      "runs are timed. `torchrepro list` shows which versions fail."
                                    : side.judgement.reason,
                      4)));
  if (side.judgement.verdict == Verdict::kRegressed && !side.reported.benchmarks.empty())
    text +=
        "    If it passes under `run`, its benchmark step may not be safe to call repeatedly.\n";
  if (benchmark_run.failed_cell_id != 0 && !is_documented)
    text += fmt::format("    torchrepro show --cell {}\n", benchmark_run.failed_cell_id);
  return text;
}

std::string why_nothing_was_measured(const BenchmarkRun& benchmark_run) {
  Strings reached;
  for (const Result& side : benchmark_run.sides) {
    for (const std::string& name : side.reported.benchmarks) add_once(reached, "\"" + name + "\"");
  }
  if (reached.empty()) {
    return "it has no benchmark; mark one step of the work, as in torchrepro.bench(\"step\", "
           "function)";
  }
  return "No selected benchmark ran in every version or variant being compared. Found: " +
         join(reached, ", ") + ". Check --only.";
}

Strings row_of(const Reading& reading, Style style) {
  const Unit unit = reading.measure->unit;
  Strings row = {reading.measure->name};
  for (const double value : reading.values) row.push_back(quantity_text(value, unit));
  if (!reading.measure->is_judged && reading.values.size() > 1) append(row, {"", "", "not judged"});
  if (!reading.estimate) return row;
  const Estimate& estimate = *reading.estimate;
  if (reading.values.size() == 1) {
    const auto bound = [&](double logarithm) {
      return quantity_text(std::max(0.0, std::exp(logarithm) - reading.measure->offset), unit);
    };
    row.back() = bound(estimate.value);
    row.push_back(interval_text(estimate) == "unbounded"
                      ? "unbounded"
                      : bound(estimate.low) + " to " + bound(estimate.high));
    return row;
  }
  // A ratio of two counts, or of two negligible values, says less than the values themselves.
  const bool is_negligible =
      std::max(reading.values.front(), reading.values.back()) < reading.measure->absolute_tolerance;
  const bool shows_ratio = unit != Unit::kCount && !is_negligible;
  const std::string instead =
      is_negligible ? "both under " + quantity_text(reading.measure->absolute_tolerance, unit) : "";
  const Verdict colour = reading.change == Change::kUp ? Verdict::kRegressed : Verdict::kPassed;
  append(row, {shows_ratio ? ratio_text(estimate.value) : "",
               shows_ratio ? interval_text(estimate) : instead,
               reading.change == Change::kInconclusive ? reading.verdict()
                                                       : style.paint(reading.verdict(), colour)});
  return row;
}

std::string render_table(const BenchmarkRun& benchmark_run, Style style) {
  const bool alone = benchmark_run.sides.size() == 1;
  std::vector<Strings> rows = {{"  benchmark", "steps", "measure"}};
  for (const std::string& label : alone ? Strings{"value"} : benchmark_run.labels())
    rows.front().push_back(printable(label));
  append(rows.front(), alone ? Strings{"interval"} : Strings{"ratio", "interval", "verdict"});
  for (size_t i = 0; const Comparison& comparison : benchmark_run.comparisons) {
    const Samples& samples = benchmark_run.samples[i++];
    std::string steps = std::to_string(samples.steps * std::ssize(samples.sides[0][0].turns));
    std::string name = "  " + replace_all(printable(comparison.benchmark), "\n", " ");
    for (const Reading& reading : comparison.readings) {
      rows.push_back({std::exchange(name, ""), std::exchange(steps, "")});
      append(rows.back(), row_of(reading, style));
    }
  }
  return align(rows);
}

std::string why_there_is_no_verdict(const BenchmarkRun& benchmark_run) {
  if (benchmark_run.rounds() < kMinSamples) {
    return fmt::format(
        "  At least {} rounds are needed to compute an interval and to add to the history. Leave "
        "out --budget, or raise it to about {:.0f}.\n",
        kMinSamples,
        std::ceil(benchmark_run.seconds * 10 / static_cast<double>(benchmark_run.rounds() + 1)));
  }
  if (benchmark_run.sides.size() == 1 || is_decided(benchmark_run.comparisons)) return "";
  return fmt::format(
      "  The time ran out before a verdict. {}Raise --budget or --tolerance, or reduce the "
      "machine's load.\n",
      may_be_worse(benchmark_run.comparisons)
          ? ""
          : "Nothing is worse by more than its tolerance; only an improvement is in doubt. ");
}

std::string render_operators(const SlowdownSources& sources, const Strings& labels) {
  if (!sources.problem.empty())
    return "  The operators could not be profiled: " + printable(sources.problem) + "\n";
  if (sources.operators.empty()) return "";
  std::vector<Strings> rows = {
      {"    operator", printable(labels.front()), printable(labels.back()), "calls"}};
  const auto time_of = [](const OperatorCost& cost) {
    return cost.seconds > 0 ? quantity_text(cost.seconds, Unit::kSeconds) : "-";
  };
  for (const OperatorGrowth& each : sources.operators) {
    rows.push_back({"    " + shortened(first_line(printable(each.name)), 70), time_of(each.before),
                    time_of(each.after),
                    each.after.calls > 0
                        ? fmt::format("{:.6g} to {:.6g}", std::round(each.before.calls * 10) / 10,
                                      std::round(each.after.calls * 10) / 10)
                        : ""});
  }
  return fmt::format("  What grew most in \"{}\", from one round under torch's profiler:\n{}",
                     first_line(printable(sources.benchmark)), align(rows));
}

std::string render_slowdown(const SlowdownSources& sources, const Strings& labels) {
  constexpr size_t kMostShown = 10;
  Strings lines;
  for (const NewCompilerEvents& each : sources.graph_breaks)
    lines.push_back(fmt::format("A new graph break at {}: {}", each.place, each.after.reason));
  for (const NewCompilerEvents& each : sources.recompiles) {
    lines.push_back(fmt::format("Recompilations at {} rose from {} to {}: {}", each.place,
                                each.before, each.after.count, each.after.reason));
  }
  if (const size_t all = lines.size(); all > kMostShown) {
    lines.resize(kMostShown);
    lines.push_back(fmt::format("--json has {} more of these.", all - kMostShown));
  }
  std::string text = render_operators(sources, labels);
  for (const std::string& line : lines) text += "  " + printable(line) + "\n";
  return text;
}

}  // namespace

std::string render_benchmark_run(const BenchmarkRun& benchmark_run, Style style) {
  const Strings labels = benchmark_run.labels();
  std::string text = style.bold(
      printable(benchmark_run.title() +
                (labels.size() > 1 ? ": " + labels.back() + " against " + labels.front() : "")));
  if (benchmark_run.failed_side) return text + "\n" + render_unmeasured_side(benchmark_run, style);
  if (benchmark_run.comparisons.empty()) {
    text += "\n  not measured; " + printable(why_nothing_was_measured(benchmark_run)) + "\n";
  } else {
    text += fmt::format(" ({}, {:.0f} s)\n{}", count_of(benchmark_run.rounds(), "round"),
                        benchmark_run.seconds, render_table(benchmark_run, style));
    text += why_there_is_no_verdict(benchmark_run);
  }
  for (const SlowdownSources& sources : benchmark_run.slowdowns)
    text += render_slowdown(sources, labels);
  for (const std::string& note : benchmark_run.notes) text += "  " + printable(note) + "\n";
  return text;
}

}  // namespace torchrepro
