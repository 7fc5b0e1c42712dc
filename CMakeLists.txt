cmake_minimum_required(VERSION 3.25)
project(torchrepro VERSION 0.1.0 LANGUAGES NONE)

if(NOT PROJECT_IS_TOP_LEVEL)
  include(packaging/cmake/subproject.cmake)
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# Room for the path that an installation gets. RPATH, unlike RUNPATH, serves the libraries too.
set(CMAKE_BUILD_RPATH "$ORIGIN/../lib")
add_link_options(LINKER:--disable-new-dtags)

# These put a boundary inside every case that depends on the version.
set(TORCHREPRO_DEFAULT_TORCH "2.7.1,2.10.0,2.14.1")
set(TORCHREPRO_TEST_TORCH "" CACHE STRING
    "Comma-separated torch versions or paths for CTest's case tests; empty for the default ones")
set(TORCHREPRO_BENCH_AGAINST "" CACHE STRING
    "A torch that CTest's benchmarks are compared with; empty to hold each against its history")
option(TORCHREPRO_REQUIRE_GPUS "CTest's CUDA tests fail, and do not skip, for want of GPUs" OFF)
set(TORCHREPRO_SANITIZERS "" CACHE STRING "Compiler and linker flags for the harness's own programs")

include(CTest)
add_subdirectory(harness)
if(BUILD_TESTING)
  add_subdirectory(cases)
  add_subdirectory(reports)
endif()
