kiln_add_layer(codegen NEEDS ir SOURCES
  src/compiled_kernel.cpp
  src/compiler.cpp
)
