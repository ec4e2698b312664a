// Kernels that rearrange or repeat elements.

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/strided_copy.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"

namespace opforge::onnx::plumbing {
namespace {

Sizes InputStrides(const PrepareContext& context) {
  return DenseStrides(context.dims(0), ElementBytes(context.dtype(0)));
}

Kernel::Function PrepareReshape(PrepareContext& context) {
  return [dims = OutputDims(context)](KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor output, run.input(0).Reshaped(dims));
    run.SetOutput(0, std::move(output));
    return absl::OkStatus();
  };
}

// Fills the output, in order, with a box of `dims` from the input: it starts at
// `offset` and has `strides`, in bytes. If that is the input, it copies
// nothing.
Kernel::Function PrepareView(PrepareContext& context,
                             absl::Span<const int64_t> dims,
                             absl::Span<const int64_t> strides,
                             int64_t offset = 0) {
  const int64_t count = ProductOf(OutputDims(context));
  if (count == 0) return AllocateOnly;
  const int width = ElementBytes(context.dtype(0));
  LoopNest nest = CopyNest(dims, DenseStrides(dims, width), strides);
  if (count == ProductOf(context.dims(0)) &&
      (nest.empty() || (nest.size() == 1 && nest[0].strides[1] == width))) {
    return PrepareReshape(context);
  }
  return [copy = StridedCopy(context.dtype(0), std::move(nest)),
          offset](KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, run.Allocate(0));
    copy.Run(run.input(0).data() + offset, output->mutable_data(),
             run.threads());
    return absl::OkStatus();
  };
}

Kernel::Function PrepareTranspose(PrepareContext& context) {
  const Sizes strides = InputStrides(context);
  Sizes permuted(strides.rbegin(), strides.rend());
  const std::vector<int64_t>& perm = context.attr("perm").AsListInt();
  for (size_t i = 0; i < perm.size(); ++i) permuted[i] = strides[perm[i]];
  return PrepareView(context, OutputDims(context), permuted);
}

Kernel::Function PrepareExpand(PrepareContext& context) {
  const Sizes dims = OutputDims(context);
  return PrepareView(
      context, dims,
      BroadcastStrides(context.dims("input"), static_cast<int>(dims.size()),
                       ElementBytes(context.dtype("input"))));
}

// Each dim becomes two: which copy, and where in it.
Kernel::Function PrepareTile(PrepareContext& context) {
  const Sizes input_strides = InputStrides(context);
  const Sizes tiled = OutputDims(context);
  absl::InlinedVector<int64_t, 12> dims;
  absl::InlinedVector<int64_t, 12> strides;
  for (size_t axis = 0; axis < input_strides.size(); ++axis) {
    const int64_t size = context.dims("input")[axis];
    dims.insert(dims.end(), {size == 0 ? 0 : tiled[axis] / size, size});
    strides.insert(strides.end(), {0, input_strides[axis]});
  }
  return PrepareView(context, dims, strides);
}

Kernel::Function PrepareSlice(PrepareContext& context) {
  const absl::Span<const int64_t> whole = context.dims("data");
  const Sizes starts = ListOf(context, "starts");
  const Sizes axes = ListOf(context, "axes");
  const Sizes steps = ListOf(context, "steps");
  const Sizes dims = OutputDims(context);
  Sizes strides = InputStrides(context);
  int64_t offset = 0;
  for (int i = 0; i < static_cast<int>(starts.size()); ++i) {
    const int axis = axes.empty() ? i : WrapAxis(axes[i], whole.size());
    offset += SliceStart(whole[axis], starts[i]) * strides[axis];
    // A step that is never taken may be large enough to overflow.
    if (!steps.empty() && dims[axis] > 1) strides[axis] *= steps[i];
  }
  return PrepareView(context, dims, strides, offset);
}

// One of the parts that a whole is cut into along an axis.
struct Part {
  StridedCopy copy;
  // Where it starts in the whole, in bytes.
  int64_t offset;
};

