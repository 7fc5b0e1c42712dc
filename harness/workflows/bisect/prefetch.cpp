#include "bisect/prefetch.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "host/locations.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// Prefetching must not fill the disk. Two pip builds and their downloads need about 20 GB.
bool has_room_to_spare() {
  constexpr uintmax_t kBytes = 20'000'000'000;
  std::error_code unknown;
  return fs::space(cache_folder(), unknown).available > kBytes;
}

}  // namespace

void Prefetcher::prefetch(const ResolvedTorch& now, const std::vector<ResolvedTorch>& next) {
  std::erase_if(installs_, [&](const Install& install) {
    const auto is_same = [&install](const ResolvedTorch& choice) {
      return choice.is_same_as(install.choice);
    };
    return !is_same(now) && std::ranges::none_of(next, is_same);
  });
  for (const ResolvedTorch& choice : next) {
    const auto is_same = [&choice](const Install& install) {
      return choice.is_same_as(install.choice);
    };
    if (std::ranges::any_of(installs_, is_same) || !manager_->needs_install(choice) ||
        (choice.source == Source::kPip && !has_room_to_spare())) {
      continue;
    }
    auto install = [choice, own = manager_->for_another_thread()](const std::stop_token& stop) {
      constexpr int kNiceness = 10;
      // The lower priority applies only to this thread and to the processes that it starts.
      setpriority(PRIO_PROCESS, syscall(SYS_gettid), kNiceness);
      interrupt_this_thread_on(stop);
      own->prepare(choice);
    };
    installs_.push_back({.choice = choice, .thread = std::jthread(std::move(install))});
  }
}

}  // namespace torchrepro
