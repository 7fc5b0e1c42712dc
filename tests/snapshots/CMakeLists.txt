file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.sh)
foreach(scenario IN LISTS scenarios)
  cmake_path(GET scenario STEM name)
  add_test(NAME snapshots/${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" ${name})
  set_tests_properties(snapshots/${name} PROPERTIES
    LABELS snapshots ENVIRONMENT "TORCHREPRO_PROGRAM=$<TARGET_FILE:torchrepro>")
endforeach()
