if(NOT KILN_DLPACK)
  kiln_add_skipped_test(embedding "KILN_DLPACK")
  return()
endif()

kiln_add_test_tool(embedding_child SOURCES child.cpp)

function(add_embedding_program name)
  kiln_add_test_program(${name} ${ARGN} Threads::Threads SOURCES
    autotune_test.cpp borrow_test.cpp cache_test.cpp dynamic_test.cpp graph_test.cpp host_state_test.cpp
    process_test.cpp stream_test.cpp)
  add_dependencies(${name} embedding_child)
  target_compile_definitions(${name} PRIVATE KILN_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  target_include_directories(${name} SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
endfunction()

add_embedding_program(embedding_test LINKS kiln::kiln)
# A sanitizer's own allocator and threads survive neither a fork of a busy process nor a limit on the address space.
set(unfit "")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(unfit WITHOUT Fork.*:Host.SurvivesALackOfMemory)
endif()
kiln_add_suite(embedding COMMAND embedding_test --gtest_brief=1 ${unfit})

# The short form of the `asan` and `tsan` presets: only the runtime and these tests are instrumented. The program links
# kiln's other parts as they are.
function(add_sanitized_run name flags)
  set(parts "")
  foreach(part IN LISTS KILN_PARTS)
    get_target_property(is_sanitized ${part} KILN_SANITIZED)
    if(is_sanitized)
      get_target_property(own ${part} SOURCES)
      add_library(${part}_${name} OBJECT ${own})
      kiln_configure_target(${part}_${name})
      target_include_directories(${part}_${name} PRIVATE $<TARGET_PROPERTY:${part},INCLUDE_DIRECTORIES>)
      target_compile_options(${part}_${name} PUBLIC ${flags})
      # The linker keeps the first copy of each inline function, which must be an instrumented one.
      list(PREPEND parts ${part}_${name})
    else()
      list(APPEND parts ${part})
    endif()
  endforeach()
  add_embedding_program(embedding_${name}_test SANITIZED LINKS ${parts})
  target_link_options(embedding_${name}_test PRIVATE ${flags} LINKER:--as-needed LINKER:--gc-sections)
  add_test(NAME embedding_${name} COMMAND embedding_${name}_test --gtest_brief=1 --gtest_filter=-Fork.*)
  kiln_use_device(embedding_${name} cpu)
endfunction()

if(KILN_CPU AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # clang would look for a signature of its own in front of each compiled kernel.
  add_sanitized_run(asan "-fsanitize=address,undefined;-fno-sanitize=vptr$<$<CXX_COMPILER_ID:Clang>:,function>;-fno-sanitize-recover=all")
  add_sanitized_run(tsan -fsanitize=thread)
endif()
