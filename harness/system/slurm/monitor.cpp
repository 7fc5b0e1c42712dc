#include "slurm/monitor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/locations.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr int kMostAttempts = 3;
constexpr size_t kLongestArray = 1000;  // Slurm's default limit is 1001
constexpr double kLongestSilence = 900;

// A network file system may show a file some time after it was written.
double patience_for_files(const TaskState& state) {
  if (state.name == "COMPLETED") return 90;
  return state.name.empty() ? 10 : 0;
}

std::string script_for(const Strings& arguments, const fs::path& array_file) {
  Strings words = {beside_the_harness("torchrepro"), arguments.front(), "--task", array_file};
  words.insert(words.end(), arguments.begin() + 1, arguments.end());
  return "#!/bin/sh\nexec " + shell_words(words) + "\n";
}

}  // namespace

SlurmMonitor::SlurmMonitor(Setting setting, std::set<size_t> wanted)
    : own_(std::move(setting)), wanted_(std::move(wanted)) {
  for (size_t array = 0; array < own_.submission->arrays().size(); ++array) watch(array);
}

void SlurmMonitor::watch(size_t array) {
  for (size_t index = 0; const CellIndexes& task : own_.submission->arrays()[array].tasks) {
    open_.emplace(array, index++);
    for (const size_t place : task) array_of_[place] = array;
  }
}

void SlurmMonitor::follow() {
  std::set<size_t> unsent = wanted_;
  std::erase_if(unsent, [this](size_t place) { return array_of_.contains(place); });
  submit(unsent, 1);
  const double began = monotonic_seconds();
  while (!wanted_.empty()) {
    // Ever more rarely: a busy controller answers many users.
    const double now = monotonic_seconds();
    const double next = now + std::clamp((now - began) / 20, 0.5, 30.0);
    while (monotonic_seconds() < next) pause_briefly();
    look();
    for (const auto& [attempt, places] : std::exchange(to_retry_, {})) submit(places, attempt);
  }
}

// All tasks of an array ask for the same, so there is one for each device and count.
void SlurmMonitor::submit(const std::set<size_t>& places, int attempt) {
  std::map<std::pair<std::string, int>, std::vector<CellIndexes>> by_size;
  for (CellIndexes& bundle : own_.grid->bundles()) {
    std::erase_if(bundle, [&places](size_t place) { return !places.contains(place); });
    if (bundle.empty()) continue;
    const Cell& cell = own_.grid->cells[bundle.front()];
    by_size[{cell.device(), cell.ranks}].push_back(std::move(bundle));
  }
  for (const auto& [size, bundles] : by_size) submit_as_array(bundles, attempt);
}

void SlurmMonitor::submit_as_array(const std::vector<CellIndexes>& bundles, int attempt) {
  throw_if_interrupted();
  std::vector<CellIndexes> tasks(std::min(bundles.size(), kLongestArray));
  for (size_t i = 0; i < bundles.size(); ++i) append(tasks[i % tasks.size()], bundles[i]);
  Submission& submission = *own_.submission;
  const size_t array = submission.add({.attempt = attempt, .tasks = tasks});
  const Cell& cell = own_.grid->cells[bundles.front().front()];
  const ArrayRequest request = {.name = submission.job_name(array),
                                .tasks = tasks.size(),
                                .cores = cell.ranks,
                                .gpus = cell.gpus != nullptr ? cell.ranks : 0,
                                .script = submission.file_of(array, ".sbatch"),
                                .output = submission.file_of(array, "-")};
  write_file(request.script, script_for(own_.arguments, submission.file_of(array, ".json")));
  std::string job;
  try {
    job = submit_array(request, own_.options);
  } catch (const Error& problem) {
    for (const CellIndexes& task : tasks) lose(task, problem.what());
    return;
  }
  submission.set_job(array, job);
  watch(array);
  own_.status->note(fmt::format("submitted job {}: {} of {}{}", job, count_of(tasks.size(), "task"),
                                count_of(cell.ranks, request.gpus > 0 ? "GPU" : "core"),
                                attempt > 1 ? fmt::format(", attempt {}", attempt) : ""));
}

