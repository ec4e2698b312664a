find_package(GTest REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(opforge_test_support STATIC ${support})
opforge_set_options(opforge_test_support)
# Tests spend their time compiling, not running.
target_compile_options(opforge_test_support PUBLIC -O0)
target_link_libraries(opforge_test_support PUBLIC
  opforge_headers GTest::gmock GTest::gmock_main)

# These tests link the library as users do. The others link its object files,
# so that they can also reach what the library does not export.
set(tests_of_the_library ge runtime)

# One program for each folder, from every source file in it.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(NOT sources OR folder STREQUAL "support")
    continue()
  endif()
  add_executable(${folder}_test ${sources})
  opforge_set_options(${folder}_test)
  target_link_libraries(${folder}_test PRIVATE opforge_test_support)
  if(folder IN_LIST tests_of_the_library)
    target_link_libraries(${folder}_test PRIVATE opforge::opforge)
  else()
    target_link_libraries(${folder}_test PRIVATE ${layer_targets})
  endif()
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endforeach()

# These run the kernels on each SIMD target in turn.
find_package(hwy REQUIRED)
target_link_libraries(op_impl_test PRIVATE hwy::hwy)
target_link_libraries(runtime_test PRIVATE hwy::hwy)
add_subdirectory(parser/tools)
target_compile_definitions(parser_test PRIVATE
  OPFORGE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/parser/samples")

# These define the same classes, so no build may join them.
foreach(name first second)
  add_library(declared_${name} OBJECT graph/twice/${name}.cc)
  opforge_set_options(declared_${name})
  target_link_libraries(declared_${name} PRIVATE opforge_headers)
  target_link_libraries(graph_test PRIVATE declared_${name})
endforeach()

target_link_libraries(ge_test PRIVATE opforge::graphengine)
# The newer release is linked first, so that it does not win by coming last.
foreach(release 2 1)
  add_library(release_${release} OBJECT ge/releases/library.cc)
  opforge_set_options(release_${release})
  target_compile_definitions(release_${release} PRIVATE OPFORGE_RELEASE=${release})
  target_link_libraries(release_${release} PRIVATE opforge::graphengine)
  target_link_libraries(ge_test PRIVATE release_${release})
endforeach()
add_subdirectory(runtime/plugins)
add_subdirectory(fuzz/engine)

# Projects of their own build these. The targets are for linters and editors.
find_package(Eigen3 3.3 REQUIRED NO_MODULE)
foreach(folder examples/compiler tests/packaging/host)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  string(MAKE_C_IDENTIFIER ${folder} name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE opforge::testing Eigen3::Eigen)
endforeach()
