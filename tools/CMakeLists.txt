# Programs that measure the harness. Only ci/benchmark and ci/calibrate build them.

add_executable(runner_benchmark EXCLUDE_FROM_ALL runner_benchmark/main.cpp)
target_link_libraries(runner_benchmark PRIVATE torchrepro_app)
target_compile_definitions(runner_benchmark PRIVATE TORCHREPRO_CTEST="${CMAKE_CTEST_COMMAND}"
                                                    TORCHREPRO_BUILD="${PROJECT_BINARY_DIR}")
add_dependencies(runner_benchmark torchrepro)

add_library(other_rules STATIC EXCLUDE_FROM_ALL calibration/other_rules.cpp)
target_include_directories(other_rules PUBLIC .)
target_link_libraries(other_rules PUBLIC torchrepro_base)

add_executable(calibration EXCLUDE_FROM_ALL calibration/main.cpp)
target_link_libraries(calibration PRIVATE other_rules torchrepro_app)
add_dependencies(calibration torchrepro)
