#ifndef OPFORGE_PYTHON_IR_BUILDER_H_
#define OPFORGE_PYTHON_IR_BUILDER_H_

#include "python/ir/access.h"

namespace opforge::python {

// Defines `add`, `add_node` and `add_constant`, which a Graph and a Rewriter
// both have.
void BindBuilder(nb::class_<GraphRef>& type);
void BindBuilder(nb::class_<RewriterRef>& type);

// Frees `nodes`, which are in `graph`. Of the values that nothing uses then, it
// frees `constants` and those that are undefined.
void RemoveFromGraph(const Access& access, Graph& graph,
                     absl::Span<Node* const> nodes,
                     absl::Span<Value* const> constants = {});

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_IR_BUILDER_H_
