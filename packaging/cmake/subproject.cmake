# FetchContent and add_subdirectory use this file. It builds the harness through ./torchrepro, with
# its own toolchain, so that the parent project's compiler, flags and GoogleTest have no part in it.

set(program "${PROJECT_SOURCE_DIR}/build/bin/torchrepro")
add_custom_target(torchrepro_build ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=CXXFLAGS --unset=LDFLAGS
          TORCHREPRO_NO_APT=1 "${PROJECT_SOURCE_DIR}/torchrepro" --version
  COMMENT "Building torchrepro" USES_TERMINAL VERBATIM)
add_executable(torchrepro::torchrepro IMPORTED GLOBAL)
set_target_properties(torchrepro::torchrepro PROPERTIES IMPORTED_LOCATION "${program}")
add_dependencies(torchrepro::torchrepro torchrepro_build)
include("${CMAKE_CURRENT_LIST_DIR}/add_cases.cmake")
