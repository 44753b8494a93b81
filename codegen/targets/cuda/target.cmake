# Writing the source needs nothing. The toolkit's headers are needed to compile it.
if(KILN_CUDA)
  kiln_add_part(target_cuda FOLDERS codegen/targets/cuda WITHOUT no_toolkit INCLUDES ${KILN_CUDA_INCLUDE_DIR})
else()
  kiln_add_part(target_cuda FOLDERS codegen/targets/cuda WITHOUT "toolkit|occupancy")
endif()
