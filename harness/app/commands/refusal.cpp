#include "commands/refusal.hpp"

#include <algorithm>
#include <cstdio>

#include "host/locations.hpp"
#include "store/store.hpp"
#include "util/contains.hpp"

namespace torchrepro::cli {
namespace {

bool asks_for_a_matrix(const Strings& words) {
  const auto makes_none = [](const std::string& word) {
    return contains(Strings{"--shard", "--task", "--git-bisect"}, word.substr(0, word.find('=')));
  };
  return words.size() > 1 && contains(Strings{"run", "upgrade", "merge"}, words[1]) &&
         std::none_of(words.begin(), std::ranges::find(words, "--"), makes_none);
}

}  // namespace

void note_refusal(const Strings& words) noexcept {
  try {
    if (!asks_for_a_matrix(words)) return;
    if (!Store::exists_in(results_folder()) && variable("TORCHREPRO_BATCH").empty()) return;
    Store store(results_folder());
    store.plan_matrix(store.begin_run(), 1);
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "torchrepro: warning: %s\n", problem.what());
  }
}

}  // namespace torchrepro::cli
