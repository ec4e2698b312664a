# Libraries for the tests of plugin loading.
foreach(name sample_plugin mistaken_plugin no_plugin)
  add_library(${name} MODULE ${name}.cc)
  opforge_set_options(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE opforge::plugin)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endforeach()
