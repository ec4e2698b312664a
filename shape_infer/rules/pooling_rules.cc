// Shape rules of the pools.

#include <utility>

#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/list_argument.h"
#include "shape_infer/rules/operands.h"
#include "shape_infer/rules/window.h"

namespace opforge::onnx {
namespace {

struct Pool {
  Shape image;
  absl::Span<const int64_t> kernel;
  Window window;
};

absl::Status ReadPool(const InferContext& context, Pool& pool) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 3));
  const size_t length = context.attr("kernel_shape").AsListInt().size();
  if (length == 0 || length > kMaxRank) {
    return Invalid(
        "kernel_shape must have an entry for each spatial dim, but has ",
        length);
  }
  const int rank = context.shape(0).has_rank() ? context.shape(0).rank() - 2
                                               : static_cast<int>(length);
  OPFORGE_ASSIGN_OR_RETURN(pool.image, context.ShapeOfRank(0, rank + 2));
  OPFORGE_ASSIGN_OR_RETURN(pool.kernel,
                           ReadWindowAttr(context, "kernel_shape", rank, 1));
  OPFORGE_ASSIGN_OR_RETURN(pool.window, Window::Read(context, rank));
  return absl::OkStatus();
}

// The last window may overhang the padded input, but not start in the padding
// after it.
Dim PlacesRoundedUp(const Window& window, int axis, Dim size, Dim extent) {
  const Dim stride = window.stride(axis);
  const Dim slack = Min(window.pad_after(axis) + stride - extent, 0);
  return CeilDiv(size + (window.pad_before(axis) + slack), stride);
}

Dim PlacesRoundedDown(InferContext& context, const Window& window, int axis,
                      Dim size, Dim kernel) {
  const Dim overhang = window.Extent(axis, kernel) - window.Padded(axis, size);
  const bool exact =
      context.reasoner() != nullptr && context.reasoner()->is_exact();
  if (exact && overhang.is_symbolic() && !Holds(LessEqual(overhang, 0))) {
    const Dim stride = window.stride(axis);
    return stride == 1 ? 1 - overhang
                       : 1 + FloorDiv(Max(-overhang, 0), stride) -
                             FloorDiv(Max(overhang, 0), stride);
  }
  if (!overhang.is_constant() || overhang.value() <= 0) {
    return window.Places(context, axis, size, kernel);
  }
  // ONNX Runtime and ONNX's inference both round this towards 0, and carry on.
  const Dim places = 1 - FloorDiv(overhang, window.stride(axis));
  return Holds(LessEqual(0, places))
             ? places
             : window.Places(context, axis, size, kernel);
}

Dim PooledSize(InferContext& context, const Pool& pool, int axis,
               bool round_up) {
  const Window& window = pool.window;
  const Dim size = pool.image[axis + 2];
  const Dim kernel = pool.kernel[axis];
  const Dim extent = window.Extent(axis, kernel);
  if (window.padding() == Window::Padding::kSame) {
    // ONNX Runtime pads as if there were no dilation, and ONNX does not.
    return extent == kernel ? window.Places(context, axis, size, kernel)
                            : Dim::Unknown();
  }
  for (const Dim pad : {window.pad_before(axis), window.pad_after(axis)}) {
    context.Require(LessEqual(0, pad), "a pool's pads must not be negative");
    context.Require(Less(pad, extent),
                    "a pool's pads must be smaller than its window");
  }
  if (!round_up) return PlacesRoundedDown(context, window, axis, size, kernel);
  const Dim places = PlacesRoundedUp(window, axis, size, extent);
  if (window.padding() == Window::Padding::kExplicit) return places;
  // With VALID, ONNX's formula ignores ceil_mode, and ONNX Runtime does not.
  return IfAgreed(places, FloorDiv(size - extent, window.stride(axis)) + 1);
}

absl::Status InferPool(InferContext& context) {
  Pool pool;
  OPFORGE_RETURN_IF_ERROR(ReadPool(context, pool));
  const bool round_up = context.attr("ceil_mode").AsBool();
  Shape result = pool.image;
  for (int axis = 2; axis < result.rank(); ++axis) {
    result[axis] = PooledSize(context, pool, axis - 2, round_up);
  }
  context.SetShape(1, result);
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferGlobalPool(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 3));
  Shape result = context.shape(0);
  for (int axis = 2; axis < result.rank(); ++axis) result[axis] = 1;
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferMaxUnpool(InferContext& context) {
  Pool pool;
  OPFORGE_RETURN_IF_ERROR(ReadPool(context, pool));
  Shape result =
      RequireShape(context, 1, pool.image, "I must have the shape of X");
  if (context.has_input(2)) {
    RequireShape(context, 2, {result.rank()},
                 "output_shape must have an entry for each dim of X");
    OPFORGE_ASSIGN_OR_RETURN(ListArgument wanted,
                             ReadList(context, 2, "output_shape"));
    wanted.items.resize(result.rank());
    result = std::move(wanted.items);
  } else {
    for (int axis = 2; axis < result.rank(); ++axis) {
      result[axis] =
          pool.window.Covered(axis - 2, result[axis], pool.kernel[axis - 2]);
    }
  }
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

REG_SHAPE_RULE(AveragePool, InferPool);
REG_SHAPE_RULE(MaxPool, InferPool);
REG_SHAPE_RULE(LpPool, InferPool);
REG_SHAPE_RULE(GlobalAveragePool, InferGlobalPool);
REG_SHAPE_RULE(GlobalMaxPool, InferGlobalPool);
REG_SHAPE_RULE(GlobalLpPool, InferGlobalPool);
REG_SHAPE_RULE(MaxUnpool, InferMaxUnpool);

}  // namespace
}  // namespace opforge::onnx
