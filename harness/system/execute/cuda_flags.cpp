#include "execute/cuda_flags.hpp"

#include <set>

#include "host/find_program.hpp"
#include "host/locations.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

// The environment's headers come first, because the layout of torch's classes depends on the nccl.h
// that it was built with. A CUDA toolkit provides only the headers that they lack.
std::vector<fs::path> header_folders(const Environment& environment) {
  const fs::path packages = environment.torch_folder.parent_path();
  std::error_code absent;
  std::set<fs::path> wheels;
  for (const auto& entry : fs::directory_iterator(packages / "nvidia", absent))
    wheels.insert(entry.path() / "include");
  std::vector<fs::path> folders(wheels.begin(), wheels.end());
  // conda-forge puts its CUDA headers here.
  folders.push_back(environment.prefix / "targets/x86_64-linux/include");
  // NVIDIA's runtime wheel includes headers from crt/ but does not ship them. Triton's wheel does.
  folders.push_back(packages / "triton/backends/nvidia/include");
  if (const fs::path home = variable("CUDA_HOME"); !home.empty()) {
    folders.push_back(home / "include");
  } else if (const std::optional<fs::path> nvcc = find_program("nvcc")) {
    folders.push_back(fs::canonical(*nvcc).parent_path().parent_path() / "include");
  } else {
    folders.emplace_back("/usr/local/cuda/include");
  }
  folders.push_back(fixtures_folder() / "cpp/cuda_declarations");
  // Naming the compiler's own folder would break its #include_next.
  std::erase_if(folders, [](const fs::path& folder) {
    return folder == "/usr/include" || !fs::is_directory(folder);
  });
  return folders;
}

}  // namespace

void add_cuda(const Environment& environment, const fs::path& libraries, CppFlags& flags) {
  const fs::path library = libraries / "libtorch_cuda.so";
  if (!fs::exists(library)) throw Error("there is no " + library.string() + " to link against");
  append(flags.compile, {"-DTORCHREPRO_CUDA", "-DUSE_C10D_NCCL"});
  for (const fs::path& folder : header_folders(environment))
    append(flags.compile, {"-isystem", folder});
  // libtorch_cuda registers its kernels as it loads, so link it even if the case uses none of its
  // symbols.
  append(flags.link, {"-Wl,--push-state,--no-as-needed", library, libraries / "libc10_cuda.so",
                      "-Wl,--pop-state"});
}

}  // namespace torchrepro
