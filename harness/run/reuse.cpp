#include "run/reuse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "keeper/protocol.hpp"
#include "util/contains.hpp"
#include "util/contents.hpp"
#include "util/locations.hpp"
#include "util/machine.hpp"

namespace torchrepro {
namespace {

Strings files_of(const Cell& cell, const Strings& others) {
  Strings files = {cell.owner->folder, cell.owner->source};
  append(files, others);
  return files;
}

}  // namespace

Dependence::Dependence(const RunSettings& settings) : settings_(&settings), began_(file_clock()) {
  common_ = fingerprint(
      {stamp_of_all({"/proc/self/exe", beside_the_harness(keeper::kProgramName), cpp_compiler()}),
       digest_of_all({fixtures_folder()}), fingerprint_of_variables(settings.executor.passed_on),
       processor_features(),
       fmt::format("{} {}", settings.executor.timeout.value_or(0),
                   settings.standards.require_checks)});
}

std::string Dependence::fingerprint_of(const Cell& cell, const Strings& files) {
  const std::scoped_lock lock(mutex_);
  const auto [digest, added] = digests_.try_emplace(files);
  if (added) digest->second = digest_of_all(files);
  const Environment& environment = cell.environment();
  // What the cell expects too: the manifest was read before its folder was.
  Strings parts = {common_, digest->second, environment.interpreter, environment.stamp};
  for (const Signature& signature : cell.expected) parts.push_back(describe(signature));
  parts.push_back(cell.owner->manifest_fingerprint);
  return fingerprint(parts);
}

void Dependence::sign(const Cell& cell, Result& result) {
  // Those that are gone were in the cell's scratch folder, and those in the cache are its kernels.
  const auto is_covered = [&cell](const std::string& file) {
    const auto lies_in = [&file](const fs::path& folder) {
      return file.starts_with((folder / "").string());
    };
    std::error_code gone;
    return lies_in(cell.owner->folder) || lies_in(fixtures_folder()) ||
           lies_in(cell.environment().builds) || lies_in(cell.environment().torch_folder) ||
           !fs::exists(file, gone);
  };
  std::set<std::string> others;
  for (const std::string& file : std::exchange(result.inputs.files, {})) {
    if (const std::string tidy = fs::path(file).lexically_normal(); !is_covered(tidy))
      others.insert(tidy);
  }
  if (cell.owner->plain || !is_green(result.verdict) || cell.environment().stamp.empty()) return;
  result.inputs.files.assign(others.begin(), others.end());
  Strings files = files_of(cell, result.inputs.files);
  const std::string signature = fingerprint_of(cell, files);
  files.push_back(fixtures_folder());
  if (!changed_since(files, began_)) result.inputs.fingerprint = signature;
}

bool Dependence::can_stand_in(const Result& earlier, const Cell& cell) {
  const bool wants_new_processes = settings_->fresh || settings_->repeat > 1;
  return !earlier.inputs.fingerprint.empty() && is_green(earlier.verdict) &&
         earlier.runs >= settings_->repeat && !(earlier.forked && wants_new_processes) &&
         earlier.inputs.fingerprint == fingerprint_of(cell, files_of(cell, earlier.inputs.files));
}

}  // namespace torchrepro
