add_test(NAME catalogue/new-group
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/new-group" "$<TARGET_FILE:torchrepro>"
                 "${CMAKE_CTEST_COMMAND}")
add_test(NAME catalogue/generate-docs COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/generate-docs")
add_test(NAME catalogue/tables-and-links COMMAND "${PROJECT_SOURCE_DIR}/ci/generate-docs" --check)
set_tests_properties(catalogue/new-group catalogue/generate-docs catalogue/tables-and-links
                     PROPERTIES LABELS catalogue)
