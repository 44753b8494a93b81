kiln_add_part(target_opencl FOLDERS codegen/targets/opencl)
