#include "envs/installed_torch_pair.hpp"

#include <future>

#include "host/locations.hpp"
#include "host/machine.hpp"
#include "process/command.hpp"

namespace torchrepro {

const std::string* InstalledTorchPair::text_of(const Side& side, const std::string& file) {
  const fs::path path = side.torch_folder / file;
  const auto [place, is_new] = texts_.try_emplace(path);
  std::optional<std::string>& text = place->second;
  if (is_new && fs::is_regular_file(path)) text = read_file(path);
  return text ? &*text : nullptr;
}

Json InstalledTorchPair::ask(const char* script, const Json& request) const {
  const TempFolder folder;
  write_file(folder.path() / "request.json", dump_line(request));
  // -I and -S keep the user's modules and the environment's start-up hooks out of the process.
  return Json::parse(
      output_of({.arguments = {interpreter_, "-I", "-S", "-B", "-W", "ignore",
                               fixtures_folder() / "python/torchrepro/_trials" / script,
                               folder.path() / "request.json"}},
                "compare the source of the two versions"));
}

std::vector<Json> InstalledTorchPair::compare(const std::vector<FilePair>& pairs) {
  const size_t processes = std::min<size_t>(pairs.size(), usable_cores());
  std::vector<Json> requests(processes);
  for (size_t i = 0; i < pairs.size(); ++i) {
    requests[i % processes].push_back(
        Json::array({(good_.torch_folder / pairs[i].first).string(),
                     (bad_.torch_folder / pairs[i].second).string()}));
  }
  std::vector<std::future<Json>> running;
  running.reserve(processes);
  for (const Json& request : requests)
    running.push_back(
        std::async(std::launch::async, [&] { return ask("compare_source.py", request); }));
  std::vector<Json> answers(pairs.size());
  for (size_t process = 0; process < processes; ++process) {
    Json own = running[process].get();
    for (size_t i = 0; i < own.size(); ++i)
      answers.at((i * processes) + process) = std::move(own[i]);
  }
  return answers;
}

fs::path InstalledTorchPair::saved(const std::string& text) {
  fs::path path = scratch_.path() / fingerprint({text});
  if (!fs::exists(path)) write_file(path, text);
  return path;
}

fs::path InstalledTorchPair::write_edits(const std::map<std::string, EditedFile>& files) {
  Json all = Json::object();
  for (const auto& [file, edited] : files) {
    Json edits = Json::array();
    for (const SourceChange* change : edited.applied) {
      if (change->kind == SourceChange::Kind::kModule) continue;
      edits.push_back({{"action", change->definition().action},
                       {"is_function", change->kind == SourceChange::Kind::kFunction},
                       {"is_import", change->kind == SourceChange::Kind::kImport},
                       {"scope", change->scope},
                       {"name", change->name},
                       {"binds", change->binds},
                       {"lines", {change->lines.begin, change->lines.end}},
                       {"text", change->text},
                       {"decorators_differ", change->decorators_differ}});
    }
    all[file] = {{"source", saved(edited.text).string()}, {"edits", edits}};
  }
  fs::path path = scratch_.path() / "edits.json";
  write_file(path, dump_line({{"folder", bad_.torch_folder.string()}, {"files", all}}));
  return path;
}

std::string InstalledTorchPair::patch_for(const std::map<std::string, EditedFile>& files) {
  Json request = Json::array();
  for (const auto& [file, edited] : files) {
    const std::string* before = bad_text(file);
    request.push_back({{"path", "torch/" + file},
                       {"before", before == nullptr ? Json() : Json(*before)},
                       {"after", edited.text}});
  }
  return ask("make_patch.py", request);
}

}  // namespace torchrepro