// None while the controller does not answer.
std::optional<TaskStates> SlurmMonitor::states() {
  const Submission& submission = *own_.submission;
  TaskStates known;
  try {
    known = queued_states(submission.job_names());
  } catch (const Error& problem) {
    throw_if_interrupted();
    if (!silent_since_) own_.status->note(std::string("warning: ") + problem.what());
    silent_since_ = silent_since_.value_or(monotonic_seconds());
    if (monotonic_seconds() > *silent_since_ + kLongestSilence) throw;
    return std::nullopt;
  }
  silent_since_.reset();
  Strings forgotten;
  for (const auto& [array, index] : open_) {
    const std::string& job = submission.arrays()[array].job;
    if (!job.empty() && !known.contains({submission.job_name(array), index}))
      add_once(forgotten, job);
  }
  TaskStates accounted = forgotten.empty() ? TaskStates() : accounted_states(forgotten);
  // The accounting lags, and may say for ever that a task runs which the controller has lost.
  std::erase_if(accounted, [](const auto& entry) { return !has_ended(entry.second); });
  known.merge(accounted);
  return known;
}

void SlurmMonitor::look() {
  std::optional<TaskStates> known = states();
  if (!known) return;
  // Opening the folder makes NFS look for new files in it.
  const fs::directory_iterator refreshed(own_.submission->folder());
  for (auto task = open_.begin(); task != open_.end();) {
    const TaskState& state = (*known)[{own_.submission->job_name(task->first), task->second}];
    if (state.name == "PENDING" && state.reason != "None" &&
        noted_reasons_.insert(state.reason).second)
      own_.status->note(fmt::format("job {} is pending: {}", state.job, state.reason));
    task = has_ended(state) && settle(*task, state) ? open_.erase(task) : std::next(task);
  }
}

// False if the task has written nothing, as it does first of all.
bool SlurmMonitor::collect(TaskId task) {
  const fs::path file = own_.submission->part_file(task.first, task.second);
  if (!fs::exists(file)) return false;
  std::vector<PortableResult> pieces;
  try {
    pieces = portable_results_in(Json::parse(read_file(file)));
  } catch (const std::exception& problem) {  // as a node that loses power may leave it
    own_.status->note(fmt::format("warning: {} is damaged: {}", file.string(), problem.what()));
  }
  for (PortableResult& piece : pieces) {
    if (wanted_.erase(piece.place) > 0) own_.on_result(std::move(piece));
  }
  return true;
}

CellIndexes SlurmMonitor::owed_by(TaskId task) const {
  CellIndexes owed = own_.submission->arrays()[task.first].tasks[task.second];
  std::erase_if(owed, [&](size_t place) {
    return !wanted_.contains(place) || array_of_.at(place) != task.first;
  });
  return owed;
}

// False while its files may still appear.
bool SlurmMonitor::settle(TaskId task, const TaskState& state) {
  const bool had_started = collect(task);
  const CellIndexes owed = owed_by(task);
  if (owed.empty()) return true;
  const double ended = ended_at_.try_emplace(task, monotonic_seconds()).first->second;
  if (monotonic_seconds() < ended + patience_for_files(state)) return false;

  const TaskArray& array = own_.submission->arrays()[task.first];
  const bool was_never_sent = array.job.empty() && state.name.empty();
  const std::string story =
      fmt::format("Slurm's task {}_{} {}", array.job.empty() ? state.job : array.job, task.second,
                  describe_ending(state, had_started));
  if (was_never_sent || (deserves_a_retry(state, had_started) && array.attempt < kMostAttempts)) {
    if (!was_never_sent) own_.status->note(story + "; its cells are tried again");
    to_retry_[array.attempt + (was_never_sent ? 0 : 1)].insert(owed.begin(), owed.end());
    return true;
  }
  const fs::path output = own_.submission->file_of(task.first, fmt::format("-{}.out", task.second));
  std::string said = indent(last_lines(read_tail(output, 4096), 8), 2);
  if (state.name == "FAILED" && !fs::exists(output))
    said = "  It printed nothing. Do the nodes see " + own_.submission->folder().string() + "?";
  lose(owed, story + (array.attempt > 1 ? fmt::format(", at attempt {}", array.attempt) : "") +
                 (trim(said).empty() ? "" : "\n" + said));
  return true;
}

void SlurmMonitor::lose(const CellIndexes& places, const std::string& why) {
  for (const size_t place : places) {
    if (wanted_.erase(place) > 0) own_.on_loss(place, why);
  }
}

void SlurmMonitor::cancel() {
  cancel_arrays(own_.submission->job_names());
  own_.status->note("cancelled the jobs");
  for (const TaskId& task : open_) collect(task);
  lose({wanted_.begin(), wanted_.end()}, "interrupted");
}

}  // namespace torchrepro
