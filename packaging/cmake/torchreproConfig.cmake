# find_package(torchrepro) gives the program torchrepro::torchrepro, and torchrepro_add_cases.

if(CMAKE_VERSION VERSION_LESS 3.25)
  set(torchrepro_FOUND FALSE)
  set(torchrepro_NOT_FOUND_MESSAGE "torchrepro needs CMake 3.25 or later.")
  return()
endif()
if(NOT TARGET torchrepro::torchrepro)
  get_filename_component(torchrepro_PROGRAM
    "${CMAKE_CURRENT_LIST_DIR}/../../../lib/torchrepro/bin/torchrepro" ABSOLUTE)
  add_executable(torchrepro::torchrepro IMPORTED GLOBAL)
  set_target_properties(torchrepro::torchrepro PROPERTIES IMPORTED_LOCATION "${torchrepro_PROGRAM}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/add_cases.cmake")
