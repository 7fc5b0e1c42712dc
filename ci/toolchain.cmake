# The toolchain of the `default` preset and of the wheel: whatever ci/setup provides.

get_property(in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT in_try_compile)
  if(SKBUILD)
    set(ENV{TORCHREPRO_NO_APT} 1)
  endif()
  execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/setup" COMMAND_ERROR_IS_FATAL ANY)
endif()

cmake_path(SET toolchain NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../.toolchain/build")
file(REAL_PATH "${toolchain}" toolchain)
if(EXISTS "${toolchain}/conda-meta")
  set(CMAKE_CXX_COMPILER "${toolchain}/bin/c++")
  set(CMAKE_MAKE_PROGRAM "${toolchain}/bin/ninja" CACHE FILEPATH "")
  set(PKG_CONFIG_EXECUTABLE "${toolchain}/bin/pkg-config" CACHE FILEPATH "")
  set(CMAKE_PREFIX_PATH "${toolchain}")
endif()
