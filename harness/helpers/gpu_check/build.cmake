# Builds gpu-check into `destination`. Run it with `cmake -P`, and set `build` (a folder), `nvcc`
# and `generator`. A failure is only a warning unless `required` is set; `doctor` then reports that
# gpu-check is missing.

file(REMOVE "${destination}/gpu-check")
set(make_program "")
if(make)
  set(make_program "-DCMAKE_MAKE_PROGRAM=${make}")
endif()
set(log "${build}.log")
execute_process(
  COMMAND "${CMAKE_COMMAND}" --fresh -S "${CMAKE_CURRENT_LIST_DIR}" -B "${build}" -G "${generator}"
          ${make_program} "-DCMAKE_CUDA_COMPILER=${nvcc}"
          "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=${destination}"
  OUTPUT_VARIABLE said ERROR_VARIABLE said RESULT_VARIABLE status)
if(status EQUAL 0)
  execute_process(COMMAND "${CMAKE_COMMAND}" --build "${build}"
                  OUTPUT_VARIABLE said ERROR_VARIABLE said RESULT_VARIABLE status)
endif()
if(NOT status EQUAL 0 AND required)
  message(FATAL_ERROR "gpu-check did not build:\n${said}")
endif()
file(WRITE "${log}" "${said}")
if(NOT status EQUAL 0)
  message("warning: gpu-check did not build, so `doctor` cannot try the GPUs; see ${log}")
endif()
