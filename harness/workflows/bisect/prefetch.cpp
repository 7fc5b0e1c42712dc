#include "bisect/prefetch.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "host/locations.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// A guess must not fill the disk: two of PyPI's builds and their downloads need about this much.
bool has_room_to_spare() {
  constexpr uintmax_t kBytes = 20'000'000'000;
  std::error_code unknown;
  return fs::space(cache_folder(), unknown).available > kBytes;
}

}  // namespace

void Prefetcher::want(const ResolvedTorch& now, const std::vector<ResolvedTorch>& next) {
  std::erase_if(installs_, [&](const Install& install) {
    const auto is_it = [&install](const ResolvedTorch& choice) {
      return choice.is_same_as(install.choice);
    };
    return !is_it(now) && std::none_of(next.begin(), next.end(), is_it);
  });
  for (const ResolvedTorch& choice : next) {
    const auto is_it = [&choice](const Install& install) {
      return choice.is_same_as(install.choice);
    };
    if (std::any_of(installs_.begin(), installs_.end(), is_it) ||
        !manager_->needs_install(choice) ||
        (choice.source == Source::kPip && !has_room_to_spare())) {
      continue;
    }
    auto install = [choice, own = manager_->for_another_thread()](const std::stop_token& stop) {
      constexpr int kNiceness = 10;
      setpriority(PRIO_PROCESS, syscall(SYS_gettid),
                  kNiceness);  // of this thread, and of what it starts
      interrupt_this_thread_on(stop);
      own->prepare(choice);
    };
    installs_.push_back({.choice = choice, .thread = std::jthread(std::move(install))});
  }
}

}  // namespace torchrepro
