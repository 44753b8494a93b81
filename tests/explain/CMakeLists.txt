foreach(program kernels launches)
  add_executable(remark_${program} ${program}.cpp)
  kiln_configure_target(remark_${program})
  target_link_libraries(remark_${program} PRIVATE kiln::kiln)
endforeach()

foreach(topic command debugger guide page recordings remarks)
  kiln_add_python_test(explain_${topic} ${topic}_test.py KERNELS=$<TARGET_FILE:remark_kernels>
                       LAUNCHES=$<TARGET_FILE:remark_launches> TRANSPOSE=$<TARGET_FILE:kiln_transpose>
                       PTXAS=${KILN_CUDA_TOOLS}/ptxas)
endforeach()
