find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)  # Debian ships no config file.
  find_package(Protobuf REQUIRED)
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.proto)
set(schema_sources)
foreach(schema IN LISTS schemas)
  string(REGEX REPLACE "proto$" pb stem ${generated}/${schema})
  add_custom_command(OUTPUT ${stem}.cc ${stem}.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${generated}
      ${PROJECT_SOURCE_DIR}/${schema}
    DEPENDS ${PROJECT_SOURCE_DIR}/${schema} VERBATIM)
  list(APPEND schema_sources ${stem}.cc ${stem}.h)
endforeach()

opforge_add_layer(parser ${schema_sources})
set_source_files_properties(${schema_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(opforge_parser SYSTEM PRIVATE ${generated})
# Text formats need more than the lite library.
target_link_libraries(opforge_parser PRIVATE protobuf::libprotobuf)
