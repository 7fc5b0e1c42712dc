# ctest reads this file, which adds the catalogue's tests:
#   CASE/torch-VERSION/ranks-N and .../gpus-N for each default case, as in any other project;
#   group/NAME/torch-VERSION for each group that a manifest names;
#   bench/CASE/torch-VERSION for each case, under `-C bench`.
# The including file sets `torchrepro` (the program), `torch_list`, `bench_against`, `require_gpus`,
# and the folders `results` and `test_root`.

cmake_policy(VERSION 3.25)
set(torchrepro_test_root "${test_root}")
include("${CMAKE_CURRENT_LIST_DIR}/../packaging/cmake/discover.cmake")

if(NOT require_gpus)
  set(require_gpus OFF)
endif()
string(REGEX REPLACE " *, *" ";" torch_list "${torch_list}")
torchrepro_discover(FROM "${test_root}" RESULTS "${results}" GROUP default TORCH ${torch_list}
                    REQUIRE_GPUS ${require_gpus} OPTIONS --require-checks)

execute_process(COMMAND "${torchrepro}" list --no-project --json -
                OUTPUT_VARIABLE listing ERROR_QUIET RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  # torchrepro_discover has met the same error, and has added a failing test that prints it.
  return()
endif()
set(groups "")
set(case_folders "")
string(JSON case_count LENGTH "${listing}" cases)
math(EXPR last_case "${case_count} - 1")
foreach(index RANGE ${last_case})
  string(JSON group GET "${listing}" cases ${index} group)
  string(JSON folder GET "${listing}" cases ${index} folder)
  list(APPEND groups ${group})
  list(APPEND case_folders "${folder}")
endforeach()
list(REMOVE_DUPLICATES groups)
# ci/nightly runs these two groups. The first installs other libraries, and the second is slow.
list(REMOVE_ITEM groups upstream workloads)

foreach(torch IN LISTS torch_list)
  torchrepro_test_name(torch_name "${torch}")
  # A whole group is one test, so that its cells share one warm interpreter.
  foreach(group IN LISTS groups)
    set(test "group/${group}/${torch_name}")
    add_test("${test}" "${torchrepro}" run --no-project --group "${group}" --torch "${torch}"
             --jobs 1 --require-checks)
    set_tests_properties("${test}" PROPERTIES
      LABELS "groups;${group};${torch_name};cpu"
      ENVIRONMENT "TORCHREPRO_RESULTS=${results};TORCHREPRO_BATCH=${torchrepro_batch};CUDA_VISIBLE_DEVICES="
      SKIP_RETURN_CODE 77
      TIMEOUT 7200)
  endforeach()

  if(NOT CTEST_CONFIGURATION_TYPE STREQUAL "bench" OR torch STREQUAL "${bench_against}")
    continue()
  endif()
  foreach(folder IN LISTS case_folders)
    cmake_path(GET folder FILENAME name)
    set(test "bench/${name}/${torch_name}")
    string(JOIN "," sides ${bench_against} "${torch}")
    add_test("${test}" "${torchrepro}" bench "${folder}" --torch "${sides}")
    # A benchmark that compared nothing could not have failed, so its test is skipped.
    set_tests_properties("${test}" PROPERTIES
      LABELS "bench;${name};${torch_name};cpu"
      ENVIRONMENT "TORCHREPRO_RESULTS=${results}"
      RUN_SERIAL TRUE
      SKIP_RETURN_CODE 4
      SKIP_REGULAR_EXPRESSION "\nThere is no baseline yet;not measured. ([^\n]*: )?(reproduced|skipped)\n"
      TIMEOUT 7200)
  endforeach()
endforeach()
