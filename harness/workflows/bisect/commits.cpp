#include "bisect/commits.hpp"

#include <fmt/format.h>

#include "host/files.hpp"
#include "process/command.hpp"
#include "types/torch_request.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

// Reads the nightly commit's subject. It fetches only that commit, and none of its files.
std::string commit_on_main(const std::string& nightly_commit, const std::string& repository) {
  static const Pattern source(R"(\(([0-9a-f]{40})\)\s*$)");
  const TempFolder folder;
  const auto git = [&](Strings arguments) {
    arguments.insert(arguments.begin(), {"git", "--git-dir", folder.path()});
    Command command{.arguments = arguments};
    command.variables["GIT_TERMINAL_PROMPT"] = "0";
    return output_of(command, "read commit " + nightly_commit, 120);
  };
  git({"init", "--quiet", "--bare"});
  git({"remote", "add", "origin", "--", repository});
  git({"fetch", "--quiet", "--no-tags", "--depth=1", "--filter=tree:0", "origin", nightly_commit});
  const std::optional<Strings> found =
      source.groups_in(git({"log", "-1", "--format=%s", "FETCH_HEAD"}));
  if (!found) throw Error("the subject of commit " + nightly_commit + " names no commit of main");
  return found->front();
}

}  // namespace

std::optional<CommitRange> commits_between(const EnvironmentFacts& older,
                                           const EnvironmentFacts& newer,
                                           const std::string& repository, Status& status) {
  CommitRange range;
  const auto revision_of = [&](const EnvironmentFacts& facts) {
    const Version version = Version::parse(facts.version).value_or(Version{});
    if (!version.is_prerelease()) {
      const bool is_own_build = facts.source == "path" && !facts.git.empty();
      return is_own_build ? facts.git : "v" + version.base().text();
    }
    if (date_of(version) == 0 || facts.git.empty()) return facts.git;
    try {
      if (!repository.empty()) return commit_on_main(facts.git, repository);
    } catch (const Error& problem) {
      throw_if_interrupted();
      status.note(std::string("warning: ") + problem.what());
    }
    range.on_nightly_branch = true;
    return facts.git;
  };
  range.older = revision_of(older);
  range.newer = revision_of(newer);
  if (range.older.empty() || range.newer.empty() || range.older == range.newer) return std::nullopt;
  return range;
}

}  // namespace torchrepro
