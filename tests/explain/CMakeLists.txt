add_executable(remark_kernels kernels.cpp)
kiln_configure_target(remark_kernels)
target_link_libraries(remark_kernels PRIVATE kiln::kiln)

foreach(topic command debugger guide page remarks)
  kiln_add_python_test(explain_${topic} ${topic}_test.py KERNELS=$<TARGET_FILE:remark_kernels>
                       TRANSPOSE=$<TARGET_FILE:kiln_transpose> PTXAS=${KILN_CUDA_TOOLS}/ptxas)
endforeach()
