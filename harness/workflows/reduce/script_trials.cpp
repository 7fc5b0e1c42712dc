#include "reduce/script_trials.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "util/contains.hpp"

namespace torchrepro {

bool has_landlock() {
  constexpr int kCreateRuleset = 444;
  constexpr int kAskForTheVersion = 1;
  return syscall(kCreateRuleset, nullptr, 0, kAskForTheVersion) > 0;
}

ScriptTrials::ScriptTrials(Runner& runner, const Cell& cell, fs::path script,
                           const FolderMirror& mirror, Strings writable, Status& status)
    : cell_(runner, cell, status),
      script_(std::move(script)),
      mirror_(&mirror),
      writable_(std::move(writable)) {}

Sample ScriptTrials::run_with(const std::string& source,
                              const std::function<Sample(TrialSettings)>& how) {
  const TempFolder scratch;
  const fs::path root = scratch.path() / "mirror";
  const std::vector<fs::path> links = mirror_->make_in(root);
  write_file(mirror_->place_of(script_, root), source + "\n");
  make_folders(scratch.path() / "tmp");
  TrialSettings settings{.variables = {{"TMPDIR", scratch.path() / "tmp"}},
                         .timeout = timeout_,
                         .folder = mirror_->place_of(fs::current_path(), root)};
  if (!contains(writable_, "/")) {
    Strings folders = writable_;
    append(folders, {scratch.path(), cell_.scratch()});
    const std::string caches = variable("XDG_CACHE_HOME");
    settings.variables["TORCHREPRO_WRITABLE"] =
        dump_line({{"folders", folders},
                   {"caches", Strings{caches.empty() ? variable("HOME") + "/.cache" : caches}}});
  }
  Sample sample = how(std::move(settings));
  if (!std::ranges::all_of(links, [](const fs::path& each) { return fs::is_symlink(each); }))
    sample.result.judgement = {.reason = "it removes or replaces a file that was there before"};
  return sample;
}

Sample ScriptTrials::run(const std::string& source, Process process) {
  return run_with(source, [&](TrialSettings settings) {
    settings.may_fork = process == Process::kForked;
    return cell_.run(settings);
  });
}

Sample ScriptTrials::start(const std::string& source,
                           const std::function<bool(const Sample&)>& is_right) {
  Trace trace;
  Sample first = run_with(source, [&](TrialSettings settings) {
    Sample sample;
    std::tie(sample, trace) = cell_.trace(std::move(settings));
    return sample;
  });
  if (!is_right(first)) return first;
  cell_.begin_warming(trace);
  cell_.finish_warming([&] { return is_right(run(source, Process::kForked)); });
  return first;
}

}  // namespace torchrepro
