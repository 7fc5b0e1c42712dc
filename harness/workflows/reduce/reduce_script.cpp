#include "reduce/reduce_script.hpp"

#include <fmt/format.h>

#include "judge/reduced_failure.hpp"
#include "process/helper_script.hpp"
#include "reduce/script_trials.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

std::string how_it_ended(const Result& result) {
  if (!result.judgement.outcome) return "has no result, as " + first_line(result.judgement.reason);
  return result.judgement.failure ? "fails with " + FailureSignature(result).text() : "passes";
}

// Returns the `# /// script` block, which names the script's dependencies. Other comments are lost.
std::string dependency_block(const std::string& source) {
  static const Pattern block(R"((?m)^# /// script *\n(?:#.*\n)*# /// *\n)");
  const std::string text = join(lines_of(source), "\n") + "\n";
  return std::string(block.first_in(text).value_or(""));
}

class ScriptReduction {
 public:
  ScriptReduction(LocalRunner& local, const ReduceSettings& settings, Status& status)
      : local_(&local), settings_(&settings), status_(&status), mirror_(settings.script) {}

  Reduction run(const Case& target) {
    const std::string original = read_file(settings_->script);
    result_.lines_before = lines_of(original).size();
    // The reducer's strategies are not a public interface, so its version is pinned.
    tools_ =
        local_->environments.tool_folder("reducer-0.11.1", {"pysource-minimize==0.11.1", "ruff"},
                                         "pysource-minimize and ruff, for `reduce`");
    local_->environments.choose({settings_->good, settings_->bad});
    const Cell good = cell_on(target, settings_->good);
    const Cell bad = cell_on(target, settings_->bad);
    began_ = monotonic_seconds();
    if (!check_ends(good, bad)) return result_;
    mirror_.note_outputs();

    Command command{.arguments = {bad.environment().interpreter, "-S", "-B", "-W", "ignore", "-m",
                                  "torchrepro._trials.propose_reductions"},
                    .folder = tools_};
    command.variables["PYTHONPATH"] = fixtures_folder() / "python";
    HelperScript reducer(command);
    const auto next = [&reducer](const std::string& message) {
      const std::optional<std::string> proposal = reducer.exchange(message);
      throw_if_interrupted();
      if (!proposal) throw Error("the reducer failed: " + reducer.last_words());
      return *proposal;
    };
    accepted_ = {next(original)};
    good_.emplace(local_->runner, good, settings_->script, mirror_, settings_->writable, *status_);
    bad_.emplace(local_->runner, bad, settings_->script, mirror_, settings_->writable, *status_);
    if (!start_trials() && (!mirror_.copy_outputs() || !start_trials())) return result_;

    for (std::string source = next("yes"); !source.empty();) {
      result_.ran_out_of_time = monotonic_seconds() - began_ > settings_->budget;
      if (result_.ran_out_of_time) break;
      const bool is_accepted = accepts(source);
      if (is_accepted) accepted_.push_back(source);
      source = next(is_accepted ? "yes" : "no");
    }
    result_.source = fmt::format("{}. It passes on torch {} and fails on {}.\n{}{}", kReducedMark,
                                 good.torch->label, bad.torch->label, dependency_block(original),
                                 formatted(smallest_confirmed()));
    result_.copy = std::make_shared<ScratchCopy>(
        mirror_, settings_->script.parent_path() / settings_->output_name, result_.source,
        settings_->writable);
    result_.seconds = monotonic_seconds() - began_;
    return result_;
  }

 private:
  Cell cell_on(const Case& target, const TorchRequest& request) {
    const PreparedEnvironment torch =
        local_->environments.prepare(local_->environments.choose({request}).front());
    return local_->runner.with_dependencies(plan({target}, {torch}, settings_->selection).front());
  }

  Result run_as_it_is(const Cell& cell) {
    const Activity running(*status_, "running on torch " + cell.torch->label);
    const Result result = local_->runner.run(cell);
    throw_if_interrupted();
    result_.is_error = result_.is_error || result.judgement.verdict == Verdict::kError;
    return result;
  }

  bool check_ends(const Cell& good, const Cell& bad) {
    const Result passed = run_as_it_is(good);
    failed_ = run_as_it_is(bad);
    const bool fails =
        failed_.judgement.outcome && failed_.judgement.failure &&
        (!settings_->match || is_found_in(*settings_->match, failed_, log_of(failed_)));
    if (passed.judgement.outcome == Outcome::kPassed && fails) return true;
    result_.problem = fmt::format(
        "The script must pass on --good and fail on --bad{}.\n  On {} it {}\n  On {} it {}",
        settings_->match ? " as --match says" : "", good.torch->label, how_it_ended(passed),
        bad.torch->label, how_it_ended(failed_));
    if (passed.judgement.outcome == Outcome::kPassed &&
        failed_.judgement.outcome == Outcome::kPassed)
      result_.problem += "\nFor a changed value, make the script assert the old one.";
    return false;
  }

