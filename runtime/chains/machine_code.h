#ifndef OPFORGE_RUNTIME_CHAINS_MACHINE_CODE_H_
#define OPFORGE_RUNTIME_CHAINS_MACHINE_CODE_H_

// Turns chain code into a function for this processor.

#include <cstdint>
#include <functional>

#include "absl/types/span.h"
#include "runtime/chains/chain_code.h"

namespace opforge {

// How many floats a vector may have. It is 0 on a processor for which no code
// can be made: one that is not x86-64, or that lacks AVX2.
int MostChainLanes();

// Does the rows from 0 up to `rows`, in order. False if an index is bad.
using ChainFunction =
    std::function<bool(const int64_t* arguments, int64_t rows)>;

// Empty if the code needs too much stack, or if the system gives no memory
// that may be executed.
ChainFunction CompileChain(absl::Span<const ChainSection> sections);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_MACHINE_CODE_H_
