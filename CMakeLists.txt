cmake_minimum_required(VERSION 3.22)
project(opforge VERSION 0.1.0 LANGUAGES CXX)

option(OPFORGE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(OPFORGE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(OPFORGE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(OPFORGE_BUILD_PYTHON "Build the Python module" OFF)
option(OPFORGE_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  # -O3 builds slower, and the kernels vectorize by hand.
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    unset(CMAKE_CXX_COMPILER_LAUNCHER CACHE)
  endif()
endif()

find_package(absl REQUIRED)
include(cmake/Layers.cmake)

# One shared library holds every layer, so that a host, its plugins and Python
# all see one registry.
add_library(opforge SHARED)
add_library(opforge::opforge ALIAS opforge)
target_link_libraries(opforge PUBLIC opforge_headers)
target_link_options(opforge PRIVATE
  $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions,--no-undefined>)

add_subdirectory(graph)
add_subdirectory(ops_proto)
add_subdirectory(parser)
add_subdirectory(shape_infer)
add_subdirectory(op_impl)
add_subdirectory(runtime)
add_subdirectory(passes)
add_subdirectory(ge)
add_subdirectory(cli)

if(OPFORGE_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(OPFORGE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()

if(OPFORGE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
