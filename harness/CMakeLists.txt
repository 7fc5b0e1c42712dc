# C++ cases are built at run time. They get the headers of GoogleTest and Google Benchmark through
# a folder that holds nothing else, since fmt and other neighbours would shadow torch's copies.
get_target_property(gtest_includes GTest::gtest INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(gtest_library GTest::gtest LOCATION)
find_path(gtest_include gtest/gtest.h HINTS ${gtest_includes} NO_CACHE REQUIRED)
set(gtest_only_include "${CMAKE_CURRENT_BINARY_DIR}/gtest-include")
file(MAKE_DIRECTORY "${gtest_only_include}")
file(CREATE_LINK "${gtest_include}/gtest" "${gtest_only_include}/gtest" SYMBOLIC)
get_target_property(benchmark_includes benchmark::benchmark INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(benchmark_library benchmark::benchmark LOCATION)
find_path(benchmark_include benchmark/benchmark.h HINTS ${benchmark_includes} NO_CACHE REQUIRED)
file(CREATE_LINK "${benchmark_include}/benchmark" "${gtest_only_include}/benchmark" SYMBOLIC)
configure_file(config.hpp.in generated/config.hpp @ONLY)

add_subdirectory(helpers)

# Makes the library torchrepro_NAME from the folder NAME, which is its only include root. A layer
# therefore sees its own headers and those of the layers that it links, and no others.
function(add_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  add_library(torchrepro_${name} STATIC ${sources})
  target_include_directories(torchrepro_${name} PUBLIC ${name})
  target_link_libraries(torchrepro_${name} ${ARGN})
  compile_by_folder(torchrepro_${name})
  target_precompile_headers(torchrepro_${name} REUSE_FROM precompiled_header)
endfunction()

# Every layer links this target, because the compiler takes a precompiled header only with the
# flags that made it. CMake needs a source file to make one, and an empty file will do.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(precompiled_header STATIC "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_precompile_headers(precompiled_header PRIVATE pch.hpp)
target_link_libraries(precompiled_header PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(precompiled_header PUBLIC -pthread ${TORCHREPRO_SANITIZERS})
target_link_options(precompiled_header PUBLIC -pthread ${TORCHREPRO_SANITIZERS})

add_layer(base PUBLIC precompiled_header PRIVATE PkgConfig::icu PkgConfig::re2 PkgConfig::xxhash)
add_layer(model PUBLIC torchrepro_base)
add_layer(core PUBLIC torchrepro_model)
add_layer(system
  PUBLIC torchrepro_core
  PRIVATE helper_protocols PkgConfig::sqlite tomlplusplus::tomlplusplus)
add_layer(workflows PUBLIC torchrepro_system PRIVATE helper_protocols)
add_layer(app PUBLIC torchrepro_workflows CLI11::CLI11 pugixml::pugixml)

target_include_directories(torchrepro_system PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/generated")

add_executable(torchrepro app/main.cpp)
# RE2's pkg-config file names 64 libraries of Abseil, and each one that is loaded slows every start.
target_link_options(torchrepro PRIVATE LINKER:--as-needed)
target_link_libraries(torchrepro PRIVATE torchrepro_app)
target_precompile_headers(torchrepro REUSE_FROM precompiled_header)
add_dependencies(torchrepro helper_programs)

include("${PROJECT_SOURCE_DIR}/packaging/cmake/install.cmake")
