# These programs are installed beside `torchrepro`, which starts them. They link no layer.

# The layers see the protocol headers of the helpers, and none of their other headers.
foreach(header supervisor/protocol.hpp gpu_check/statuses.hpp)
  configure_file(${header} protocols/${header} COPYONLY)
endforeach()
add_library(helper_protocols INTERFACE)
target_include_directories(helper_protocols INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/protocols")

add_library(supervisor STATIC supervisor/capped_file.cpp supervisor/descendants.cpp
                              supervisor/redactor.cpp supervisor/watch.cpp)
target_include_directories(supervisor PUBLIC .)
target_compile_options(supervisor PUBLIC ${TORCHREPRO_SANITIZERS})
target_link_options(supervisor PUBLIC ${TORCHREPRO_SANITIZERS})
add_executable(cell-keeper supervisor/main.cpp)
target_link_libraries(cell-keeper PRIVATE supervisor)

add_executable(gpu-list gpu_list/main.cpp)
target_link_libraries(gpu-list PRIVATE ${CMAKE_DL_LIBS})

# Python loads these modules beside torch, so they must not bring a C++ library of their own.
set(fixtures "${PROJECT_SOURCE_DIR}/fixtures/cpp")
add_library(native-stack MODULE "${fixtures}/torchrepro/native_stack.cpp")
target_include_directories(native-stack PRIVATE "${fixtures}")
add_library(fork-rank MODULE fork_rank/fork_rank.cpp)
target_include_directories(fork-rank PRIVATE .)
foreach(module native-stack fork-rank)
  target_compile_options(${module} PRIVATE -fno-exceptions)
  target_link_options(${module} PRIVATE -static-libgcc -Wl,--as-needed,--exclude-libs,ALL)
  set_target_properties(${module} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()

add_custom_target(helper_programs)
add_dependencies(helper_programs cell-keeper gpu-list native-stack fork-rank)

# gpu-check, which `doctor` runs, is the only program that is linked to a CUDA library.
find_program(TORCHREPRO_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(TORCHREPRO_NVCC)
  file(GLOB gpu_check_sources gpu_check/*)
  add_custom_command(OUTPUT gpu_check.log DEPENDS ${gpu_check_sources} COMMENT "Building gpu-check"
    COMMAND "${CMAKE_COMMAND}" "-Dnvcc=${TORCHREPRO_NVCC}" "-Dgenerator=${CMAKE_GENERATOR}"
            "-Dmake=${CMAKE_MAKE_PROGRAM}" "-Dbuild=${CMAKE_CURRENT_BINARY_DIR}/gpu_check"
            "-Ddestination=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/gpu_check/build.cmake"
    VERBATIM)
  add_custom_target(gpu_check DEPENDS gpu_check.log)
  add_dependencies(helper_programs gpu_check)
endif()
