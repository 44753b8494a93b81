kiln_add_layer(library NEEDS frontend SOURCES
  src/call.cpp
  src/copy.cpp
  src/machine.cpp
  src/matmul_plan.cpp
  src/reduce_plan.cpp src/row_plan.cpp
  src/sort_plan.cpp
  src/space.cpp
)

# What a consumer links.
add_library(kiln_kiln INTERFACE)
add_library(kiln::kiln ALIAS kiln_kiln)
set_target_properties(kiln_kiln PROPERTIES EXPORT_NAME kiln)
target_link_libraries(kiln_kiln INTERFACE kiln::library)
