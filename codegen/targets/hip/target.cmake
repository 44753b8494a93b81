# Writing the source needs nothing. HIP's headers are needed to compile it.
if(KILN_HIP)
  kiln_add_part(target_hip FOLDERS codegen/targets/hip WITHOUT no_hiprtc INCLUDES ${KILN_HIP_INCLUDE_DIR}
                DEFINITIONS __HIP_PLATFORM_AMD__)
else()
  kiln_add_part(target_hip FOLDERS codegen/targets/hip WITHOUT hiprtc)
endif()
