#include "run/refused_run.hpp"

#include <algorithm>

#include "host/locations.hpp"
#include "store/store.hpp"
#include "util/contains.hpp"

namespace torchrepro {

void record_refused_command(const Strings& arguments) {
  const auto makes_no_matrix = [](const std::string& word) {
    return contains(Strings{"--shard", "--task", "--git-bisect"}, word.substr(0, word.find('=')));
  };
  if (arguments.empty() || !contains(Strings{"run", "upgrade", "merge"}, arguments.front()) ||
      std::any_of(arguments.begin(), std::ranges::find(arguments, "--"), makes_no_matrix))
    return;
  if (!Store::exists_in(results_folder()) && variable("TORCHREPRO_BATCH").empty()) return;
  Store store(results_folder());
  store.mark_as_matrix(store.begin_run(), 1);
}

}  // namespace torchrepro
