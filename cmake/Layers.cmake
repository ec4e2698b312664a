# How the source folders are compiled. Each becomes an object library, and
# Package.cmake joins those into the one library that users link.

# The include folders and dependencies that every user of the headers needs.
add_library(opforge_headers INTERFACE)
target_compile_features(opforge_headers INTERFACE cxx_std_20)
target_include_directories(opforge_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/ge/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/testing/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/opforge>)
target_link_libraries(opforge_headers INTERFACE
  absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::span
  absl::statusor absl::strings absl::str_format)

# Gives one of the project's own targets its warnings and code generation options.
function(opforge_set_options target)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  # Fused multiply-adds would make results depend on the instruction set.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
    -fno-semantic-interposition
    $<$<BOOL:${OPFORGE_WARNINGS_AS_ERRORS}>:-Werror>)
  # Messages name our source files, but not the folder that they were built in.
  target_compile_options(${target} PRIVATE
    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  # g++ 12 gives these warnings wrongly, inside InlinedVector and std::string.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized;-Wno-restrict>")
  if(CMAKE_UNITY_BUILD)  # g++ takes the joined source files for headers.
    target_compile_options(${target} PRIVATE
      $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()

# Adds the calling folder to the library. Every source file under the folder is
# found by pattern, so a new file needs no entry in a list. Further arguments
# name generated sources.
function(opforge_add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(opforge_${name} OBJECT ${sources} ${ARGN})
  opforge_set_options(opforge_${name})
  # Only what a header in PublicHeaders.cmake declares is exported.
  set_target_properties(opforge_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(opforge_${name} PUBLIC opforge_headers)
  target_compile_definitions(opforge_${name} PRIVATE OPFORGE_BUILDING_LIBRARY)
  # Inference is many small calls, which gain from more inlining.
  if(name MATCHES "^(graph|parser|shape_infer)$")
    set(more_inlining -O3 -fno-plt)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      list(APPEND more_inlining --param=inline-unit-growth=150
        --param=max-inline-insns-auto=60 --param=early-inlining-insns=24)
    endif()
    target_compile_options(opforge_${name} PRIVATE "$<$<CONFIG:Release>:${more_inlining}>")
  endif()
  set_property(GLOBAL APPEND PROPERTY OPFORGE_LAYERS ${name})
endfunction()
