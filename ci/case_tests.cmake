# Read by ctest. Adds the tests CASE/torch-VERSION/ranks-N and .../gpus-N for each case, torch and count,
# group/NAME/torch-VERSION for the groups that install nothing, and under `-C bench` a test
# bench/CASE/torch-VERSION.
# Needs `torchrepro` (the program), `torch_list`, `bench_against`, `require_gpus`, and the folders
# `results` and `test_root`.

cmake_policy(VERSION 3.25)

execute_process(COMMAND "${torchrepro}" list --json - OUTPUT_VARIABLE listing RESULT_VARIABLE status
                ERROR_QUIET)
if(NOT status EQUAL 0)
  # A test that fails with the reason, whatever -L selects, in place of a silently empty list.
  add_test(cases/catalogue "${torchrepro}" list)
  set_tests_properties(cases/catalogue PROPERTIES LABELS cases)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/gpu_tests.cmake")

string(REPLACE "," ";" torch_list "${torch_list}")
string(JSON last_case LENGTH "${listing}" cases)
math(EXPR last_case "${last_case} - 1")
foreach(case_index RANGE ${last_case})
  string(JSON case GET "${listing}" cases ${case_index})
  string(JSON name GET "${case}" name)
  string(JSON folder GET "${case}" folder)
  string(JSON group GET "${case}" group)
  string(JSON last_count LENGTH "${case}" ranks)
  math(EXPR last_count "${last_count} - 1")
  foreach(torch IN LISTS torch_list)
    string(STRIP "${torch}" torch)
    string(REGEX REPLACE "[^A-Za-z0-9.]+" "_" torch_name "${torch}")
    if(CTEST_CONFIGURATION_TYPE STREQUAL "bench" AND NOT torch STREQUAL "${bench_against}")
      set(test "bench/${name}/torch-${torch_name}")
      string(JOIN "," sides ${bench_against} "${torch}")
      add_test("${test}" "${torchrepro}" bench "${folder}" --torch "${sides}")
      # A gate that could not have failed is skipped, not passed.
      set_tests_properties("${test}" PROPERTIES
        LABELS "bench;${name};torch-${torch_name};cpu"
        ENVIRONMENT "TORCHREPRO_RESULTS=${results}"
        RUN_SERIAL TRUE
        SKIP_RETURN_CODE 4
        SKIP_REGULAR_EXPRESSION "\nThere is no baseline yet;not measured. ([^\n]*: )?(reproduced|skipped)\n"
        TIMEOUT 7200)
    endif()
    if(NOT group STREQUAL "")
      continue()
    endif()
    foreach(count_index RANGE ${last_count})
      string(JSON ranks GET "${case}" ranks ${count_index})
      set(test "${name}/torch-${torch_name}/ranks-${ranks}")
      add_test("${test}" "${torchrepro}" run "${folder}" --torch "${torch}" --ranks ${ranks}
               --jobs 1 --require-checks)
      # The harness times each cell. CTest's own timeout is a SIGKILL that reports nothing, so it
      # only has to be long enough for a first install as well.
      set_tests_properties("${test}" PROPERTIES
        LABELS "cases;${name};torch-${torch_name};ranks-${ranks};cpu"
        ENVIRONMENT "TORCHREPRO_RESULTS=${results}"
        PROCESSORS ${ranks}
        SKIP_RETURN_CODE 77
        TIMEOUT 7200)
      add_gpu_test("${name}/torch-${torch_name}/gpus-${ranks}" ${ranks}
                   "cases;${name};torch-${torch_name}"
                   "${torchrepro}" run "${folder}" --torch "${torch}" --require-checks)
    endforeach()
  endforeach()
endforeach()

# A test for each group, not each case, so that its cells share one warm interpreter.
foreach(group regressions libtorch)
  foreach(torch IN LISTS torch_list)
    string(STRIP "${torch}" torch)
    string(REGEX REPLACE "[^A-Za-z0-9.]+" "_" torch_name "${torch}")
    set(test "group/${group}/torch-${torch_name}")
    add_test("${test}" "${torchrepro}" run --group ${group} --torch "${torch}" --jobs 1 --require-checks)
    set_tests_properties("${test}" PROPERTIES
      LABELS "groups;${group};torch-${torch_name};cpu"
      ENVIRONMENT "TORCHREPRO_RESULTS=${results};CUDA_VISIBLE_DEVICES="
      SKIP_RETURN_CODE 77
      TIMEOUT 7200)
  endforeach()
endforeach()
