// Shape rules of the ops that search, encode or decode, whose sizes often
// depend on the data.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

absl::Status InferNonMaxSuppression(InferContext& context) {
  const Shape boxes =
      RequireShape(context, 0, {Dim::Unknown(), Dim::Unknown(), 4},
                   "boxes must be [batch, boxes, 4]");
  const Shape scores =
      RequireShape(context, 1, {boxes[0], Dim::Unknown(), boxes[1]},
                   "scores must be [batch, classes, boxes]");
  for (const int index : {2, 3, 4}) {
    // ONNX Runtime reads the first element of a longer tensor.
    if (!context.has_input(index)) continue;
    context.Require(NotEqual(context.shape(index).NumElements(), 0),
                    "the limit and the thresholds must not be empty");
  }
  Dim for_each_class = context.has_input(2) ? scores[2] : 0;
  if (const Tensor* limit = context.constant(2);
      limit != nullptr && limit->num_elements() > 0) {
    const int64_t most = std::max<int64_t>(limit->IntAt(0), 0);
    // Exporters write a huge number for no limit.
    if (most < std::numeric_limits<int32_t>::max()) {
      for_each_class =
          for_each_class.is_unknown() ? most : Min(for_each_class, most);
    }
  }
  context.SetShape(
      0, {context.NewSize(scores[0] * scores[1] * for_each_class), 3});
  return absl::OkStatus();
}

absl::Status InferUnique(InferContext& context) {
  const AttrValue& axis_attr = context.attr("axis");
  Shape result = axis_attr.has_value() ? context.shape(0)
                                       : Shape{context.shape(0).NumElements()};
  int axis = 0;
  if (result.has_rank()) {
    OPFORGE_ASSIGN_OR_RETURN(axis,
                             NormalizeAxis(axis_attr.AsInt(), result.rank()));
  }
  const Dim all = DimAt(result, axis);
  const Dim distinct = context.NewSize(all);
  if (result.has_rank()) result[axis] = distinct;
  context.SetShape(0, std::move(result));
  context.SetShape(1, {distinct});
  context.SetShape(2, {all});
  context.SetShape(3, {distinct});
  return absl::OkStatus();
}

Dim OneHotDepth(InferContext& context) {
  const Dim depth = context.scalar(1);
  const Tensor* given = context.constant(1);
  if (!depth.is_unknown() || given == nullptr || given->num_elements() != 1)
    return depth;
  const double fractional = given->DoubleAt(0);
  return std::abs(fractional) < 0x1p62 ? Dim(static_cast<int64_t>(fractional))
                                       : Dim::Overflow();
}

absl::Status InferOneHot(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 1));
  const Dim depth = OneHotDepth(context);
  context.Require(LessEqual(1, depth), "depth must be positive");
  RequireShape(context, 2, {2}, "values must be [off, on]");
  Shape result = context.shape(0);
  if (!result.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis(context.attr("axis").AsInt(), result.rank() + 1));
  result.dims().insert(result.dims().begin() + axis, depth);
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferImageDecoder(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(context.ShapeOfRank(0, 1).status());
  const bool is_gray = context.attr("pixel_format").AsString() == "Grayscale";
  context.SetShape(0, {context.NewSize(), context.NewSize(), is_gray ? 1 : 3});
  return absl::OkStatus();
}

absl::Status InferStringNormalizer(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankBetween(context, 0, 1, 2));
  Shape result = context.shape(0);
  if (!result.has_rank()) return absl::OkStatus();
  if (result.rank() == 2)
    result[0] = context.Unify(1, result[0], "X must have one row");
  Dim& words = result.dims().back();
  context.Require(LessEqual(1, words), "X must not be empty");
  if (!context.attr("stopwords").AsListString().empty())
    words = context.NewSize(words);
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status CheckNgramPool(const InferContext& context) {
  const std::vector<int64_t>& starts = context.attr("ngram_counts").AsListInt();
  const int64_t shortest = context.attr("min_gram_length").AsInt();
  const int64_t longest = context.attr("max_gram_length").AsInt();
  if (shortest < 1 || shortest > longest || longest > std::ssize(starts)) {
    return Invalid("the gram lengths must be a range within 1 to ",
                   starts.size(), ", but are ", shortest, " to ", longest);
  }
  if (context.attr("max_skip_count").AsInt() < 0)
    return Invalid("max_skip_count must not be negative");
  int64_t end =
      std::max(std::ssize(context.attr("pool_strings").AsListString()),
               std::ssize(context.attr("pool_int64s").AsListInt()));
  for (int64_t length = std::ssize(starts); length > 0; --length) {
    const int64_t start = starts[length - 1];
    if (start < 0 || start > end || (end - start) % length != 0) {
      return Invalid("ngram_counts must mark off whole ", length,
                     "-grams in the pool");
    }
    end = start;
  }
  return absl::OkStatus();
}

absl::Status InferTfIdfVectorizer(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankBetween(context, 0, 1, 2));
  OPFORGE_RETURN_IF_ERROR(CheckNgramPool(context));
  const std::vector<int64_t>& places =
      context.attr("ngram_indexes").AsListInt();
  if (places.empty() || *std::min_element(places.begin(), places.end()) < 0) {
    return Invalid(
        "ngram_indexes must not be empty, nor have a negative entry");
  }

  const Shape& input = context.shape(0);
  if (!input.has_rank()) return absl::OkStatus();
  const Dim width = Dim(*std::max_element(places.begin(), places.end())) + 1;
  context.SetShape(0,
                   input.rank() == 2 ? Shape{input[0], width} : Shape{width});
  return absl::OkStatus();
}

REG_SHAPE_RULE(NonMaxSuppression, InferNonMaxSuppression);
REG_SHAPE_RULE(Unique, InferUnique);
REG_SHAPE_RULE(OneHot, InferOneHot);
REG_SHAPE_RULE(ImageDecoder, InferImageDecoder);
REG_SHAPE_RULE(StringNormalizer, InferStringNormalizer);
REG_SHAPE_RULE(TfIdfVectorizer, InferTfIdfVectorizer);

}  // namespace
}  // namespace opforge::onnx
