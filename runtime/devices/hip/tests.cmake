# Planes of 64, and of 32.
kiln_add_stand_in_device(hip gfx90a SUITES conformance embedding=-Host.* runtime typed module THOROUGH library)
kiln_add_stand_in_device(hip gfx1100 SUITES runtime typed module THOROUGH conformance)
