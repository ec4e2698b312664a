// Kernels that rearrange or repeat elements.

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/element_types.h"
#include "op_impl/plumbing/strided_copy.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"

namespace opforge::onnx::plumbing {
namespace {

Sizes OutputDims(const KernelContext& context) {
  return context.output_type(0).shape.ToSizes();
}

absl::Status RunReshape(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor output,
                           context.input(0).Reshaped(OutputDims(context)));
  context.SetOutput(0, std::move(output));
  return absl::OkStatus();
}

// Fills the output, in order, with a box of `dims` from the input: it starts at
// `offset` and has `strides`, in bytes. If that is the input, it copies
// nothing.
absl::Status CopyView(KernelContext& context, absl::Span<const int64_t> dims,
                      absl::Span<const int64_t> strides, int64_t offset = 0) {
  const Tensor& input = context.input(0);
  OPFORGE_ASSIGN_OR_RETURN(const int64_t count,
                           CountElements(OutputDims(context)));
  if (count == 0) return context.Allocate(0).status();
  const int width = ElementBytes(input.dtype());
  LoopNest nest = CopyNest(dims, DenseStrides(dims, width), strides);
  if (count == input.num_elements() &&
      (nest.empty() || (nest.size() == 1 && nest[0].strides[1] == width))) {
    return RunReshape(context);
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
  StridedCopy(input.dtype(), input.data() + offset, output->mutable_data(),
              std::move(nest), context.threads());
  return absl::OkStatus();
}

absl::Status RunTranspose(KernelContext& context) {
  const Sizes strides = ByteStrides(context.input(0));
  Sizes permuted(strides.rbegin(), strides.rend());
  const std::vector<int64_t>& perm = context.attr("perm").AsListInt();
  for (size_t i = 0; i < perm.size(); ++i) permuted[i] = strides[perm[i]];
  return CopyView(context, OutputDims(context), permuted);
}

absl::Status RunExpand(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Sizes dims = OutputDims(context);
  return CopyView(context, dims,
                  BroadcastStrides(input.dims(), static_cast<int>(dims.size()),
                                   ElementBytes(input.dtype())));
}

// Each dim becomes two: which copy, and where in it.
absl::Status RunTile(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Sizes input_strides = ByteStrides(input);
  absl::InlinedVector<int64_t, 12> dims;
  absl::InlinedVector<int64_t, 12> strides;
  for (int axis = 0; axis < input.rank(); ++axis) {
    dims.insert(dims.end(), {context.input(1).IntAt(axis), input.dim(axis)});
    strides.insert(strides.end(), {0, input_strides[axis]});
  }
  return CopyView(context, dims, strides);
}

absl::Status RunSlice(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Sizes starts = ListOf(context, 1, "starts");
  const Sizes axes = ListOf(context, 3, "axes");
  const Sizes dims = OutputDims(context);
  Sizes strides = ByteStrides(input);
  int64_t offset = 0;
  for (int i = 0; i < static_cast<int>(starts.size()); ++i) {
    const int axis = axes.empty() ? i : WrapAxis(axes[i], input.rank());
    offset += SliceStart(input.dim(axis), starts[i]) * strides[axis];
    // A step that is never taken may be large enough to overflow.
    if (context.has_input(4) && dims[axis] > 1)
      strides[axis] *= context.input(4).IntAt(i);
  }
  return CopyView(context, dims, strides, offset);
}

// Between a `whole` and one of the parts that it is cut into along `axis`, each
// seen as a matrix whose rows start at that axis.
struct PartLayout {
  PartLayout(const Tensor& whole, const Tensor& part, int axis)
      : width(ElementBytes(whole.dtype())),
        rows(ProductOf(whole.dims().first(axis))),
        columns(ProductOf(part.dims().subspan(axis))),
        part_stride(columns * width),
        whole_stride(ProductOf(whole.dims().subspan(axis)) * width) {}

  LoopNest Nest(int64_t to_stride, int64_t from_stride) const {
    return CopyNest({rows, columns}, {to_stride, width}, {from_stride, width});
  }

  int64_t width;
  int64_t rows;
  int64_t columns;
  int64_t part_stride;
  int64_t whole_stride;
};

absl::Status RunConcat(KernelContext& context) {
  if (context.num_inputs() == 1) return RunReshape(context);
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
  if (output->num_elements() == 0) return absl::OkStatus();
  const int axis = WrapAxis(context.attr("axis").AsInt(), output->rank());
  std::byte* to = output->mutable_data();
  for (int i = 0; i < context.num_inputs(); ++i) {
    const Tensor& part = context.input(i);
    const PartLayout layout(*output, part, axis);
    StridedCopy(part.dtype(), part.data(), to,
                layout.Nest(layout.whole_stride, layout.part_stride),
                context.threads());
    to += layout.part_stride;
  }
  return absl::OkStatus();
}

absl::Status RunSplit(KernelContext& context) {
  if (context.num_outputs() == 1) return RunReshape(context);
  const Tensor& input = context.input(0);
  const int axis = WrapAxis(context.attr("axis").AsInt(), input.rank());
  const std::byte* from = input.data();
  for (int i = 0; i < context.num_outputs(); ++i) {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * part, context.Allocate(i));
    if (part->num_elements() == 0) continue;
    const PartLayout layout(input, *part, axis);
    StridedCopy(input.dtype(), from, part->mutable_data(),
                layout.Nest(layout.part_stride, layout.whole_stride),
                context.threads());
    from += layout.part_stride;
  }
  return absl::OkStatus();
}

Kernel Sharing(const char* port) {
  return Kernel("share", RunReshape).Types(port, kAnyTensor).Moves({port});
}

Kernel Copying(absl::Status (*run)(KernelContext&), const char* port) {
  return Kernel("strided", run).Types(port, kMovedTypes).Moves({port});
}

}  // namespace

REG_KERNEL(Identity, Sharing("input"));
REG_KERNEL(Reshape, Sharing("data"));
REG_KERNEL(Flatten, Sharing("input"));
REG_KERNEL(Squeeze, Sharing("data"));
REG_KERNEL(Unsqueeze, Sharing("data"));
REG_KERNEL(Transpose, Copying(RunTranspose, "data"));
REG_KERNEL(Expand, Copying(RunExpand, "input"));
REG_KERNEL(Tile, Copying(RunTile, "input"));
REG_KERNEL(Slice, Copying(RunSlice, "data"));
REG_KERNEL(Concat, Copying(RunConcat, "inputs"));
REG_KERNEL(Split, Copying(RunSplit, "input"));

}  // namespace opforge::onnx::plumbing
