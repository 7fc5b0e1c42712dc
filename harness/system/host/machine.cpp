#include "host/machine.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <thread>

#include "util/text.hpp"

namespace torchrepro {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// Returns the rest of the first line that starts with `label`.
std::string text_after(const fs::path& file, const std::string& label) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return "";
}

double number_after(const fs::path& file, const std::string& label, double otherwise) {
  const std::string text = text_after(file, label);
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return end == text.c_str() ? otherwise : number;
}

// Returns the lowest memory limit from this process's cgroup up to the root, in cgroup v1 or v2.
double cgroup_memory_limit() {
  double limit = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const Strings fields = split(line, ':');
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    const fs::path root = fs::path("/sys/fs/cgroup") / fields[1];
    const char* file = fields[1].empty() ? "memory.max" : "memory.limit_in_bytes";
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      limit = std::min(limit, number_after(root / group / file, "", kUnlimited));
      if (group.empty()) break;
    }
  }
  return limit;
}

}  // namespace

int usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

double usable_bytes() {
  return std::min(1024 * number_after("/proc/meminfo", "MemAvailable:", kUnlimited),
                  cgroup_memory_limit());
}

int64_t oom_kill_count() {
  return static_cast<int64_t>(number_after("/proc/vmstat", "oom_kill ", 0));
}

bool is_disk_full(const fs::path& folder) {
  constexpr uint64_t kMinFreeBytes = 256U << 10U;
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0) return false;
  // A file system that does not count blocks or files reports a total of zero.
  return (disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < kMinFreeBytes) ||
         (disk.f_files > 0 && disk.f_favail == 0);
}

std::string processor_features() {
  static const std::string features = text_after("/proc/cpuinfo", "flags");
  return features;
}

std::string describe_machine() {
  const std::string model = text_after("/proc/cpuinfo", "model name");
  const double bytes =
      std::min(1024 * number_after("/proc/meminfo", "MemTotal:", 0), cgroup_memory_limit());
  // The memory is rounded, because the kernel's own share varies a little between boots.
  return fmt::format("{}, {}, {:.0f} GB", trim(model.substr(model.find(':') + 1)),
                     count_of(usable_cores(), "core"), bytes / 1e9);
}

std::string boot_id() { return text_after("/proc/sys/kernel/random/boot_id", ""); }

}  // namespace torchrepro
