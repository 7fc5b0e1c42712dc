# Read while installing. Copies the programs in `built`, and `case_libraries`, into `home`, with
# every library that they load. Each is a file and no link, since a wheel can hold none.

cmake_policy(VERSION 3.25)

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

set(loaders "")
foreach(name torchrepro cell-keeper gpu-list native-stack.so)
  install_binary("${built}/${name}" bin ${name})
  # The toolchain's own folder must not be searched: it may be gone, and someone else's by then.
  file(RPATH_SET FILE "${copy}" NEW_RPATH "$ORIGIN/../lib")
  list(APPEND loaders "${built}/${name}")
endforeach()
# It takes NCCL from the machine, or from the torch that is checked.
if(EXISTS "${built}/gpu-check")
  install_binary("${built}/gpu-check" bin gpu-check)
endif()

foreach(library IN LISTS case_libraries)
  cmake_path(GET library FILENAME name)
  install_binary("${library}" lib "${name}")
  if(NOT name MATCHES "\\.a$")
    list(APPEND loaders "${library}")
    execute_process(COMMAND env LC_ALL=C "${readelf}" -d "${library}" OUTPUT_VARIABLE dynamic
                    COMMAND_ERROR_IS_FATAL ANY)
    if(dynamic MATCHES "soname: \\[([^]]+)\\]")
      install_binary("${library}" lib "${CMAKE_MATCH_1}")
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
  # The C library has to be the machine's own.
  if(NOT name IN_LIST copied AND NOT name MATCHES "^lib(c|m|dl|pthread|rt|resolv|util)\\.so|/")
    install_binary("${path}" lib "${name}")
    list(APPEND copied "${name}")
  endif()
endforeach()
