opforge_add_layer(testing)

# For testing/matchers.h. The matchers are inline, so the library needs no
# GoogleTest, and a test links whichever one it uses.
add_library(opforge_matchers INTERFACE)
add_library(opforge::testing ALIAS opforge_matchers)
set_target_properties(opforge_matchers PROPERTIES EXPORT_NAME testing)
target_link_libraries(opforge_matchers INTERFACE opforge)
