kiln_add_part(target_wgsl FOLDERS codegen/targets/wgsl)
