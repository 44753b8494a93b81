kiln_add_stand_in_device(cuda sm_80
                         SUITES conformance fuzz library embedding=-Host.* runtime typed module measure=Record.*:Measure.*)
