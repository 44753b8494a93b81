# What the packaging tests share. Each runs as `cmake -P`, in a folder WORK of its own.
cmake_minimum_required(VERSION 3.25)
include(${SETTINGS})
file(REMOVE_RECURSE ${WORK})

function(run)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "")
  execute_process(COMMAND ${arg_UNPARSED_ARGUMENTS} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(configure_consumer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "")
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/consumer -B ${folder} -G ${GENERATOR} --no-warn-unused-cli
      -DEXAMPLES=${SOURCE_DIR}/examples ${arg_UNPARSED_ARGUMENTS})
endfunction()

# Runs a command that must succeed, and print what the regular expression matches.
function(expect_output regex)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output RESULT_VARIABLE status)
  if(NOT status EQUAL 0 OR NOT output MATCHES "${regex}")
    message(FATAL_ERROR "${ARGN} printed '${output}' and ended with: ${status}")
  endif()
endfunction()

function(build_and_run_tour folder)
  run(${CMAKE_COMMAND} --build ${folder} --parallel 2)
  expect_output("^ok\n$" ${folder}/tour interp)
  if(HAS_CPU)
    expect_output("^ok\n$" ${folder}/tour cpu)
  endif()
endfunction()

# Fails if the build in `folder` compiles anything from the project at `source` but the product.
function(expect_only_the_product folder source)
  file(READ ${folder}/compile_commands.json commands)
  foreach(part tests benchmarks examples)
    string(FIND "${commands}" "\"file\": \"${source}/${part}/" at)
    if(NOT at EQUAL -1)
      message(FATAL_ERROR "${folder} builds kiln's ${part}")
    endif()
  endforeach()
endfunction()

# Fails unless the build in `folder` optimises the compiler.
function(expect_optimised folder)
  file(STRINGS ${folder}/compile_commands.json commands REGEX "\"command\".*/kiln_(ir|codegen)\\.dir/")
  set(unoptimised ${commands})
  list(FILTER unoptimised EXCLUDE REGEX " -O[23] ")
  if(NOT commands OR unoptimised)
    message(FATAL_ERROR "${folder} does not optimise kiln: ${unoptimised}")
  endif()
endfunction()
