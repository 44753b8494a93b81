kiln_add_layer(ir SOURCES
  src/builder.cpp
  src/error.cpp
  src/expansions/expr.cpp
  src/function.cpp
  src/rewriter.cpp
  src/type.cpp
)
