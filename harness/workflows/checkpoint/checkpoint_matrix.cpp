#include "checkpoint/checkpoint_matrix.hpp"

#include <fmt/format.h>

#include <numeric>

#include "compare/checkpoint_values.hpp"
#include "compare/same_across.hpp"
#include "judge/failure_signature.hpp"
#include "run/runner.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr int kRunsToTellNoise = 3;
constexpr size_t kMostDifferencesListed = 10;

// Returns the cell of a step that writes: no failure is expected, and no pair is ruled out.
Cell writing_cell(Cell cell, const fs::path& folder) {
  Variant variant = *cell.variant;
  variant.fails.clear();
  std::erase_if(variant.unsupported,
                [](const Unsupported& each) { return each.when.writer && each.when.torch; });
  append(variant.arguments, {"write", folder});
  variant.log_suffix = ".write";
  cell.variant = share(std::move(variant));
  return with_environment(cell, cell.torch);
}

class CheckpointRun {
 public:
  CheckpointRun(const RunRequest& request, Reporter& reporter)
      : reporter_(&reporter),
        local_(reporter, request.environments, request.settings),
        grid_(watched(request.cases), request.columns(local_.environments), request.selections) {
    for (const std::string& warning : request.warnings) reporter.note(warning);
  }

  void write_all() {
    const auto readers_of = [this](const Cell& writer) {
      CellIndexes readers;
      for (size_t i = 0; i < grid_.cells.size(); ++i) {
        if (grid_.cells[i].variant == writer.variant) readers.push_back(i);
      }
      return readers;
    };
    std::vector<Cell> cells;
    for (const Cell& cell : grid_.cells) {
      for (const size_t reader : readers_of(cell)) {
        findings_.pairs.push_back({.write = cells.size()});
        readers_.push_back(reader);
      }
      if (readers_.size() > kMaxCells)
        throw UsageError("there would be too many pairs; choose fewer with --torch or --ranks");
      make_folders(written_by(cells.size()));
      cells.push_back(writing_cell(cell, written_by(cells.size())));
    }
    reporter_->run_started(cells.size() + readers_.size());
    findings_.writes = run(std::move(cells));
    for (size_t i = 0; i < findings_.writes.size(); ++i) {
      Result& write = findings_.writes[i];
      if (write.judgement.verdict != Verdict::kPassed || !fs::is_empty(written_by(i))) continue;
      write.judgement = {.reason =
                             "it wrote nothing; given `write FOLDER`, it must save its "
                             "checkpoint in that folder"};
      local_.runner.revise(write);
    }
  }

  void expect_one_reader_for_each_torch() {
    findings_.pairs.resize(grid_.cells.size());
    readers_.resize(grid_.cells.size());
    std::iota(readers_.begin(), readers_.end(), 0);
    reporter_->run_started(readers_.size());
  }

  // A case's checkpoints are small, and its readers share a warm interpreter if they run together.
  // The checkpoint of a script may be large, so only one copy of it exists at a time.
  void read_all() {
    CellIndexes together;
    for (size_t pair = 0; pair < readers_.size(); ++pair) {
      if (skip_if_unwritten(pair)) continue;
      if (grid_.cells[readers_[pair]].target->traits.has_manifest) {
        together.push_back(pair);
      } else {
        read({pair});
      }
    }
    read(together);
  }

  CheckpointFindings compare_all(Tolerance tolerance) {
    // Every reference is chosen before a verdict changes.
    for (size_t pair = 0; pair < readers_.size(); ++pair)
      references_.push_back(reference_for(pair));
    for (size_t pair = 0; pair < readers_.size(); ++pair) {
      if (const auto reference = references_[pair]) compare(pair, *reference, tolerance);
      mention_another_python(findings_.pairs[pair]);
    }
    if (const Strings problems = local_.runner.problems(); !problems.empty())
      throw Error(problems.front());
    return findings_;
  }

