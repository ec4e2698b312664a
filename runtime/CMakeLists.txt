find_package(TBB REQUIRED)
opforge_add_layer(runtime)
target_link_libraries(opforge_runtime PRIVATE TBB::tbb ${CMAKE_DL_LIBS})
# ThreadSanitizer would see half of oneTBB, which is in headers, and report races in it.
set_source_files_properties(worker_pool.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
