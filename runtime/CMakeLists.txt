find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
opforge_add_layer(runtime)
target_link_libraries(opforge_runtime PRIVATE hwy::hwy TBB::tbb ${CMAKE_DL_LIBS})
# ThreadSanitizer would see half of oneTBB, which is in headers, and report races in it.
set_source_files_properties(worker_pool.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)

# Chains become machine code on x86-64. Xbyak is all in headers, and gets a
# namespace of its own so that a host may link another version of it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  find_package(xbyak REQUIRED)
  target_include_directories(opforge_runtime SYSTEM PRIVATE
    $<TARGET_PROPERTY:xbyak::xbyak,INTERFACE_INCLUDE_DIRECTORIES>)
  set_source_files_properties(chains/machine_code.cc PROPERTIES
    COMPILE_DEFINITIONS Xbyak=OpforgeXbyak)
endif()

# These are the targets of op_impl/, less those whose vectors fit in no array.
target_compile_definitions(opforge_runtime PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|(HWY_AVX3-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS *_simd.cc)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
