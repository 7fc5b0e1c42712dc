# This script runs while installing, with variables that install.cmake sets. It copies the programs
# in `built`, the `case_libraries` and every library that they load into `home`, with the notices
# of their third-party code. It copies files and makes no links, because a wheel cannot hold links.

cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/install_notices.cmake")

function(install_binary file folder name)
  file(REAL_PATH "${file}" real)
  set(copy "$ENV{DESTDIR}${home}/${folder}/${name}")
  file(REMOVE "${copy}")
  file(INSTALL FILES "${real}" TYPE PROGRAM DESTINATION "${home}/${folder}" RENAME "${name}")
  if(strip AND NOT name MATCHES "\\.a$")
    execute_process(COMMAND "${strip}" --strip-unneeded "${copy}" COMMAND_ERROR_IS_FATAL ANY)
  endif()
  return(PROPAGATE copy CMAKE_INSTALL_MANIFEST_FILES)
endfunction()

function(install_library file name)
  install_binary("${file}" lib "${name}")
  install_notice("lib/${name}" "${file}")
  return(PROPAGATE notices_index without_notice CMAKE_INSTALL_MANIFEST_FILES)
endfunction()

set(loaders "")
foreach(name torchrepro cell-keeper gpu-list native-stack.so fork-rank.so)
  install_binary("${built}/${name}" bin ${name})
  # The program must not search the toolchain's folder, which may later be gone or someone else's.
  file(RPATH_SET FILE "${copy}" NEW_RPATH "$ORIGIN/../lib")
  list(APPEND loaders "${built}/${name}")
  install_notice(bin/${name} "${compiler_runtime}")
endforeach()
foreach(file IN LISTS compiled_in)
  install_notice(bin/torchrepro "${file}")
endforeach()
# gpu-check loads NCCL from the machine, or from the torch that is checked, so NCCL is not copied.
if(EXISTS "${built}/gpu-check")
  install_binary("${built}/gpu-check" bin gpu-check)
  install_notice(bin/gpu-check "${cuda_runtime}")
endif()

foreach(header IN LISTS case_headers)
  cmake_path(GET header PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  install_notice("include/${name}" "${header}")
endforeach()

foreach(library IN LISTS case_libraries)
  cmake_path(GET library FILENAME name)
  install_library("${library}" "${name}")
  if(NOT name MATCHES "\\.a$")
    list(APPEND loaders "${library}")
    execute_process(COMMAND env LC_ALL=C "${readelf}" -d "${library}" OUTPUT_VARIABLE dynamic
                    COMMAND_ERROR_IS_FATAL ANY)
    if(dynamic MATCHES "soname: \\[([^]]+)\\]")
      install_library("${library}" "${CMAKE_MATCH_1}")
    endif()
  endif()
endforeach()

execute_process(COMMAND env -u LD_LIBRARY_PATH -u LD_PRELOAD LC_ALL=C ldd ${loaders}
                OUTPUT_VARIABLE loaded COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\t[^ \n]+ => [^\n]+" lines "${loaded}")
set(copied "")
foreach(line IN LISTS lines)
  if(NOT line MATCHES "^\t([^ ]+) => (.+) \\(0x")
    message(FATAL_ERROR "torchrepro needs a library that is missing:${line}")
  endif()
  set(name "${CMAKE_MATCH_1}")
  set(path "${CMAKE_MATCH_2}")
  # The C library is not copied, because it has to match the loader of the machine that runs it.
  if(NOT name IN_LIST copied AND NOT name MATCHES "^lib(c|m|dl|pthread|rt|resolv|util)\\.so|/")
    install_library("${path}" "${name}")
    list(APPEND copied "${name}")
  endif()
endforeach()

finish_notices()
