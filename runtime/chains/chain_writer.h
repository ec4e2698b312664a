#ifndef OPFORGE_RUNTIME_CHAINS_CHAIN_WRITER_H_
#define OPFORGE_RUNTIME_CHAINS_CHAIN_WRITER_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "runtime/chains/chain_link.h"

namespace opforge {

// The step that does all of `links`, and gives the output of the first, if it
// can be compiled. `is_from_outside` says whether the region is given a tensor,
// so that its rows go on past a block.
std::optional<UnplacedStep> WriteChain(
    absl::Span<const ChainLink> links, const RowLayout& layout,
    absl::FunctionRef<bool(TensorKey)> is_from_outside);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_CHAIN_WRITER_H_
