find_package(hwy REQUIRED)

opforge_add_layer(op_impl)
target_link_libraries(opforge_op_impl PRIVATE hwy::hwy)
# Every target costs build time, and processors that stop at SSSE3 are long gone.
target_compile_definitions(opforge_op_impl PRIVATE HWY_DISABLED_TARGETS=HWY_SSSE3)

# These include themselves once for each SIMD target, so they compile alone.
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS *_simd.cc)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The plumbing kernels are plain loops, which at -O2 g++ vectorizes only when
# asked. Nothing reads the floating-point exception flags; results stay the same.
file(GLOB plumbing_sources CONFIGURE_DEPENDS plumbing/*.cc)
set_source_files_properties(${plumbing_sources} PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic;-fno-trapping-math>")
