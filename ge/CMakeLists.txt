opforge_add_layer(ge)

# The same library, for code that includes graph.h, tensor.h, types.h, ge_api.h
# or array_ops.h by those names, which are too common to give to everyone.
add_library(opforge_graphengine INTERFACE)
add_library(opforge::graphengine ALIAS opforge_graphengine)
target_link_libraries(opforge_graphengine INTERFACE opforge)
target_include_directories(opforge_graphengine INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/bare_names>)
