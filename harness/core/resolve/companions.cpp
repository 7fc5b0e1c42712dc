#include "resolve/companions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "util/pattern.hpp"

namespace torchrepro {

std::string package_name(const std::string& name) {
  static const Pattern separators("[-_.]+");
  std::string normalized = separators.replace_in(name, "-");
  std::ranges::transform(normalized, normalized.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return normalized;
}

bool is_part_of_torch(const std::string& name) {
  static const Pattern part(
      "^(torch|(pytorch-)?triton(-rocm|-xpu)?|cuda-(bindings|pathfinder|toolkit)|"
      "nvidia-(cu(blas|da|dnn|fft|file|rand|solver|sparse)|nccl|nv(jit|shmem|tx)).*)$");
  return part.found_in(name);
}

bool is_companion(const std::string& name) {
  return name == "torchvision" || name == "torchaudio" || name == "torchcodec";
}

std::string companion_requirement(const std::string& name, const Version& torch) {
  // This has the first minor release of torchcodec that is too new for each of torch 2's.
  static const std::map<int, int> too_new_codec = {{6, 3}, {7, 6}, {8, 8}, {9, 10}, {10, 11}};
  const Version minor = torch.truncated(2);
  const int number = minor.release[1];
  if (minor.release[0] != 2) return name;
  if (name == "torchvision") return fmt::format("{}<0.{}", name, number + 16);
  if (name == "torchaudio") return fmt::format("{}<2.{}", name, number + 1);
  return too_new_codec.contains(number) ? fmt::format("{}<0.{}", name, too_new_codec.at(number))
                                        : name;
}

}  // namespace torchrepro
