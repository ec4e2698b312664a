find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()

add_library(model_mutator OBJECT EXCLUDE_FROM_ALL model_mutator.cc mutate_message.cc)
target_link_libraries(model_mutator PUBLIC opforge_headers protobuf::libprotobuf)
# Its own branches would count as coverage.
target_compile_options(model_mutator PRIVATE -fno-sanitize=all)

add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL
  ../file_targets.cc ../graph_targets.cc ../run_target.cc ../text_targets.cc
  ../../support/tensors.cc)
target_link_libraries(fuzz_targets PUBLIC opforge::testing)

# Only `fuzzers` builds these, which takes the `fuzz` preset.
add_custom_target(fuzzers)
function(add_fuzzer name target)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL entry.cc)
  target_compile_definitions(${name}_fuzzer PRIVATE OPFORGE_FUZZ_TARGET=${target})
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_targets ${ARGN} -fsanitize=fuzzer)
  set_target_properties(${name}_fuzzer PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

# These two differ in their seeds.
add_fuzzer(onnx CheckModel model_mutator)
add_fuzzer(graph_def CheckModel model_mutator)
add_fuzzer(stored CheckStoredModel model_mutator)
add_fuzzer(npy CheckNpy)
add_fuzzer(dim CheckDimExpression)
add_fuzzer(constraints CheckConstraints)
add_fuzzer(equation CheckEquation)
add_fuzzer(type_set CheckTypeSet)
add_fuzzer(pattern CheckPattern)
add_fuzzer(fusion CheckFusion)
add_fuzzer(run CheckRun model_mutator)