 private:
  [[nodiscard]] std::vector<Case> watched(std::vector<Case> cases) const {
    for (Case& each : cases) {
      each.variables["TORCHREPRO_WATCH_LOADS"] = folder_.path();
      each.traits.can_reuse = false;
      each.same_across = {};
    }
    return cases;
  }

  [[nodiscard]] fs::path written_by(size_t write) const {
    return folder_.path() / fmt::format("written-{}", write);
  }
  [[nodiscard]] fs::path copy_for(size_t pair) const {
    return folder_.path() / fmt::format("read-{}", pair);
  }

  std::vector<Result> run(std::vector<Cell> cells) {
    Grid grid = grid_;
    grid.cells = std::move(cells);
    CellIndexes all(grid.cells.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<Result> results = local_.runner.run(grid, all, *reporter_);
    throw_if_interrupted();
    return results;
  }

  bool skip_if_unwritten(size_t index) {
    CheckpointPair& pair = findings_.pairs[index];
    if (!pair.write) return false;
    const Result& write = findings_.writes[*pair.write];
    if (write.judgement.verdict == Verdict::kPassed) return false;
    const Cell& reader = grid_.cells[readers_[index]];
    pair.read = {.key = reader.key(),
                 .judgement = {.verdict = Verdict::kSkipped,
                               .reason = write.judgement.verdict == Verdict::kSkipped
                                             ? write.judgement.reason
                                             : "the checkpoint could not be written"}};
    pair.read.key.torch = findings_.writes[readers_[index]].key.torch;
    reporter_->cell_finished(index, pair.read);
    return true;
  }

  // Makes the copy that the returned cell reads, since a reader may change or add files.
  Cell reading_cell(size_t pair) {
    Cell cell = grid_.cells[readers_[pair]];
    const std::optional<size_t> write = findings_.pairs[pair].write;
    if (!write) return cell;
    fs::copy(written_by(*write), copy_for(pair),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    Variant variant = *cell.variant;
    append(variant.arguments, {"read", copy_for(pair)});
    const std::string version = findings_.writes[*write].environment.version;
    variant.writer = Version::parse(version.substr(0, version.find('+')));
    variant.log_suffix = fmt::format(".read-{}", *write);
    cell.variant = share(std::move(variant));
    return cell;
  }

  std::vector<Result> read_copies(const CellIndexes& pairs) {
    std::vector<Cell> cells;
    for (const size_t pair : pairs) cells.push_back(reading_cell(pair));
    std::vector<Result> results = run(std::move(cells));
    for (const size_t pair : pairs) fs::remove_all(copy_for(pair));
    return results;
  }

  void read(const CellIndexes& pairs) {
    std::vector<Result> results = read_copies(pairs);
    for (size_t i = 0; i < pairs.size(); ++i)
      findings_.pairs[pairs[i]].read = std::move(results[i]);
  }

  // Returns the pair in which the writer's own torch read the checkpoint on as many ranks, or else
  // the first such pair that passed. A pair that did not pass has none.
  [[nodiscard]] std::optional<size_t> reference_for(size_t index) const {
    const CheckpointPair& pair = findings_.pairs[index];
    if (pair.read.judgement.verdict != Verdict::kPassed) return std::nullopt;
    std::optional<size_t> first;
    for (size_t other = 0; other < readers_.size(); ++other) {
      const CheckpointPair& each = findings_.pairs[other];
      if (each.write != pair.write || each.read.key.ranks != pair.read.key.ranks ||
          each.read.judgement.verdict != Verdict::kPassed)
        continue;
      if (pair.write && grid_.cells[readers_[other]].column == grid_.cells[*pair.write].column)
        return other;
      if (!first) first = other;
    }
    return first;
  }

  // A pickle names its classes by their modules, which move between versions of Python too.
  void mention_another_python(CheckpointPair& pair) {
    static const Pattern of_a_pickle("No module named|Can't get attribute|UnpicklingError");
    if (!pair.write || pair.read.is_green() || !pair.read.judgement.failure) return;
    const std::string writer = minor_python_of(findings_.writes[*pair.write].environment);
    const std::string reader = minor_python_of(pair.read.environment);
    if (writer == reader || !of_a_pickle.found_in(FailureSignature(pair.read).text())) return;
    pair.read.reported.caveats.push_back(fmt::format(
        "Python {} wrote it and Python {} read it, which may be the cause; --python gives every "
        "torch the same one",
        writer, reader));
    local_.runner.revise(pair.read);
  }

  const std::vector<Result>& runs_of(size_t pair) {
    std::vector<Result>& runs = repeats_[pair];
    if (runs.empty()) runs.push_back(findings_.pairs[pair].read);
    while (runs.size() < kRunsToTellNoise) {
      const Activity activity(*reporter_, "reading again, to see what varies by itself");
      const Cell cell = reading_cell(pair);
      const auto torch = share(local_.environments.prepare(grid_.choices[cell.column]));
      runs.push_back(local_.runner.try_once(with_environment(cell, torch)));
      fs::remove_all(copy_for(pair));
    }
    return runs;
  }

  void compare(size_t index, size_t reference, Tolerance tolerance) {
    CheckpointPair& pair = findings_.pairs[index];
    ComparedValues all;
    if (pair.write) all = compare_with_writer(findings_.writes[*pair.write], pair.read, tolerance);
    const bool is_checked = all.count > 0 || pair.read.reported.checks > 0;
    if (reference != index) {
      ComparedValues seen = compare_with_reader({findings_.pairs[reference].read}, {pair.read});
      if (!seen.differences.empty()) seen = compare_with_reader(runs_of(reference), runs_of(index));
      all.count += seen.count;
      append(all.differences, seen.differences);
      append(all.caveats, seen.caveats);
    }
    const bool is_a_reference = std::ranges::count(references_, index) > 1;
    if (!pair.write) {
      if (all.count == 0 && !is_a_reference) all.caveats.emplace_back("no value was compared");
    } else if (!is_checked && findings_.writes[*pair.write].key.ranks != pair.read.key.ranks) {
      all.caveats.emplace_back(
          "no value was compared across rank counts; have both sides call torchrepro.record");
    } else if (!is_checked && all.count == 0 && !is_a_reference) {
      all.caveats.emplace_back("no value was compared; have both sides call torchrepro.record");
    }
    pair.compared = all.count;
    append(pair.read.reported.caveats, all.caveats);
    if (const size_t count = all.differences.size(); count > kMostDifferencesListed) {
      all.differences.resize(kMostDifferencesListed);
      all.differences.push_back(fmt::format("and {} more", count - kMostDifferencesListed));
    }
    if (!all.differences.empty()) turn_red(pair.read, "a checkpoint", join(all.differences, "\n"));
    if (!all.differences.empty() || !all.caveats.empty()) local_.runner.revise(pair.read);
  }

  Reporter* reporter_;
  TempFolder folder_;
  LocalRunner local_;
  Grid grid_;  // Each cell writes once, and reads what each cell of its variant wrote.
  CheckpointFindings findings_;
  CellIndexes readers_;  // This has the index in the grid of each pair's reader.
  std::vector<std::optional<size_t>> references_;
  std::map<size_t, std::vector<Result>> repeats_;
};

}  // namespace

CheckpointFindings write_and_read_checkpoints(const RunRequest& request, Tolerance tolerance,
                                              Reporter& reporter) {
  CheckpointRun run(request, reporter);
  run.write_all();
  run.read_all();
  return run.compare_all(tolerance);
}

CheckpointFindings read_existing_checkpoint(const RunRequest& request, Reporter& reporter) {
  CheckpointRun run(request, reporter);
  run.expect_one_reader_for_each_torch();
  run.read_all();
  return run.compare_all({});
}

}  // namespace torchrepro
