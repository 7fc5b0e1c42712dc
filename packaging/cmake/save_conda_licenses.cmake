# Usage: cmake -Dprefix=ENVIRONMENT -P save_conda_licenses.cmake
#
# Copies the licence texts of a new conda environment's packages into that environment. conda
# keeps them only in its package cache, which may be cleaned before torchrepro is installed.

include("${CMAKE_CURRENT_LIST_DIR}/package_licenses.cmake")

file(GLOB record_files "${prefix}/conda-meta/*.json")
if(NOT record_files)
  message(FATAL_ERROR "-Dprefix must name a conda environment, and \"${prefix}\" is not one")
endif()
foreach(record_file IN LISTS record_files)
  file(READ "${record_file}" record)
  string(JSON name GET "${record}" name)
  find_cached_conda_licenses("${record}")
  if(IS_DIRECTORY "${cached_licenses}")
    file(COPY "${cached_licenses}/" DESTINATION "${prefix}/share/package-licenses/${name}")
  endif()
endforeach()
