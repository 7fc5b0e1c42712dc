# ctest reads this file. It defines torchrepro_discover, which adds the tests
# CASE/torch-VERSION/ranks-N and CASE/torch-VERSION/gpus-N. That function takes the arguments of
# torchrepro_add_cases, and FROM, the folder that the tests run in. The includer must set
# `torchrepro` (the program) and `torchrepro_test_root` (the top of the build tree).

cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/gpu_tests.cmake")

# All the tests of one call of ctest share a batch, so that a report shows them as one run.
if(NOT DEFINED torchrepro_batch)
  set(torchrepro_batch "$ENV{TORCHREPRO_BATCH}")
  if(torchrepro_batch STREQUAL "")
    string(TIMESTAMP torchrepro_batch "ctest-%s-%f" UTC)
  endif()
endif()

# The tests also share warm interpreters, which end with this process: ctest.
file(READ_SYMLINK /proc/self torchrepro_ctest_pid)

# torchrepro_json_list(VARIABLE JSON KEY...)
function(torchrepro_json_list variable json)
  set(items "")
  string(JSON length LENGTH "${json}" ${ARGN})
  foreach(count RANGE ${length})
    if(count LESS length)
      string(JSON item GET "${json}" ${ARGN} ${count})
      list(APPEND items "${item}")
    endif()
  endforeach()
  set(${variable} "${items}" PARENT_SCOPE)
endfunction()

function(torchrepro_test_name variable torch)
  string(REGEX REPLACE "[^A-Za-z0-9.]+" "_" name "${torch}")
  set(${variable} "torch-${name}" PARENT_SCOPE)
endfunction()

# Adds one test for torchrepro_discover's current case and torch. `kind` is ranks or gpus.
function(torchrepro_add_test kind count)
  torchrepro_test_name(torch_name "${torch}")
  set(test "${given_PREFIX}${name}/${torch_name}/${kind}-${count}")
  set(command "${torchrepro}" run "${folder}" --no-project --torch "${torch}" --${kind} ${count})
  set(device cuda)
  if(kind STREQUAL "ranks")
    set(device cpu)
    list(APPEND command --jobs 1)
  elseif(given_REQUIRE_GPUS)
    list(APPEND command --require-gpus)
  endif()
  if(kind STREQUAL "gpus" AND count GREATER torchrepro_listed_gpus)
    # CTest fails a test that asks for more GPUs than the resource file has, and never starts it.
    # So this test asks for none. The harness then sees no GPU, and stores its cells as skipped.
    add_test("${test}" sh -c [[echo "$0" && exec env CUDA_VISIBLE_DEVICES= "$@"]]
             "GPUs needed: ${count}; in the resource file: ${torchrepro_listed_gpus}" ${command})
  else()
    add_test("${test}" ${command} ${given_OPTIONS})
    set_tests_properties("${test}" PROPERTIES PROCESSORS ${count})
    if(kind STREQUAL "gpus")
      set_tests_properties("${test}" PROPERTIES RESOURCE_GROUPS "${count},gpus:1")
    endif()
  endif()
  set(labels cases "${name}" "${torch_name}" ${kind}-${count} ${device} ${given_LABELS})
  # The harness times each cell. CTest's own timeout is a SIGKILL that reports nothing, so it only
  # has to be long enough for a first install as well.
  set_tests_properties("${test}" PROPERTIES
    LABELS "${labels}"
    ENVIRONMENT "TORCHREPRO_RESULTS=${given_RESULTS};TORCHREPRO_BATCH=${torchrepro_batch};TORCHREPRO_SHARE_WITH=${torchrepro_ctest_pid}"
    WORKING_DIRECTORY "${given_FROM}"
    SKIP_RETURN_CODE 77
    TIMEOUT 7200)
endfunction()

# Adds a test that fails with `why`, so that the list of tests is never silently empty. It has the
# labels that the real tests might have had.
function(torchrepro_add_failing_test why)
  set(test "${given_PREFIX}cases/cannot-be-listed")
  # The harness rejects the option --refused, and so the report says that the run is unfinished.
  add_test("${test}" sh -c [[printf '%s\n' "$0"; "$1" run --refused 2>/dev/null; exit 2]] "${why}"
           "${torchrepro}")
  set(labels cases cpu cuda ${given_LABELS})
  set_tests_properties("${test}" PROPERTIES LABELS "${labels}"
    ENVIRONMENT "TORCHREPRO_RESULTS=${given_RESULTS};TORCHREPRO_BATCH=${torchrepro_batch}")
endfunction()

function(torchrepro_discover)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "FROM;PREFIX;RESULTS;REQUIRE_GPUS"
                        "DIR;TORCH;RANKS;GPUS;GROUP;LABELS;OPTIONS")
  list(TRANSFORM given_GROUP PREPEND --group=)
  execute_process(COMMAND "${torchrepro}" list ${given_DIR} ${given_GROUP} --json -
                  WORKING_DIRECTORY "${given_FROM}"
                  OUTPUT_VARIABLE listing ERROR_VARIABLE complaint RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    torchrepro_add_failing_test("${complaint}${torchrepro} list: ${status}")
    return()
  endif()

  foreach(key torch ranks gpus)
    torchrepro_json_list(default_${key} "${listing}" defaults ${key})
  endforeach()
  foreach(key torch ranks gpus)
    string(TOUPPER ${key} keyword)
    string(REGEX REPLACE " *, *" ";" wanted_${key} "${given_${keyword}}")
    if(NOT DEFINED given_${keyword})
      set(wanted_${key} "${default_${key}}")
      # As for `run`: a project that names counts for one device wants no other.
      if(NOT wanted_${key} AND (default_ranks OR default_gpus))
        set(wanted_${key} NONE)
      endif()
    endif()
    list(REMOVE_DUPLICATES wanted_${key})
  endforeach()

  set(added FALSE)
  string(JSON last_case LENGTH "${listing}" cases)
  math(EXPR last_case "${last_case} - 1")
  foreach(index RANGE ${last_case})
    string(JSON case GET "${listing}" cases ${index})
    string(JSON name GET "${case}" name)
    string(JSON folder GET "${case}" folder)
    torchrepro_json_list(counts "${case}" ranks)
    foreach(torch IN LISTS wanted_torch)
      foreach(count IN LISTS counts)
        foreach(kind ranks gpus)
          if(NOT wanted_${kind} OR count IN_LIST wanted_${kind})
            torchrepro_add_test(${kind} ${count})
            set(added TRUE)
          endif()
        endforeach()
      endforeach()
    endforeach()
  endforeach()
  if(NOT added)
    torchrepro_add_failing_test("no case runs at RANKS ${wanted_ranks} or at GPUS ${wanted_gpus}")
  endif()
endfunction()
