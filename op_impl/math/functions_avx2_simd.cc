// FunctionRow() for AVX2. The build turns its instructions on for this file.

#ifdef __x86_64__
#define HWY_BASELINE_TARGETS HWY_AVX2
#include "op_impl/math/functions-inl.h"
#endif
