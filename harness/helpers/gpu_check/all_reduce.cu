// Usage: gpu-check COUNT
// Sums a buffer over the first COUNT GPUs with NCCL, checks every element on every GPU, and prints
// the bandwidth.

#include <cuda_runtime.h>
#include <nccl.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "statuses.hpp"

namespace {

using torchrepro::gpu_check::kFailed;
using torchrepro::gpu_check::kIncompatibleBuild;

constexpr uint32_t kElements = 1U << 24U;
constexpr size_t kBytes = kElements * sizeof(uint32_t);
constexpr int kTimedRounds = 20;

// Exits without cleaning up, because destroying a failed communicator can hang.
[[noreturn]] void stop(int status, const char* step, const char* why) {
  std::fprintf(stderr, "%s: %s\n", step, why);
  std::_Exit(status);
}

void require(cudaError_t result, const char* step) {
  const bool is_incompatible =
      result == cudaErrorInsufficientDriver || result == cudaErrorCallRequiresNewerDriver ||
      result == cudaErrorNoKernelImageForDevice || result == cudaErrorUnsupportedPtxVersion;
  if (result != cudaSuccess)
    stop(is_incompatible ? kIncompatibleBuild : kFailed, step, cudaGetErrorString(result));
}

void require(ncclResult_t result, const char* step) {
  if (result != ncclSuccess) stop(kFailed, step, ncclGetErrorString(result));
}

// The input differs by GPU, index and round, so a lost, misplaced or stale part changes the sum.
// Unsigned overflow keeps the sums exact.
__host__ __device__ uint32_t input_of(uint32_t gpu, uint32_t index, uint32_t round) {
  return ((gpu + 1) * 2654435761U) ^ ((index + 1) * 40503U) ^ (round << 28U);
}

__global__ void fill(uint32_t* inputs, uint32_t gpu, uint32_t round) {
  const uint32_t index = (blockIdx.x * blockDim.x) + threadIdx.x;
  inputs[index] = input_of(gpu, index, round);
}

class Ring {
 public:
  explicit Ring(int count) : gpus_(count), communicators_(count) {
    each([](int /*index*/, Device& gpu) {
      require(cudaMalloc(&gpu.inputs, kBytes), "allocating");
      require(cudaMalloc(&gpu.sums, kBytes), "allocating");
      require(cudaStreamCreate(&gpu.stream), "making a stream");
    });
    require(ncclCommInitAll(communicators_.data(), count, nullptr), "joining the GPUs");
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() {
    for (ncclComm_t communicator : communicators_) ncclCommDestroy(communicator);
  }

  // Returns the seconds that `repeats` all-reduces took.
  double checked_round(uint32_t round, int repeats) {
    each([round](int index, Device& gpu) {
      constexpr uint32_t kThreads = 256;
      fill<<<kElements / kThreads, kThreads, 0, gpu.stream>>>(gpu.inputs, index, round);
      require(cudaGetLastError(), "starting a kernel");
    });
    wait();
    const auto began = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) all_reduce();
    wait();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    verify(round);
    return taken.count();
  }

 private:
  struct Device {
    uint32_t* inputs = nullptr;
    uint32_t* sums = nullptr;
    cudaStream_t stream = nullptr;
  };

  template <typename Work>
  void each(Work work) {
    for (size_t index = 0; index < gpus_.size(); ++index) {
      require(cudaSetDevice(static_cast<int>(index)), "choosing a GPU");
      work(static_cast<int>(index), gpus_[index]);
    }
  }

  void wait() {
    each([](int /*index*/, Device& gpu) { require(cudaStreamSynchronize(gpu.stream), "waiting"); });
  }

  void all_reduce() {
    require(ncclGroupStart(), "the all-reduce");
    each([this](int index, Device& gpu) {
      require(ncclAllReduce(gpu.inputs, gpu.sums, kElements, ncclUint32, ncclSum,
                            communicators_[index], gpu.stream),
              "the all-reduce");
    });
    require(ncclGroupEnd(), "the all-reduce");
  }

  void verify(uint32_t round) {
    std::vector<uint32_t> wanted(kElements);
    for (uint32_t gpu = 0; gpu < gpus_.size(); ++gpu) {
      for (uint32_t index = 0; index < kElements; ++index)
        wanted[index] += input_of(gpu, index, round);
    }
    std::vector<uint32_t> got(kElements);
    each([&](int index, Device& gpu) {
      require(cudaMemcpy(got.data(), gpu.sums, kBytes, cudaMemcpyDeviceToHost), "reading the sums");
      if (got == wanted) return;
      std::fprintf(stderr, "on GPU %d of those chosen, ", index);
      stop(kFailed, "the all-reduce", "it gave wrong sums");
    });
  }

  std::vector<Device> gpus_;
  std::vector<ncclComm_t> communicators_;
};

}  // namespace

int main(int argc, char** argv) {
  const int count = argc == 2 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 0;
  if (count < 1) stop(2, "usage", "gpu-check COUNT");
  int found = 0;
  require(cudaGetDeviceCount(&found), "counting the GPUs");
  if (found < count) stop(kFailed, "counting the GPUs", "there are too few");
  int nccl = 0;
  require(ncclGetVersion(&nccl), "asking NCCL its version");

  Ring ring(count);
  ring.checked_round(0, 1);  // The first round also sets up the connections.
  const double rate = kBytes * kTimedRounds / ring.checked_round(1, kTimedRounds) / 1e9;
  // In an all-reduce each GPU sends and receives 2(n-1)/n of the buffer. A single GPU only copies.
  const double traffic = count > 1 ? 2.0 * (count - 1) / count : 1;
  std::printf("%zu MiB over %d GPU%s, every sum right, at %.1f GB/s %s; NCCL %d.%d.%d\n",
              kBytes >> 20U, count, count > 1 ? "s" : "", rate * traffic,
              count > 1 ? "of bus bandwidth" : "within the GPU", nccl / 10000, nccl / 100 % 100,
              nccl % 100);
  return 0;
}
