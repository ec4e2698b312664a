find_package(TBB REQUIRED)
opforge_add_layer(runtime)
target_link_libraries(opforge_runtime PRIVATE TBB::tbb ${CMAKE_DL_LIBS})
