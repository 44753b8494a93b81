kiln_add_layer(frontend NEEDS runtime SOURCES
  src/kernel.cpp
  src/kernel_builder.cpp
  src/layouts/any_layout.cpp
  src/layouts/storage.cpp
  src/layouts/wrappers.cpp
  src/matrix.cpp
  src/parameter.cpp
  src/record.cpp
  src/record_control.cpp
  src/record_memory.cpp
  src/record_range.cpp
  src/record_report.cpp
  src/tracer.cpp
)
