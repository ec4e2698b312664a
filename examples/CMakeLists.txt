foreach(name write_graph_network write_lookup_model)
  add_executable(${name} ${name}.cc)
  opforge_set_options(${name})
  target_link_libraries(${name} PRIVATE opforge::opforge)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endforeach()
