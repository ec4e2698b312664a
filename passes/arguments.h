#ifndef OPFORGE_PASSES_ARGUMENTS_H_
#define OPFORGE_PASSES_ARGUMENTS_H_

// Reading and writing the integer lists that ONNX's layout ops take.

#include <optional>

#include "graph/ir.h"
#include "passes/rewriter.h"

namespace opforge {

// The integers of an input, or of the attribute that stood for it in earlier
// versions. Nothing if it is left out or is not constant.
std::optional<Sizes> ConstantList(const Node& node, PortName input);

// Whether a reduction's constant `axes` name the last axis and no other.
bool ReducesLastAxisAlone(const Node& reduction);

// Adds a Squeeze or an Unsqueeze, with `axes` where the graph's opset has them.
Value* AddWithAxes(absl::string_view op, Value* data, const Sizes& axes,
                   Graph& graph, Rewriter& rewriter);

// The elements of an int64 vector, each of which may be symbolic or unknown.
std::optional<Dims> SymbolicList(const Value* value, const Rewriter& rewriter);

// The axes and steps of a Slice, with defaults filled in.
struct SliceAxes {
  // Nothing if they, or the data's rank, are not known.
  static std::optional<SliceAxes> Of(const Node& slice);

  // None is negative.
  Sizes axes;
  Sizes steps;
};

// The order of a Transpose's axes, if its rank is known.
std::optional<Sizes> PermutationOf(const Node& transpose);

// A Reshape target, for allowzero=0, that turns `from` into `to` at every size.
// Its -1 goes at `open_axis` where there is a choice.
std::optional<Sizes> ConstantTarget(const Shape& from, const Shape& to,
                                    int open_axis = -1);

}  // namespace opforge

#endif  // OPFORGE_PASSES_ARGUMENTS_H_
