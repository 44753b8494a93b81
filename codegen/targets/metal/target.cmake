set(registered_name msl)
kiln_add_part(target_metal FOLDERS codegen/targets/metal)
