#include "op_impl/control_flow/items.h"

#include <functional>
#include <numeric>

#include "graph/infer_context.h"
#include "graph/status.h"
#include "op_impl/common/elements.h"

namespace opforge::onnx {
namespace {

int64_t ElementsIn(absl::Span<const int64_t> dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

absl::StatusOr<Sizes> JoinedDims(absl::Span<const Tensor> items, int axis,
                                 bool stacks) {
  Sizes joined(items[0].dims().begin(), items[0].dims().end());
  int64_t total = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!stacks && items[i].rank() == items[0].rank()) {
      joined[axis] = items[i].dim(axis);
    }
    if (items[i].dims() != absl::MakeConstSpan(joined)) {
      return Invalid("the items must agree in shape, but item ", i, " is ",
                     SizesToString(items[i].dims()), " and item 0 is ",
                     SizesToString(items[0].dims()));
    }
    if (__builtin_add_overflow(total, stacks ? 1 : joined[axis], &total)) {
      return Invalid("the size of the joined items overflows");
    }
  }
  if (stacks) joined.insert(joined.begin() + axis, 1);
  joined[axis] = total;
  return joined;
}

}  // namespace

absl::StatusOr<Tensor> CutItem(const Tensor& tensor, int axis, int64_t first,
                               int64_t count, Allocator& allocator) {
  Sizes dims(tensor.dims().begin(), tensor.dims().end());
  dims[axis] = count;
  OPFORGE_ASSIGN_OR_RETURN(Tensor item,
                           Tensor::Allocate(tensor.dtype(), dims, allocator));
  const int64_t inner = ElementsIn(tensor.dims().subspan(axis + 1));
  for (int64_t outer = 0; outer * count * inner < item.num_elements();
       ++outer) {
    CopyElements(tensor, (outer * tensor.dim(axis) + first) * inner, item,
                 outer * count * inner, count * inner);
  }
  return item;
}

absl::StatusOr<Tensor> TakeItem(const Tensor& tensor, int axis, int64_t index,
                                Allocator& allocator) {
  OPFORGE_ASSIGN_OR_RETURN(const Tensor item,
                           CutItem(tensor, axis, index, 1, allocator));
  Sizes dims(tensor.dims().begin(), tensor.dims().end());
  dims.erase(dims.begin() + axis);
  return item.Reshaped(dims);
}

absl::StatusOr<Tensor> JoinItems(absl::Span<const Tensor> items, int64_t axis,
                                 bool stacks, Allocator& allocator) {
  OPFORGE_ASSIGN_OR_RETURN(
      const int place, NormalizeAxis(axis, items[0].rank() + (stacks ? 1 : 0)));
  OPFORGE_ASSIGN_OR_RETURN(const Sizes dims, JoinedDims(items, place, stacks));
  OPFORGE_ASSIGN_OR_RETURN(Tensor joined,
                           Tensor::Allocate(items[0].dtype(), dims, allocator));
  for (int64_t outer = 0, at = 0; at < joined.num_elements(); ++outer) {
    for (const Tensor& item : items) {
      const int64_t size = ElementsIn(item.dims().subspan(place));
      CopyElements(item, outer * size, joined, at, size);
      at += size;
    }
  }
  return joined;
}

}  // namespace opforge::onnx
