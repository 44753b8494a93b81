add_executable(remark_kernels kernels.cpp)
kiln_configure_target(remark_kernels)
target_link_libraries(remark_kernels PRIVATE kiln::kiln)

foreach(topic command debugger guide page remarks)
  add_test(NAME explain_${topic} COMMAND ${KILN_DEV_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.py)
  set_property(TEST explain_${topic} PROPERTY ENVIRONMENT KILN=$<TARGET_FILE:kiln_command>
               KERNELS=$<TARGET_FILE:remark_kernels> TRANSPOSE=$<TARGET_FILE:kiln_transpose>
               PTXAS=${KILN_CUDA_TOOLS}/ptxas)
  kiln_skip_test_on(explain_${topic} "skipped=")
endforeach()
