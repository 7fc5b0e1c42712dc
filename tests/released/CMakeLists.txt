set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
# The old prefix is removed first, because a file left in it would hide one that is now missing.
add_test(NAME released/clean COMMAND "${CMAKE_COMMAND}" -E rm -rf "${prefix}")
add_test(NAME released/install
         COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
set_tests_properties(released/clean released/install PROPERTIES
  LABELS released FIXTURES_SETUP released_prefix)
set_tests_properties(released/install PROPERTIES DEPENDS released/clean)

foreach(name Names Store Project CMakePackage)
  add_test(NAME released/${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" ${name})
  set_tests_properties(released/${name} PROPERTIES
    LABELS released FIXTURES_REQUIRED released_prefix
    ENVIRONMENT "TORCHREPRO_PREFIX=${prefix};CMAKE=${CMAKE_COMMAND};CTEST=${CMAKE_CTEST_COMMAND}")
endforeach()
