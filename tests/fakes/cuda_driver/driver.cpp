// Takes the place of libcuda.so.1 in tests of how the harness finds and shares out GPUs. It runs
// nothing. STAND_IN_GPUS is their number, or "dead"; STAND_IN_CUDA is the version, as 12080.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

namespace {

int number_in(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? static_cast<int>(std::strtol(value, nullptr, 10)) : otherwise;
}

// Every byte of the UUID of GPU 2 is a2.
constexpr int kFirstByte = 0xa0;

// As NVIDIA documents CUDA_VISIBLE_DEVICES: indexes or the starts of UUIDs, up to one that is
// wrong.
std::vector<int> visible() {
  const int count = number_in("STAND_IN_GPUS", 0);
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  std::vector<int> found;
  for (int gpu = 0; chosen == nullptr && gpu < count; ++gpu) found.push_back(gpu);
  std::istringstream entries(chosen != nullptr ? chosen : "");
  for (std::string entry; std::getline(entries, entry, ',');) {
    int gpu = 0;
    while (gpu < count && entry != std::to_string(gpu) &&
           !entry.starts_with("GPU-a" + std::to_string(gpu)))
      ++gpu;
    if (gpu == count) break;
    found.push_back(gpu);
  }
  return found;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's
extern "C" {

int cuInit(unsigned /*flags*/) {
  const char* state = std::getenv("STAND_IN_GPUS");
  if (state != nullptr && std::strcmp(state, "dead") == 0) return 999;
  return visible().empty() ? 100 : 0;
}

int cuGetErrorString(int /*status*/, const char** text) {
  *text = "the stand-in is dead";
  return 0;
}

int cuDriverGetVersion(int* version) {
  *version = number_in("STAND_IN_CUDA", 12080);
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible().size());
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = visible()[ordinal];
  return 0;
}

int cuDeviceGetUuid_v2(unsigned char* uuid, int device) {
  std::memset(uuid, kFirstByte + device, 16);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  *value = attribute == 75 ? 9 : 0;
  return 0;
}

int cuDeviceGetName(char* name, int length, int /*device*/) {
  std::snprintf(name, length, "Stand-in GPU");
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
