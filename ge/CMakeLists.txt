opforge_add_layer(ge)

# The same library, with the names by which GraphEngine's sources include its
# headers. Names such as types.h and log/log.h are too common to give to everyone.
set(generic_folder ${CMAKE_CURRENT_BINARY_DIR}/bare_names)
add_library(opforge_graphengine INTERFACE)
add_library(opforge::graphengine ALIAS opforge_graphengine)
target_link_libraries(opforge_graphengine INTERFACE opforge)
target_include_directories(opforge_graphengine INTERFACE
  $<BUILD_INTERFACE:${generic_folder}>)

# Makes each further argument a name for `header`.
function(opforge_generic_names header)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${generic_folder}/${name} CONTENT "#include <${header}>\n")
  endforeach()
endfunction()

foreach(name graph operator operator_factory operator_reg tensor types)
  opforge_generic_names(graph/${name}.h ${name}.h)
endforeach()
opforge_generic_names(ge/array_ops.h array_ops.h)
opforge_generic_names(ge/ge_api.h ge_api.h)
