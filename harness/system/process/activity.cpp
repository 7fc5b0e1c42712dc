#include "process/activity.hpp"

#include <fmt/format.h>

#include <fstream>
#include <string>

#include "util/path.hpp"

namespace torchrepro {

bool is_computing(int pid) {
  std::error_code ended;
  for (fs::directory_iterator thread(fmt::format("/proc/{}/task", pid), ended), end;
       !ended && thread != end; thread.increment(ended)) {
    std::string stat;
    std::getline(std::ifstream(thread->path() / "stat"), stat, '\0');
    // The state follows the thread's name, which is in brackets and may hold any character.
    if (const size_t name_end = stat.rfind(')');
        name_end != std::string::npos && stat.compare(name_end, 3, ") R") == 0) {
      return true;
    }
    std::ifstream children(thread->path() / "children");
    for (int child = 0; children >> child;) {
      if (is_computing(child)) return true;
    }
  }
  return false;
}

}  // namespace torchrepro
