# PREFIX/lib/torchrepro is whole in itself and can be moved: the programs, the libraries that they
# and C++ cases need, and the data. The wheel and ci/bundle are made of it.

include(CMakePackageConfigHelpers)
set(home lib/torchrepro)
set(here "${CMAKE_CURRENT_LIST_DIR}")

install(DIRECTORY "${PROJECT_SOURCE_DIR}/cases" "${PROJECT_SOURCE_DIR}/fixtures"
                  "${PROJECT_SOURCE_DIR}/docs"
        DESTINATION ${home}/share/torchrepro PATTERN __pycache__ EXCLUDE PATTERN .torchrepro EXCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/reports/torchrepro_reports"
        DESTINATION ${home}/share/torchrepro/reports PATTERN __pycache__ EXCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/LICENSE"
        DESTINATION ${home}/share/torchrepro)
install(DIRECTORY "${gtest_include}/gtest" "${benchmark_include}/benchmark"
        DESTINATION ${home}/include)

# pip makes the command itself, and puts modules elsewhere.
if(SKBUILD)
  install(FILES "${here}/../wheel/torchrepro_command.py" DESTINATION "${SKBUILD_PLATLIB_DIR}")
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/fixtures/python/torchrepro"
          DESTINATION "${SKBUILD_PLATLIB_DIR}" PATTERN __pycache__ EXCLUDE)
else()
  file(CREATE_LINK ../${home}/bin/torchrepro "${CMAKE_CURRENT_BINARY_DIR}/command-link" SYMBOLIC)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/command-link" DESTINATION bin RENAME torchrepro)
endif()

install(CODE "
  set(built [==[${CMAKE_RUNTIME_OUTPUT_DIRECTORY}]==])
  set(case_libraries [==[${gtest_library};${benchmark_library}]==])
  set(strip [==[${CMAKE_STRIP}]==])
  set(readelf [==[${CMAKE_READELF}]==])
  set(home \"\${CMAKE_INSTALL_PREFIX}/${home}\")
  include([==[${here}/install_programs.cmake]==])")

write_basic_package_version_file(torchreproConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES "${here}/torchreproConfig.cmake" "${here}/add_cases.cmake" "${here}/discover.cmake"
              "${here}/gpu_tests.cmake" "${CMAKE_CURRENT_BINARY_DIR}/torchreproConfigVersion.cmake"
        DESTINATION share/cmake/torchrepro)
