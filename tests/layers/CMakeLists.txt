foreach(layer base model core system workflows app)
  add_test(NAME layers/${layer}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" ${layer} "${CMAKE_CXX_COMPILER}"
                   "$<TARGET_PROPERTY:torchrepro_${layer},INCLUDE_DIRECTORIES>"
           COMMAND_EXPAND_LISTS)
  set_tests_properties(layers/${layer} PROPERTIES LABELS layers)
endforeach()
