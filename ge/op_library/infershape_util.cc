#include "ge/op_library/infershape_util.h"

#include <optional>

#include "ge/tensors/convert.h"

namespace opforge::op_library {

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 1);
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context,
                                     size_t count) {
  std::vector<const gert::Shape*> shapes;
  for (size_t i = 0; i < count; ++i) {
    shapes.push_back(context->GetInputShape(i));
  }
  gert::Shape* output = context->GetOutputShape(0);
  OP_CHECK_NULL_WITH_CONTEXT(context, output);
  return BroadcastShape(shapes, output) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes,
                    gert::Shape* result) {
  std::optional<std::vector<int64_t>> dims;
  if (!shapes.empty()) dims.emplace();
  for (const gert::Shape* shape : shapes) {
    dims = dims && shape != nullptr
               ? ge::BroadcastDims(*std::move(dims), gert::DimsOf(*shape))
               : std::nullopt;
  }
  if (dims) {
    *result = gert::ShapeOf(*dims);
  } else {
    ge::LogError("the shapes %s do not broadcast", ToString(shapes).c_str());
  }
  return dims.has_value();
}

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b,
                    gert::Shape* result) {
  return BroadcastShape({a, b}, result);
}

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
  const gert::Shape* input = context->GetInputShape(0);
  const bool* keep_dims = context->GetAttrs()->GetBool(0);
  gert::Shape* output = context->GetOutputShape(0);
  OP_CHECK_NULL_WITH_CONTEXT(context, input);
  OP_CHECK_NULL_WITH_CONTEXT(context, keep_dims);
  OP_CHECK_NULL_WITH_CONTEXT(context, output);
  const auto axes = ConstIntegers(context->GetInputTensor(1));
  return axes ? ReduceShape(*input, *axes, *keep_dims, *output)
              : ge::GRAPH_FAILED;
}

ge::graphStatus ReduceShape(const gert::Shape& shape,
                            const std::vector<int64_t>& axes, bool keep_dims,
                            gert::Shape& result) {
  if (IsUnknownRank(shape)) {
    SetUnknownRank(result);
    return ge::GRAPH_SUCCESS;
  }
  const std::vector<int64_t> dims = gert::DimsOf(shape);
  // A scalar may be reduced as if it had one axis.
  const int64_t rank = std::max<int64_t>(std::ssize(dims), 1);
  std::vector<bool> is_reduced(rank);
  for (const int64_t axis : axes) {
    if (!CheckAxisBounds(rank, axis)) {
      ge::LogError("the shape %s has no axis %" PRId64, ToString(shape).c_str(),
                   axis);
      return ge::GRAPH_FAILED;
    }
    is_reduced[(axis + rank) % rank] = true;
  }
  result.SetScalar();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!is_reduced[axis] || keep_dims) {
      result.AppendDim(is_reduced[axis] ? 1 : dims[axis]);
    }
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace opforge::op_library
