// Shape rules of the convolutions.

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/list_argument.h"
#include "shape_infer/rules/operands.h"
#include "shape_infer/rules/window.h"

namespace opforge::onnx {
namespace {

// The shapes of a convolution's operands, both of one rank.
struct Convolution {
  int spatial_rank() const { return image.rank() - 2; }

  Shape image;
  Shape filters;
  Dim group;
  Window window;
};

// -1 if nothing tells.
int ConvolutionRank(const InferContext& context, int filters_index) {
  for (const int index : {0, filters_index}) {
    if (context.shape(index).has_rank()) return context.shape(index).rank();
  }
  const size_t spatial = context.attr("kernel_shape").AsListInt().size();
  return spatial == 0 || spatial > kMaxRank ? -1
                                            : static_cast<int>(spatial) + 2;
}

absl::Status CheckOnePadding(const InferContext& context,
                             const Window& window) {
  if (window.padding() == Window::Padding::kExplicit) return absl::OkStatus();
  const std::vector<int64_t>& pads = context.attr("pads").AsListInt();
  if (std::any_of(pads.begin(), pads.end(),
                  [](int64_t pad) { return pad != 0; })) {
    return Invalid("pads and auto_pad must not both be set");
  }
  return absl::OkStatus();
}

// Leaves `conv` without ranks if nothing tells them.
absl::Status ReadConvolution(InferContext& context, int filters_index,
                             Convolution& conv) {
  const int64_t group = context.attr("group").AsInt();
  if (group < 1) return Invalid("group must be at least 1, but is ", group);
  conv.group = group;
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 3));
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, filters_index, 3));
  const int rank = ConvolutionRank(context, filters_index);
  if (rank < 0) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(conv.image, context.ShapeOfRank(0, rank));
  OPFORGE_ASSIGN_OR_RETURN(conv.filters,
                           context.ShapeOfRank(filters_index, rank));
  OPFORGE_ASSIGN_OR_RETURN(conv.window, Window::Read(context, rank - 2));
  OPFORGE_ASSIGN_OR_RETURN(
      const auto kernel, ReadWindowAttr(context, "kernel_shape", rank - 2, 1));
  for (int axis = 2; axis < rank; ++axis) {
    Dim& size = conv.filters[axis];
    if (!kernel.empty())
      size = context.Unify(kernel[axis - 2], size,
                           "kernel_shape must match the weights");
    if (size.is_constant())
      context.Require(NotEqual(size, 0), "a kernel's size must not be 0");
  }
  context.RequireDivisible(conv.filters[0], group,
                           "group must divide the first dim of the weights");
  return CheckOnePadding(context, conv.window);
}

Shape Convolved(InferContext& context, const Convolution& conv,
                int bias_index) {
  if (!conv.image.has_rank()) return {};
  context.Unify(
      conv.image[1], conv.filters[1] * conv.group,
      "the input's channels must equal the weights' channels times group");
  Shape result = conv.image;
  result[1] = RequireShape(context, bias_index, {conv.filters[0]},
                           "the bias must have one entry for each filter")[0];
  for (int axis = 2; axis < result.rank(); ++axis) {
    result[axis] =
        conv.window.Places(context, axis - 2, result[axis], conv.filters[axis]);
  }
  return result;
}

absl::Status InferConvolution(InferContext& context, int filters_index,
                              int bias_index) {
  Convolution conv;
  OPFORGE_RETURN_IF_ERROR(ReadConvolution(context, filters_index, conv));
  context.SetShape(0, Convolved(context, conv, bias_index));
  return absl::OkStatus();
}

absl::Status InferConv(InferContext& context) {
  return InferConvolution(context, 1, 2);
}

absl::Status InferConvInteger(InferContext& context) {
  RequireOneElement(context, 2, "x_zero_point must have one element");
  RequireOneOrEach(
      context, 3, DimAt(context.shape(1), 0),
      "w_zero_point must have one element, or one for each filter");
  const int no_bias = context.num_inputs();
  return InferConvolution(context, 1, no_bias);
}

absl::Status InferQLinearConv(InferContext& context) {
  for (const int index : {1, 2, 6, 7}) {
    RequireOneElement(context, index,
                      "x and y must each have one scale and one zero point");
  }
  for (const int index : {4, 5}) {
    RequireOneOrEach(
        context, index, DimAt(context.shape(3), 0),
        "w must have one scale and zero point, or one for each filter");
  }
  return InferConvolution(context, 3, 8);
}

