#include "diff/recording_folder.hpp"

#include <fmt/format.h>

#include "calls/call_script.hpp"
#include "util/json.hpp"
#include "util/secrets.hpp"

namespace torchrepro {
namespace {

// The prefix keeps a script from hiding a module, as "random.py" would.
fs::path unused_script_in(const fs::path& folder, const std::string& call) {
  static const Pattern before_the_name(R"(^torch\.(.*\.)?)");
  static const Pattern unfit(R"([\W_]+)");
  std::string name = call.ends_with(".step") ? replace_all(call, ".step", "_step") : call;
  name = unfit.replace_in("call " + before_the_name.erase_from(name), "_").substr(0, 60);
  if (name.ends_with('_')) name.pop_back();
  fs::path script = folder / (name + ".py");
  for (int number = 2; fs::exists(script); ++number)
    script = folder / fmt::format("{}_{}.py", name, number);
  return script;
}

}  // namespace

RecordingFolder::RecordingFolder() {
  for (const char* name : {"samples", "tensors", "values"}) make_folders(path() / name);
  write_file(path() / "used", "");
}

std::string RecordingFolder::read_log(const std::string& name) const {
  return fs::exists(path() / name) ? redacted(read_file(path() / name)) : "";
}

RecordedRun RecordingFolder::recorded_run(const std::string& side) const {
  return read_recorded_run(read_log(side + ".calls"));
}

ReplayedCalls RecordingFolder::replayed_calls(const std::string& side) const {
  return read_replayed_calls(read_log(side + ".replayed"));
}

std::set<int> RecordingFolder::rank_counts() const {
  std::set<int> counts;
  for (const fs::path& file : fs::directory_iterator(path() / "samples")) {
    if (file.extension() != ".json") continue;
    const Json sample = Json::parse(read_file(file));
    if (sample.contains("ranks")) counts.insert(sample.at("ranks").get<int>());
  }
  return counts;
}

bool RecordingFolder::end_unfinished_replays(const std::string& side, const std::string& error) {
  const Strings samples = unfinished_samples(read_log(side + ".replayed"));
  for (const std::string& sample : samples) {
    append_to_file(path() / (side + ".replayed"),
                   dump_line({{"sample", sample}, {"error", error}}) + "\n");
  }
  return !samples.empty();
}

void RecordingFolder::write_script(CallDifference& difference, const fs::path& folder,
                                   const std::string& first_side) const {
  const CallEvidence& evidence = difference.evidence;
  const auto file_of = [this](const std::string& sample) {
    return path() / "samples" / (sample + ".json");
  };
  if (!fs::exists(file_of(evidence.sample))) return;
  const Json sample = Json::parse(read_file(file_of(evidence.sample)));
  difference.ranks = sample.value("ranks", 0);
  difference.script = unused_script_in(folder, difference.site.call);
  const SampleSource source{
      .source = evidence.source.empty() ? sample.at("source").get<std::string>() : evidence.source,
      .leaves = sample.at("leaves"),
      .graph = sample.value("graph", ""),
      .backend = sample.value("backend", "")};
  write_file(difference.script, redacted(script_for(difference, source, first_side)));

  const fs::path data = fs::path(difference.script).replace_extension();
  make_folders(data);
  for (int rank = 0; rank < std::max(difference.ranks, 1); ++rank) {
    const std::string suffix = difference.ranks > 0 ? fmt::format(".{}", rank) : "";
    const std::string own =
        difference.ranks > 0 ? fs::path(evidence.sample).stem().string() + suffix : evidence.sample;
    const Json tensors = Json::parse(read_file(file_of(own))).at("tensors");
    for (const auto& [name, file] : tensors.items()) {
      fs::copy_file(path() / "tensors" / file.get<std::string>(),
                    data / fmt::format("{}{}.pt", name, suffix));
    }
    if (const fs::path values = path() / "values" / (own + ".pt"); fs::exists(values))
      fs::copy_file(values, data / fmt::format("expected{}.pt", suffix));
  }
}

}  // namespace torchrepro
