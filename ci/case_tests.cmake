# Read by ctest. Adds the catalogue's tests: the default cases' as any project's are added,
# group/NAME/torch-VERSION for the groups that install nothing, and under `-C bench` a test
# bench/CASE/torch-VERSION.
# Needs `torchrepro` (the program), `torch_list`, `bench_against`, `require_gpus`, and the folders
# `results` and `test_root`.

cmake_policy(VERSION 3.25)
set(torchrepro_test_root "${test_root}")
include("${CMAKE_CURRENT_LIST_DIR}/../packaging/cmake/discover.cmake")

if(NOT require_gpus)
  set(require_gpus OFF)
endif()
string(REGEX REPLACE " *, *" ";" torch_list "${torch_list}")
torchrepro_discover(FROM "${test_root}" RESULTS "${results}" GROUP default TORCH ${torch_list}
                    REQUIRE_GPUS ${require_gpus} OPTIONS --require-checks)

foreach(torch IN LISTS torch_list)
  torchrepro_test_name(torch_name "${torch}")
  # A test for each group, not each case, so that its cells share one warm interpreter.
  foreach(group regressions libtorch)
    set(test "group/${group}/${torch_name}")
    add_test("${test}" "${torchrepro}" run --no-project --group ${group} --torch "${torch}" --jobs 1
             --require-checks)
    set_tests_properties("${test}" PROPERTIES
      LABELS "groups;${group};${torch_name};cpu"
      ENVIRONMENT "TORCHREPRO_RESULTS=${results};TORCHREPRO_BATCH=${torchrepro_batch};CUDA_VISIBLE_DEVICES="
      SKIP_RETURN_CODE 77
      TIMEOUT 7200)
  endforeach()

  if(NOT CTEST_CONFIGURATION_TYPE STREQUAL "bench" OR torch STREQUAL "${bench_against}")
    continue()
  endif()
  file(GLOB manifests "${CMAKE_CURRENT_LIST_DIR}/../cases/*/case.toml")
  foreach(manifest IN LISTS manifests)
    cmake_path(GET manifest PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set(test "bench/${name}/${torch_name}")
    string(JOIN "," sides ${bench_against} "${torch}")
    add_test("${test}" "${torchrepro}" bench "${folder}" --torch "${sides}")
    # A gate that could not have failed is skipped, not passed.
    set_tests_properties("${test}" PROPERTIES
      LABELS "bench;${name};${torch_name};cpu"
      ENVIRONMENT "TORCHREPRO_RESULTS=${results}"
      RUN_SERIAL TRUE
      SKIP_RETURN_CODE 4
      SKIP_REGULAR_EXPRESSION "\nThere is no baseline yet;not measured. ([^\n]*: )?(reproduced|skipped)\n"
      TIMEOUT 7200)
  endforeach()
endforeach()
