// Prints the GPUs that NVIDIA's driver gives this process. It is a separate program because a
// faulty driver can hang or crash its caller. It links no CUDA library. Its output lines are:
//
//   driver 12080
//   gpu UUID MAJOR MINOR NAME    for each GPU, in the driver's order
//   absent WHY | failed WHY      if there is no GPU, or the driver does not work

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace {

// These values come from cuda.h.
constexpr int kNoDevice = 100;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

class Driver {
 public:
  explicit Driver(void* library) : library_(library) {}

  template <typename... Arguments>
  int status_of(const char* name, Arguments... arguments) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) throw std::runtime_error(std::string("it is too old to have ") + name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  void require(const char* name, int status) const {
    if (status == 0) return;
    const char* text = nullptr;
    if (status_of("cuGetErrorString", status, &text) != 0 || text == nullptr) text = "no text";
    throw std::runtime_error(std::string(name) + " gave error " + std::to_string(status) + ", " +
                             text);
  }

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    require(name, status_of(name, arguments...));
  }

 private:
  void* library_;
};

void print_gpu(const Driver& driver, int ordinal) {
  int device = 0;
  int major = 0;
  int minor = 0;
  std::array<unsigned char, 16> uuid{};
  std::array<char, 256> name{};
  driver.call("cuDeviceGet", &device, ordinal);
  driver.call("cuDeviceGetUuid_v2", uuid.data(), device);
  driver.call("cuDeviceGetAttribute", &major, kCapabilityMajor, device);
  driver.call("cuDeviceGetAttribute", &minor, kCapabilityMinor, device);
  driver.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
  std::printf("gpu GPU");
  for (size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_a_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    std::printf("%s%02x", starts_a_group ? "-" : "", uuid[i]);
  }
  std::printf(" %d %d %s\n", major, minor, name.data());
}

void print_all(const Driver& driver) {
  const int status = driver.status_of("cuInit", 0U);
  if (status == kNoDevice) {
    std::puts("absent the driver shows no GPU");
    return;
  }
  driver.require("cuInit", status);
  int version = 0;
  int count = 0;
  driver.call("cuDriverGetVersion", &version);
  driver.call("cuDeviceGetCount", &count);
  std::printf("driver %d\n", version);
  for (int ordinal = 0; ordinal < count; ++ordinal) print_gpu(driver, ordinal);
}

}  // namespace

int main() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) {
    std::puts("absent NVIDIA's driver, libcuda.so.1, cannot be loaded");
    return 0;
  }
  try {
    print_all(Driver(library));
  } catch (const std::exception& problem) {
    std::printf("failed the driver does not work: %s\n", problem.what());
  }
  return 0;
}
