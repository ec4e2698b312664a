find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)  # Debian ships no config file.
  find_package(Protobuf REQUIRED)
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
set(schema ${generated}/parser/onnx/schema.pb)
add_custom_command(OUTPUT ${schema}.cc ${schema}.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${generated}
    ${CMAKE_CURRENT_SOURCE_DIR}/onnx/schema.proto
  DEPENDS onnx/schema.proto VERBATIM)

opforge_add_layer(parser ${schema}.cc ${schema}.h)
set_source_files_properties(${schema}.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(opforge_parser SYSTEM PRIVATE ${generated})
target_link_libraries(opforge_parser PRIVATE protobuf::libprotobuf-lite)
