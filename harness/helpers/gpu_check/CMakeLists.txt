# gpu-check is a separate project, so that a broken CUDA toolkit cannot stop the harness's build.
cmake_minimum_required(VERSION 3.25)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES all-major)
endif()
project(gpu_check LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ENV NCCL_ROOT "${toolkit}" ${CUDAToolkit_INCLUDE_DIRS}
          PATH_SUFFIXES include REQUIRED)
find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ENV NCCL_ROOT "${toolkit}"
             PATH_SUFFIXES lib lib64 REQUIRED)

add_executable(gpu-check all_reduce.cu)
target_compile_features(gpu-check PRIVATE cuda_std_17)
target_compile_options(gpu-check PRIVATE -O2 -Xcompiler=-Wall,-Wextra)
target_include_directories(gpu-check SYSTEM PRIVATE "${NCCL_INCLUDE_DIR}")
target_link_libraries(gpu-check PRIVATE "${NCCL_LIBRARY}")
# These flags write RUNPATH instead of RPATH, so that LD_LIBRARY_PATH can select another NCCL.
target_link_options(gpu-check PRIVATE LINKER:--enable-new-dtags,--allow-shlib-undefined)
