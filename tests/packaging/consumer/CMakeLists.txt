# A user's project, in C++ alone.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

# The consumer's own tests must not bring kiln's along.
option(BUILD_TESTING "" ON)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(kiln GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(kiln)
else()
  find_package(kiln REQUIRED)
endif()

add_executable(tour ${EXAMPLES}/tour.cpp)
target_link_libraries(tour PRIVATE kiln::kiln)

if(WITH_DEMO)
  find_package(fmt REQUIRED)
  add_executable(demo ${EXAMPLES}/demo.cpp)
  target_link_libraries(demo PRIVATE kiln::kiln fmt::fmt)
endif()

# A program that knows nothing of kiln, and a plug-in of its that uses kiln.
if(WITH_PLUG_IN)
  add_library(plug_in MODULE plug_in.cpp)
  target_link_libraries(plug_in PRIVATE kiln::kiln)
  add_executable(host host.cpp)
  target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})
endif()

# This file includes every installed header, and is only built.
if(EVERY_HEADER)
  add_library(every_header OBJECT ${EVERY_HEADER})
  target_link_libraries(every_header PRIVATE kiln::kiln)
endif()
