# Planes of 64, and of 32.
kiln_add_stand_in_device(hip gfx90a SUITES conformance library embedding=-Host.* runtime typed module)
kiln_add_stand_in_device(hip gfx1100 SUITES runtime typed module THOROUGH conformance)
