find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(opforge_cli ${sources})
opforge_set_options(opforge_cli)
target_link_libraries(opforge_cli PRIVATE
  opforge::opforge CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(opforge_cli PRIVATE
  OPFORGE_VERSION="${PROJECT_VERSION}")
# Plugins find a static opforge in the program.
set_target_properties(opforge_cli PROPERTIES ENABLE_EXPORTS ${OPFORGE_BUILD_STATIC})
set_target_properties(opforge_cli PROPERTIES
  OUTPUT_NAME opforge RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
