foreach(program kernels launches planted unruly)
  kiln_add_test_tool(remark_${program} SOURCES ${program}.cpp)
endforeach()

foreach(topic command debugger guide page ranking recordings remarks)
  kiln_add_python_test(explain_${topic} ${topic}_test.py KERNELS=$<TARGET_FILE:remark_kernels>
                       LAUNCHES=$<TARGET_FILE:remark_launches> PLANTED=$<TARGET_FILE:remark_planted>
                       UNRULY=$<TARGET_FILE:remark_unruly> TRANSPOSE=$<TARGET_FILE:kiln_transpose>
                       PTXAS=${KILN_CUDA_TOOLS}/ptxas)
endforeach()
