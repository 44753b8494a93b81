kiln_add_layer(package NEEDS ir SOURCES
  src/architectures.cpp
  src/git_url.cpp
  src/manifest.cpp
  src/read.cpp
  src/write.cpp
)
target_include_directories(kiln_package SYSTEM PRIVATE ${KILN_TOML_INCLUDE_DIR})
target_compile_definitions(kiln_package PUBLIC KILN_HAS_PACKAGE)
target_link_libraries(kiln_kiln INTERFACE kiln::package)