absl::Status InferDeformConv(InferContext& context) {
  const int64_t groups = context.attr("offset_group").AsInt();
  if (groups < 1)
    return Invalid("offset_group must be at least 1, but is ", groups);
  Convolution conv;
  OPFORGE_RETURN_IF_ERROR(ReadConvolution(context, 1, conv));
  Shape result = Convolved(context, conv, 3);
  if (!result.has_rank()) return absl::OkStatus();
  context.RequireDivisible(conv.image[1], groups,
                           "offset_group must divide the input's channels");
  const Dim taps =
      Product(absl::MakeConstSpan(conv.filters.dims()).subspan(2)) * groups;
  const Dim filters = std::exchange(result[1], taps);
  result = RequireShape(
      context, 4, result,
      "mask must have an entry for each tap at each output position");
  result[1] = taps * conv.spatial_rank();
  result = RequireShape(
      context, 2, result,
      "offset must have a vector for each tap at each output position");
  result[1] = filters;
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

// `extra` is the axis's output_padding, and `wanted` its output_shape or null.
Dim TransposedSize(InferContext& context, const Convolution& conv, int axis,
                   Dim extra, const int64_t* wanted) {
  const Window& window = conv.window;
  const Dim size = conv.image[axis + 2];
  const Dim kernel = conv.filters[axis + 2];
  const Dim stride = window.stride(axis);
  context.Require(Less(extra, Max(stride, window.dilation(axis))),
                  "output_padding must be below the stride or the dilation");
  const Dim full = window.Covered(axis, size, kernel) + extra;
  if (wanted != nullptr) {
    // The pads follow from output_shape, and those given are ignored.
    context.Require(
        Less(*wanted, window.Padded(axis, full) + stride),
        "output_shape must be within a stride of what the windows cover");
    return *wanted;
  }
  if (window.padding() == Window::Padding::kSame) {
    // ONNX Runtime does not fill out a last window shorter than the stride.
    const bool is_short = Prove(LessEqual(size * stride, full)) != Truth::kYes;
    return is_short ? Dim::Unknown() : size * stride;
  }
  context.Require(LessEqual(1, full), "the pads must leave some of the output");
  return full;
}

absl::Status InferConvTranspose(InferContext& context) {
  Convolution conv;
  OPFORGE_RETURN_IF_ERROR(ReadConvolution(context, 1, conv));
  if (!conv.image.has_rank()) return absl::OkStatus();
  const int rank = conv.spatial_rank();
  OPFORGE_ASSIGN_OR_RETURN(const auto extra,
                           ReadWindowAttr(context, "output_padding", rank, 0));
  // Some exporters list the batch and the channels too.
  const int skipped =
      std::ssize(context.attr("output_shape").AsListInt()) == rank + 2 ? 2 : 0;
  OPFORGE_ASSIGN_OR_RETURN(
      const auto wanted, ReadWindowAttr(context, "output_shape", rank + skipped,
                                        skipped == 0 ? 1 : -1));
  context.Unify(conv.image[1], conv.filters[0],
                "the input's channels must equal the first dim of the weights");
  Shape result = conv.image;
  result[1] =
      RequireShape(context, 2, {conv.filters[1] * conv.group},
                   "the bias must have one entry for each output channel")[0];
  for (int axis = 0; axis < rank; ++axis) {
    result[axis + 2] =
        TransposedSize(context, conv, axis, extra.empty() ? 0 : extra[axis],
                       wanted.empty() ? nullptr : &wanted[axis + skipped]);
  }
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferCol2Im(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Shape columns, context.ShapeOfRank(0, 3));
  OPFORGE_ASSIGN_OR_RETURN(ListArgument image,
                           ReadList(context, 1, "image_shape"));
  OPFORGE_ASSIGN_OR_RETURN(ListArgument block,
                           ReadList(context, 2, "block_shape"));
  context.Unify(context.shape(1), context.shape(2),
                "image_shape and block_shape must be equally long");
  if (!image.has_length && !block.has_length) return absl::OkStatus();
  const int rank = std::max(image.size(), block.size());
  image.items.resize(rank);
  block.items.resize(rank);
  OPFORGE_ASSIGN_OR_RETURN(const Window window, Window::Read(context, rank));
  Dim places = 1;
  for (int axis = 0; axis < rank; ++axis) {
    context.Require(LessEqual(1, block.items[axis]),
                    "block_shape must be positive");
    places = places *
             window.Places(context, axis, image.items[axis], block.items[axis]);
  }
  const Dim taps = Product(block.items);
  context.RequireDivisible(columns[1], taps, "a column must hold whole blocks");
  context.Unify(columns[2], places,
                "there must be a column for each place of the block");
  image.items.insert(image.items.begin(),
                     {columns[0], FloorDiv(columns[1], taps)});
  context.SetShape(0, std::move(image.items));
  return absl::OkStatus();
}

REG_SHAPE_RULE(Conv, InferConv);
REG_SHAPE_RULE(ConvInteger, InferConvInteger);
REG_SHAPE_RULE(QLinearConv, InferQLinearConv);
REG_SHAPE_RULE(DeformConv, InferDeformConv);
REG_SHAPE_RULE(ConvTranspose, InferConvTranspose);
REG_SHAPE_RULE(Col2Im, InferCol2Im);

}  // namespace
}  // namespace opforge::onnx
