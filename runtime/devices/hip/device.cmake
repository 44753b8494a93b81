if(NOT KILN_HIP)
  set(needs "${KILN_HIP_NEEDS}")
  return()
endif()
kiln_add_part(device_hip FOLDERS runtime/devices/hip INCLUDES ${KILN_HIP_INCLUDE_DIR}
              DEFINITIONS __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
