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

add_executable(tour ${TOUR})
target_link_libraries(tour PRIVATE kiln::kiln)

# Only built, for the headers and the code of the library.
cmake_path(REPLACE_FILENAME TOUR particles.cpp OUTPUT_VARIABLE particles)
add_executable(particles ${particles})
target_link_libraries(particles PRIVATE kiln::kiln)
