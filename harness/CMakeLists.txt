find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# C++ cases are built at run time. They get the headers of GoogleTest and Google Benchmark through
# a folder that holds nothing else, since fmt and other neighbours would shadow torch's copies.
get_target_property(gtest_includes GTest::gtest INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(gtest_library GTest::gtest LOCATION)
find_path(gtest_include gtest/gtest.h HINTS ${gtest_includes} NO_CACHE REQUIRED)
set(gtest_only_include "${CMAKE_CURRENT_BINARY_DIR}/gtest-include")
file(MAKE_DIRECTORY "${gtest_only_include}")
file(CREATE_LINK "${gtest_include}/gtest" "${gtest_only_include}/gtest" SYMBOLIC)
get_target_property(benchmark_includes benchmark::benchmark INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(benchmark_library benchmark::benchmark LOCATION)
find_path(benchmark_include benchmark/benchmark.h HINTS ${benchmark_includes} NO_CACHE REQUIRED)
file(CREATE_LINK "${benchmark_include}/benchmark" "${gtest_only_include}/benchmark" SYMBOLIC)
configure_file(config.hpp.in generated/config.hpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
set(cli_sources ${sources})
set(e2e_sources ${sources})
set(unit_sources ${sources})
set(programs_apart ${sources})
list(FILTER cli_sources INCLUDE REGEX "/cli/[^/]*$")
list(FILTER e2e_sources INCLUDE REGEX "/e2e/[^/]*$")
list(FILTER unit_sources INCLUDE REGEX "_test\\.cpp$")
list(FILTER programs_apart INCLUDE REGEX "/(keeper|gpu_list|stand_in_driver|benchmark|calibration|fuzz)/[^/]*$")
list(REMOVE_ITEM unit_sources ${e2e_sources})
list(REMOVE_ITEM sources ${cli_sources} ${e2e_sources} ${unit_sources} ${programs_apart})

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

# These live beside the program, which finds them there.
add_executable(cell-keeper keeper/capped_file.cpp keeper/descendants.cpp keeper/main.cpp
                           keeper/watch.cpp)
target_include_directories(cell-keeper PRIVATE .)
target_compile_options(cell-keeper PRIVATE ${TORCHREPRO_SANITIZERS})
target_link_options(cell-keeper PRIVATE ${TORCHREPRO_SANITIZERS})
add_executable(gpu-list gpu_list/main.cpp)
target_link_libraries(gpu-list PRIVATE ${CMAKE_DL_LIBS})
# It is loaded before torch, and must not bring a C++ library of its own.
add_library(native-stack MODULE ../fixtures/cpp/torchrepro/native_stack.cpp)
target_include_directories(native-stack PRIVATE ../fixtures/cpp)
target_compile_options(native-stack PRIVATE -fno-exceptions)
target_link_options(native-stack PRIVATE -static-libgcc -Wl,--as-needed,--exclude-libs,ALL)
set_target_properties(native-stack PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# The one CUDA program, for `doctor`. Nothing else is linked to a CUDA library.
find_program(TORCHREPRO_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(TORCHREPRO_NVCC)
  file(GLOB gpu_check_sources gpu_check/*)
  add_custom_command(OUTPUT gpu_check.log DEPENDS ${gpu_check_sources} COMMENT "Building gpu-check"
    COMMAND "${CMAKE_COMMAND}" "-Dnvcc=${TORCHREPRO_NVCC}" "-Dgenerator=${CMAKE_GENERATOR}"
            "-Dmake=${CMAKE_MAKE_PROGRAM}" "-Dbuild=${CMAKE_CURRENT_BINARY_DIR}/gpu_check"
            "-Ddestination=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/gpu_check/build.cmake"
    VERBATIM)
  add_custom_target(gpu_check DEPENDS gpu_check.log)
endif()

add_library(torchrepro_harness STATIC ${sources})
target_include_directories(torchrepro_harness PUBLIC . "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_compile_options(torchrepro_harness PUBLIC ${TORCHREPRO_SANITIZERS})
target_link_options(torchrepro_harness PUBLIC ${TORCHREPRO_SANITIZERS})
target_precompile_headers(torchrepro_harness PUBLIC pch.hpp)
add_dependencies(torchrepro_harness cell-keeper gpu-list native-stack)
target_link_libraries(torchrepro_harness
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::sqlite Threads::Threads
  PRIVATE tomlplusplus::tomlplusplus PkgConfig::re2 PkgConfig::xxhash)

add_executable(torchrepro ${cli_sources})
target_link_libraries(torchrepro PRIVATE torchrepro_harness CLI11::CLI11)
if(TARGET gpu_check)
  add_dependencies(torchrepro gpu_check)
endif()

include("${PROJECT_SOURCE_DIR}/packaging/cmake/install.cmake")

if(BUILD_TESTING)
  include(GoogleTest)
  add_library(stand-in-driver MODULE stand_in_driver/driver.cpp)
  set_target_properties(stand-in-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in-driver")
  foreach(kind unit e2e)
    add_executable(${kind}_tests ${${kind}_sources})
    target_link_libraries(${kind}_tests PRIVATE torchrepro_harness GTest::gmock GTest::gtest_main)
    target_precompile_headers(${kind}_tests PRIVATE <gmock/gmock.h> <nlohmann/json.hpp>)
    gtest_discover_tests(${kind}_tests TEST_PREFIX ${kind}/ DISCOVERY_MODE PRE_TEST
                         DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${kind})
  endforeach()
  add_dependencies(e2e_tests torchrepro stand-in-driver)
  target_compile_definitions(e2e_tests PRIVATE
    TORCHREPRO_PROGRAM="$<TARGET_FILE:torchrepro>" TORCHREPRO_CTEST="${CMAKE_CTEST_COMMAND}")
endif()

add_executable(runner_benchmark EXCLUDE_FROM_ALL benchmark/main.cpp)
target_link_libraries(runner_benchmark PRIVATE torchrepro_harness)
target_compile_definitions(runner_benchmark PRIVATE TORCHREPRO_CTEST="${CMAKE_CTEST_COMMAND}")
add_dependencies(runner_benchmark torchrepro)

add_executable(calibration EXCLUDE_FROM_ALL calibration/main.cpp)
target_link_libraries(calibration PRIVATE torchrepro_harness)
add_dependencies(calibration torchrepro)