  // Checks that the whole script behaves in a mirror as it does in the user's folder.
  bool start_trials() {
    const std::string& whole = accepted_.front();
    const std::string name = settings_->script.filename();
    const Sample passed = good_->start(whole, &Sample::passed);
    const double seconds = passed.result.usage.seconds;
    const double timeout = 5 + (3 * seconds);
    const bool hangs = failed_.judgement.outcome == Outcome::kTimedOut;
    good_->limit_time(timeout);
    bad_->limit_time(hangs ? timeout : timeout + (3 * failed_.usage.seconds));
    const ReducedFailure any_line(failed_, "", name, settings_->match);
    const auto fails = [&](const Sample& run) {
      return any_line.is_shown_by(run.result, "", run.log);
    };
    const Sample shown = passed.passed() ? bad_->start(whole, fails) : passed;
    if (passed.passed() && fails(shown)) {
      failure_.emplace(shown.result, whole, name, settings_->match);
      result_.problem.clear();
      return true;
    }
    result_.problem = fmt::format(
        "Trials run in a scratch folder, where they cannot change your files. There, on {}, the "
        "script {}\nIf it has to write elsewhere, name that folder with --allow-write.",
        shown.result.key.torch, how_it_ended(shown.result));
    return false;
  }

  bool behaves(const std::string& source, Process process) {
    const Sample run = bad_->run(source, process);
    return failure_->is_shown_by(run.result, source, run.log) &&
           good_->run(source, process).passed();
  }

  bool accepts(const std::string& source) {
    if (!failure_->can_show_in(source)) return false;
    ++result_.trials;
    // The progress is shown again whenever a quarter of the lines has gone.
    if (const size_t lines = lines_of(accepted_.back()).size();
        !progress_ || 4 * lines < 3 * lines_shown_) {
      lines_shown_ = lines;
      progress_.emplace(*status_, "reducing " + count_of(lines, "line"));
    }
    if (!behaves(source, Process::kForked)) return false;
    const auto drops = [&](const Pattern& kind) {
      return kind.all_in(source) != kind.all_in(accepted_.back());
    };
    // Without a seed, one run may behave by luck.
    static const Pattern seeds(R"((\w*seed\w*\(.*))");
    constexpr int kRunsWithoutASeed = 3;
    for (int run = 0; run < kRunsWithoutASeed && drops(seeds); ++run) {
      if (!behaves(source, Process::kForked)) return false;
    }
    // A fork has torch's submodules already, so it cannot tell that their import is needed.
    static const Pattern imports(R"((?m)^\s*(import \w+\.[\w.]+)$)");
    return !drops(imports) || behaves(source, Process::kNew);
  }

  // Returns the last accepted script that also behaves in new processes.
  std::string smallest_confirmed() {
    progress_.emplace(*status_, "confirming the smallest script in new processes");
    size_t confirmed = 0;
    for (size_t refused = accepted_.size(), next = refused - 1; next > confirmed;
         next = (confirmed + refused) / 2)
      (behaves(accepted_[next], Process::kNew) ? confirmed : refused) = next;
    return accepted_[confirmed];
  }

  [[nodiscard]] std::string formatted(const std::string& source) const {
    const TempFolder folder;
    const fs::path file = folder.path() / "reduced.py";
    write_file(file, source);
    output_of({.arguments = {tools_ / "bin/ruff", "format", "--isolated", "--no-cache",
                             "--line-length=100", file}},
              "format the script");
    return read_file(file);
  }

  LocalRunner* local_;
  const ReduceSettings* settings_;
  Status* status_;
  FolderMirror mirror_;
  fs::path tools_;
  double began_ = 0;
  Result failed_;
  std::optional<ScriptTrials> good_;
  std::optional<ScriptTrials> bad_;
  std::optional<ReducedFailure> failure_;
  Strings accepted_;
  std::optional<Activity> progress_;
  size_t lines_shown_ = 0;
  Reduction result_;
};

}  // namespace

Reduction reduce_script(LocalRunner& local, const Case& target, const ReduceSettings& settings,
                        Status& status) {
  return ScriptReduction(local, settings, status).run(target);
}

}  // namespace torchrepro
