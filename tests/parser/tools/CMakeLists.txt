# What the Python tests of the parser and the command line need beside `opforge`.
add_executable(onnx_round_trip round_trip.cc)
add_library(twice_plugin MODULE twice_plugin.cc)
foreach(tool onnx_round_trip twice_plugin)
  opforge_set_options(${tool})
  target_link_libraries(${tool} PRIVATE opforge::opforge)
  set_target_properties(${tool} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endforeach()