// Sees the whole and each part as a matrix whose rows start at the axis.
template <typename DimsOfPart>
std::vector<Part> PlanParts(const PrepareContext& context,
                            absl::Span<const int64_t> whole, int count,
                            bool joins, DimsOfPart dims_of_part) {
  const int axis = AxisAttr(context);
  const int64_t width = ElementBytes(context.dtype(0));
  const int64_t rows = ProductOf(whole.first(axis));
  const Sizes whole_strides = {ProductOf(whole.subspan(axis)) * width, width};
  std::vector<Part> parts;
  parts.reserve(count);
  int64_t offset = 0;
  for (int i = 0; i < count; ++i) {
    const auto dims = dims_of_part(i);
    const int64_t columns = ProductOf(absl::MakeConstSpan(dims).subspan(axis));
    const Sizes part_strides = {columns * width, width};
    parts.push_back(
        {{context.dtype(0),
          CopyNest({rows, columns}, joins ? whole_strides : part_strides,
                   joins ? part_strides : whole_strides)},
         rows == 0 ? 0 : offset});
    offset += columns * width;
  }
  return parts;
}

Kernel::Function PrepareConcat(PrepareContext& context) {
  if (context.num_inputs() == 1) return PrepareReshape(context);
  if (ProductOf(OutputDims(context)) == 0) return AllocateOnly;
  return [parts = PlanParts(context, OutputDims(context), context.num_inputs(),
                            true, [&](int i) { return context.dims(i); })](
             KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, run.Allocate(0));
    for (int i = 0; i < run.num_inputs(); ++i) {
      parts[i].copy.Run(run.input(i).data(),
                        output->mutable_data() + parts[i].offset,
                        run.threads());
    }
    return absl::OkStatus();
  };
}

Kernel::Function PrepareSplit(PrepareContext& context) {
  if (context.num_outputs() == 1) return PrepareReshape(context);
  return [parts = PlanParts(context, context.dims(0), context.num_outputs(),
                            false, [&](int i) {
                              return OutputDims(context, i);
                            })](KernelContext& run) -> absl::Status {
    for (int i = 0; i < run.num_outputs(); ++i) {
      OPFORGE_ASSIGN_OR_RETURN(Tensor * output, run.Allocate(i));
      parts[i].copy.Run(run.input(0).data() + parts[i].offset,
                        output->mutable_data(), run.threads());
    }
    return absl::OkStatus();
  };
}

Kernel::Function PrepareIdentity(PrepareContext& context) {
  if (context.output_type(0).is_tensor()) return PrepareReshape(context);
  return [](KernelContext& run) {
    run.SetOutput(0, run.TakeInput(0));
    return absl::OkStatus();
  };
}

absl::Status ShareEachInput(KernelContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    context.SetOutput(i, context.input(i));
  }
  return absl::OkStatus();
}

Kernel Sharing(const char* port) {
  return Kernel::Prepared("share", PrepareReshape)
      .Types(port, kAnyTensor)
      .Moves({port});
}

Kernel Copying(Kernel::Prepare prepare, const char* port) {
  return Kernel::Prepared("strided", std::move(prepare))
      .Types(port, kMovedTypes)
      .Moves({port});
}

}  // namespace

REG_KERNEL(Identity,
           Kernel::Prepared("share", PrepareIdentity).Moves({"input"}));
REG_KERNEL(Reshape, Sharing("data"));
REG_KERNEL(Flatten, Sharing("input"));
REG_KERNEL(Squeeze, Sharing("data"));
REG_KERNEL(Unsqueeze, Sharing("data"));
REG_KERNEL(Transpose, Copying(PrepareTranspose, "data"));
REG_KERNEL(Expand, Copying(PrepareExpand, "input"));
REG_KERNEL(Tile, Copying(PrepareTile, "input"));
REG_KERNEL(Slice, Copying(PrepareSlice, "data"));
REG_KERNEL(Concat, Copying(PrepareConcat, "inputs"));
REG_KERNEL(Split, Copying(PrepareSplit, "input"));

}  // namespace opforge::onnx::plumbing

namespace opforge::ge_ops {

using onnx::plumbing::Sharing;

REG_KERNEL(Identity, Sharing("x"));
REG_KERNEL(IdentityN,
           Kernel("share", onnx::plumbing::ShareEachInput).Moves({"x"}));
REG_KERNEL(Reshape, Sharing("x"));
REG_KERNEL(Squeeze, Sharing("x"));
REG_KERNEL(SqueezeV2, Sharing("x"));
REG_KERNEL(SqueezeV3, Sharing("x"));
REG_KERNEL(Unsqueeze, Sharing("x"));
REG_KERNEL(UnsqueezeV2, Sharing("x"));
REG_KERNEL(UnsqueezeV3, Sharing("x"));
REG_KERNEL(ExpandDims, Sharing("x"));

}  // namespace opforge::ge_ops
