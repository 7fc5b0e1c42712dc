include(GoogleTest)
find_package(rapidcheck REQUIRED)

# Under CTest, RapidCheck always draws the same inputs. Run directly, it prints a new seed each time.
set(unit_properties ENVIRONMENT "RC_PARAMS=seed=440 max_success=3000")

# Unit tests lie beside their source, and may use any layer and any fake.
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/harness/*_test.cpp"
     fuzz/*_test.cpp)
file(GLOB e2e_sources CONFIGURE_DEPENDS e2e/*.cpp)
set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

foreach(kind unit e2e)
  add_executable(${kind}_tests ${${kind}_sources})
  target_include_directories(${kind}_tests PRIVATE .)
  target_link_libraries(${kind}_tests PRIVATE torchrepro_app GTest::gmock GTest::gtest_main)
  # Optimising the tests themselves would take longer than they run.
  target_compile_options(${kind}_tests PRIVATE -O0)
  target_precompile_headers(${kind}_tests PRIVATE <gmock/gmock.h> ../harness/pch.hpp)
  compile_by_folder(${kind}_tests)
  gtest_discover_tests(${kind}_tests TEST_PREFIX ${kind}/ ${discovery} TEST_FILTER "*-Slow*:Serial*"
                       PROPERTIES LABELS ${kind} ${${kind}_properties})
endforeach()

# A suite whose name starts with Slow takes minutes and rarely changes, so only the nightly runs it.
gtest_discover_tests(e2e_tests TEST_PREFIX e2e/ ${discovery} TEST_FILTER "Slow*"
                     PROPERTIES LABELS nightly)
gtest_discover_tests(e2e_tests TEST_PREFIX e2e/ ${discovery} TEST_FILTER "Serial*"
                     PROPERTIES LABELS e2e RUN_SERIAL ON)

target_link_libraries(unit_tests PRIVATE other_rules rapidcheck supervisor)
add_dependencies(unit_tests helper_programs)

# ci/fuzz builds the fuzzer itself, with clang. This target gives clang-tidy its command.
add_library(fuzz_target OBJECT EXCLUDE_FROM_ALL fuzz/target.cpp)
target_include_directories(fuzz_target PRIVATE .)
target_link_libraries(fuzz_target PRIVATE torchrepro_core)

add_library(fake-cuda-driver MODULE fakes/cuda_driver/driver.cpp)
set_target_properties(fake-cuda-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fake-cuda-driver")
add_dependencies(e2e_tests torchrepro fake-cuda-driver)
target_compile_definitions(e2e_tests PRIVATE
  TORCHREPRO_PROGRAM="$<TARGET_FILE:torchrepro>" TORCHREPRO_CTEST="${CMAKE_CTEST_COMMAND}")

add_subdirectory(catalogue)
add_subdirectory(layers)
add_subdirectory(released)
add_subdirectory(snapshots)
