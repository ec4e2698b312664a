find_package(hwy REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/FindSleef.cmake)

opforge_add_layer(op_impl)
target_link_libraries(opforge_op_impl PRIVATE hwy::hwy Sleef::Sleef)
# Every SIMD target costs build time. On x86 these stay: the baseline, AVX2 and
# AVX-512. The bits below HWY_AVX3 are its later extensions. On Arm, SVE's
# vectors have no size, so the matrix product could not keep an array of them.
target_compile_definitions(opforge_op_impl PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|(HWY_AVX3-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

# These choose their own SIMD targets, so they compile alone.
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS *_simd.cc)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  # Unoptimized, these would leave copies of inline functions that need AVX, and
  # the linker might choose those for every file.
  set_source_files_properties(math/functions_avx2_simd.cc PROPERTIES
    COMPILE_OPTIONS "-O2;-march=haswell;-maes")
  set_source_files_properties(math/functions_avx512_simd.cc PROPERTIES
    COMPILE_OPTIONS "-O2;-march=skylake-avx512")
endif()

# Many kernels are plain loops, which at -O2 g++ vectorizes only when asked.
# Nothing reads errno or the floating-point exception flags; results stay the same.
target_compile_options(opforge_op_impl PRIVATE -fno-math-errno
  "$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic;-fno-trapping-math>")
