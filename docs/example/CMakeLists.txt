cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES NONE)

set(TORCHREPRO_GIT "" CACHE STRING "Fetch torchrepro from this repository, and do not look for it")
if(TORCHREPRO_GIT)
  include(FetchContent)
  FetchContent_Declare(torchrepro GIT_REPOSITORY "${TORCHREPRO_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(torchrepro)
else()
  find_package(torchrepro 0.1 REQUIRED)
endif()

enable_testing()
torchrepro_add_cases(DIR cases TORCH 2.7.1 2.14.1 GPUS 1 OPTIONS --require-checks)
