#ifndef OPFORGE_PASSES_INDEXING_PASSES_H_
#define OPFORGE_PASSES_INDEXING_PASSES_H_

// Passes that turn what exporters write for indexing into plain gathers,
// scatters and segment reductions. A Session runs them before it fuses.
// docs/fusion.md lists what each does.

#include "passes/pass.h"

#pragma GCC visibility push(default)

namespace opforge {

Pass WholeRowsPass();
Pass PlainLookupsPass();
Pass ColumnScattersPass();
Pass ImplicitBroadcastsPass();
Pass InputSizesPass();
// The node that it writes refuses offsets that decrease or lie outside the ids,
// which a loop may have taken as empty bags.
Pass BagsPass();

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_INDEXING_PASSES_H_
