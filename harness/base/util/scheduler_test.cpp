#include "util/scheduler.hpp"

#include <atomic>
#include <latch>

#include "fakes/test_support.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// Records the largest amount that the tasks held at once.
class PeakCounter {
 public:
  std::function<void()> holding(int amount) {
    return [this, amount] {
      change(amount);
      pause_briefly();
      change(-amount);
    };
  }
  [[nodiscard]] int most() const { return most_; }

 private:
  void change(int by) {
    const std::scoped_lock lock(mutex_);
    most_ = std::max(most_, now_ += by);
  }
  std::mutex mutex_;
  int now_ = 0;
  int most_ = 0;
};

TEST(Scheduler, UsesEveryCoreAndNoMore) {
  PeakCounter peak;
  Scheduler scheduler(3);
  for (const int cores : {1, 2, 8, 1, 2, 1, 3})
    scheduler.add({.cores = cores, .work = peak.holding(std::min(cores, 3))});
  scheduler.run();
  EXPECT_EQ(peak.most(), 3);

  std::latch together(4);  // The latch would never open if the tasks ran in turn.
  for (const int cores : {1, 1, 1, 0})
    scheduler.add({.cores = cores, .work = [&] { together.arrive_and_wait(); }});
  scheduler.run();
}

TEST(Scheduler, FillsIdleTimeBesideATaskThatHoldsEveryCore) {
  Scheduler scheduler(2);
  std::latch together(2);  // The latch would never open if the tasks ran in turn.
  scheduler.add({.fills_idle_time = true, .work = [&] { together.arrive_and_wait(); }});
  scheduler.add({.fills_idle_time = true, .work = [] {}});
  scheduler.add({.cores = 2, .work = [&] { together.arrive_and_wait(); }});
  scheduler.run();
}

TEST(Scheduler, TwoTasksThatTakeEveryCoreMayShareThem) {
  Scheduler scheduler(2);
  std::latch together(2);  // The latch would never open if the tasks ran in turn.
  for (int i = 0; i < 2; ++i)
    scheduler.add(
        {.cores = 2, .may_share_cores = true, .work = [&] { together.arrive_and_wait(); }});
  scheduler.run();
}

TEST(Scheduler, FillsIdleTimeWithOneTaskAndOnlyWhereThereIsRoom) {
  const auto most_at_once = [](int cores, double bytes) {
    PeakCounter peak;
    Scheduler scheduler(cores, bytes);
    for (int task = 0; task < 6; ++task)
      scheduler.add({.bytes = 1, .fills_idle_time = true, .work = peak.holding(1)});
    scheduler.run();
    return peak.most();
  };
  EXPECT_EQ(most_at_once(2, 10), 3);
  EXPECT_EQ(most_at_once(2, 2), 2);
  EXPECT_EQ(most_at_once(1, 10), 1);
}

TEST(Scheduler, KeepsWithinMemoryAndRunsWhatIsTooLargeAlone) {
  PeakCounter peak;
  Scheduler scheduler(8, 10);
  for (const int bytes : {6, 6, 11, 4, 5, 6})
    scheduler.add({.bytes = static_cast<double>(bytes), .work = peak.holding(bytes)});
  scheduler.run();
  EXPECT_EQ(peak.most(), 11);
}

TEST(Scheduler, StartsNoTaskThatWouldOnlyWaitForGpus) {
  PeakCounter peak;
  Scheduler scheduler(16, 1, 4);
  for (const int gpus : {1, 2, 4, 1, 2, 1})
    scheduler.add({.cores = gpus, .gpus = gpus, .work = peak.holding(gpus)});
  scheduler.run();
  EXPECT_EQ(peak.most(), 4);
}

TEST(Scheduler, StartsTheLongestFirstAndTakesTasksFromTasks) {
  Scheduler scheduler(1);
  std::string order;
  const auto named = [&order](char name) { return [&order, name] { order += name; }; };
  scheduler.add({.seconds = 1, .work = named('d')});
  scheduler.add({.seconds = 1, .work = named('e')});
  scheduler.add({.cores = 2, .seconds = 9, .work = named('b')});
  scheduler.add({.seconds = kUrgent, .work = [&] {
                   order += 'a';
                   scheduler.add({.seconds = 5, .work = named('c')});
                 }});
  scheduler.run();
  EXPECT_EQ(order, "abcde");
}

TEST(Scheduler, NarrowTasksDoNotStarveALongerWideOne) {
  Scheduler scheduler(3);
  std::atomic<int> long_ones_ended = 0;
  std::atomic<int> seen_by_the_short = -1;
  const auto long_one = [&] {
    pause_briefly();
    ++long_ones_ended;
  };
  scheduler.add({.cores = 2, .seconds = 9, .work = long_one});
  scheduler.add({.cores = 2, .seconds = 8, .work = long_one});
  scheduler.add({.seconds = 1, .work = [&] { seen_by_the_short = long_ones_ended.load(); }});
  scheduler.run();
  EXPECT_GE(seen_by_the_short, 1);
}

TEST(Scheduler, StopsAtAnExceptionAndRethrowsIt) {
  std::atomic<bool> ran_on = false;
  Scheduler scheduler(1);
  scheduler.add({.work = [] { throw Error("first"); }});
  scheduler.add({.work = [&] { ran_on = true; }});
  EXPECT_EQ(error_message_of<Error>([&] { scheduler.run(); }), "first");
  EXPECT_FALSE(ran_on);
}

}  // namespace
}  // namespace torchrepro
