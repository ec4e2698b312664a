// What the equations of ai.onnx.ml cannot say: attributes decide many of its
// output types, and hold the tables of its trees.

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx_ml {
namespace {

// An attribute that is a list or a tensor.
struct Table {
  int64_t size = 0;
  DataType dtype = DT_UNDEFINED;
};

Table TableOf(const InferContext& context, const char* name) {
  const AttrValue& attr = context.node().attr_or_empty(name);
  switch (attr.kind()) {
    case AttrKind::kListInt:
      return {std::ssize(attr.AsListInt()), DT_INT64};
    case AttrKind::kListFloat:
      return {std::ssize(attr.AsListFloat()), DT_FLOAT};
    case AttrKind::kListString:
      return {std::ssize(attr.AsListString()), DT_STRING};
    case AttrKind::kTensor:
      return {attr.AsTensor().num_elements(), attr.AsTensor().dtype()};
    default:
      return {};
  }
}

// Of attributes that are alternatives, the one that has entries.
absl::StatusOr<Table> OnlyTableOf(const InferContext& context,
                                  std::initializer_list<const char*> names) {
  Table found;
  int count = 0;
  for (const char* name : names) {
    if (const Table table = TableOf(context, name); table.size > 0) {
      found = table;
      ++count;
    }
  }
  if (count == 1) return found;
  return Invalid("exactly one of ", absl::StrJoin(names, ", "),
                 " must have entries");
}

// Of those attributes that have entries.
absl::Status CheckEquallyLong(const InferContext& context,
                              std::initializer_list<const char*> names) {
  const char* first = *names.begin();
  const int64_t wanted = TableOf(context, first).size;
  for (const char* name : names) {
    const int64_t size = TableOf(context, name).size;
    if (size != 0 && size != wanted) {
      return Invalid(name, " must be as long as ", first, ", but ", size,
                     " != ", wanted);
    }
  }
  return absl::OkStatus();
}

// A vector is one sample.
Dim CountSamples(const Shape& shape) {
  return shape.has_rank() && shape.rank() < 2 ? 1 : DimAt(shape, 0);
}

// --- Features.

absl::Status InferCastMap(InferContext& context) {
  const std::string& to = context.attr("cast_to").AsString();
  DataType dtype = DT_FLOAT;
  if (to != "TO_FLOAT") dtype = to == "TO_STRING" ? DT_STRING : DT_INT64;
  context.output("Y").dtype = dtype;
  return absl::OkStatus();
}

// Strings become integers, and integers strings.
absl::Status SwapLabelType(InferContext& context) {
  const ValueType& input = context.input("X");
  if (input.has_dtype()) {
    context.output("Y").dtype = input.dtype == DT_STRING ? DT_INT64 : DT_STRING;
  }
  return absl::OkStatus();
}

absl::Status InferDictVectorizer(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(
      const Table keys,
      OnlyTableOf(context, {"int64_vocabulary", "string_vocabulary"}));
  const ValueType& map = context.input("X");
  if (map.has_dtype() &&
      (map.form == Form::kStringMap) != (keys.dtype == DT_STRING)) {
    return Invalid("the vocabulary is ", DataTypeName(keys.dtype),
                   ", but X is ", TypeName(map.form, map.dtype));
  }
  context.output("Y").dtype = map.dtype;
  return absl::OkStatus();
}

absl::Status InferFeatureVectorizer(InferContext& context) {
  const std::vector<int64_t>& widths =
      context.attr("inputdimensions").AsListInt();
  if (std::ssize(widths) != context.num_inputs()) {
    return Invalid("inputdimensions must have an entry for each input, but ",
                   widths.size(), " != ", context.num_inputs());
  }
  Dim rows;
  Dim columns = 0;
  for (int index = 0; index < context.num_inputs(); ++index) {
    context.Require(LessEqual(0, widths[index]),
                    "inputdimensions must not be negative");
    rows = context.Unify(rows, CountSamples(context.shape(index)),
                         "the inputs must have the same number of rows");
    columns = columns + widths[index];
  }
  context.SetShape("Y", {rows, columns});
  return absl::OkStatus();
}

absl::Status InferLabelEncoder(InferContext& context) {
  if (context.version() < 2) return SwapLabelType(context);
  OPFORGE_ASSIGN_OR_RETURN(
      const Table keys, OnlyTableOf(context, {"keys_floats", "keys_int64s",
                                              "keys_strings", "keys_tensor"}));
  OPFORGE_ASSIGN_OR_RETURN(
      const Table values,
      OnlyTableOf(context, {"values_floats", "values_int64s", "values_strings",
                            "values_tensor"}));
  const ValueType& input = context.input("X");
  if (input.has_dtype() && input.dtype != keys.dtype) {
    return Invalid("the keys are ", DataTypeName(keys.dtype), ", but X is ",
                   DataTypeName(input.dtype));
  }
  context.Unify(keys.size, values.size, "there must be a value for each key");
  context.output("Y").dtype = values.dtype;
  return absl::OkStatus();
}

absl::Status InferZipMap(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(
      const Table labels,
      OnlyTableOf(context, {"classlabels_int64s", "classlabels_strings"}));
  context.output("Z") = {DT_FLOAT, Shape::Scalar(),
                         labels.dtype == DT_STRING ? Form::kStringMapSequence
                                                   : Form::kInt64MapSequence};
  context.output("Z").length = CountSamples(context.shape("X"));
  return absl::OkStatus();
}

// --- Models.

absl::Status InferLabelType(InferContext& context, const char* integer_labels) {
  OPFORGE_ASSIGN_OR_RETURN(
      const Table labels,
      OnlyTableOf(context, {integer_labels, "classlabels_strings"}));
  context.output("Y").dtype = labels.dtype;
  return absl::OkStatus();
}

absl::Status InferClassifier(InferContext& context) {
  return InferLabelType(context, "classlabels_ints");
}

absl::Status CheckTreeNodes(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckEquallyLong(
      context, {"nodes_featureids", "nodes_falsenodeids", "nodes_truenodeids",
                "nodes_modes", "nodes_nodeids", "nodes_treeids", "nodes_values",
                "nodes_values_as_tensor", "nodes_splits", "nodes_falseleafs",
                "nodes_trueleafs"}));
  const std::vector<int64_t>& tested =
      context.attr("nodes_featureids").AsListInt();
  // Before TreeEnsemble, leaves were nodes too, with a feature that is not
  // read.
  const AttrValue& modes = context.attr("nodes_modes");
  const bool has_leaves = TableOf(context, "nodes_modes").size > 0 &&
                          modes.kind() == AttrKind::kListString;
  int64_t highest = -1;
  for (size_t i = 0; i < tested.size(); ++i) {
    if (has_leaves && modes.AsListString()[i] == "LEAF") continue;
    if (tested[i] < 0) return Invalid("nodes_featureids[", i, "] is negative");
    highest = std::max(highest, tested[i]);
  }
  context.Require(Less(highest, DimAt(context.shape("X"), -1)),
                  "X must have every feature that the trees test");
  return absl::OkStatus();
}

absl::Status InferTreeClassifier(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(
      CheckEquallyLong(context, {"class_ids", "class_nodeids", "class_treeids",
                                 "class_weights", "class_weights_as_tensor"}));
  OPFORGE_RETURN_IF_ERROR(CheckTreeNodes(context));
  return InferLabelType(context, "classlabels_int64s");
}

absl::Status CheckTreeRegressor(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckEquallyLong(
      context, {"target_ids", "target_nodeids", "target_treeids",
                "target_weights", "target_weights_as_tensor"}));
  OPFORGE_RETURN_IF_ERROR(
      CheckEquallyLong(context, {"leaf_targetids", "leaf_weights"}));
  return CheckTreeNodes(context);
}

REG_SHAPE_RULE(CastMap, InferCastMap);
REG_SHAPE_RULE(CategoryMapper, SwapLabelType);
REG_SHAPE_RULE(DictVectorizer, InferDictVectorizer);
REG_SHAPE_RULE(FeatureVectorizer, InferFeatureVectorizer);
REG_SHAPE_RULE(LabelEncoder, InferLabelEncoder);
REG_SHAPE_RULE(ZipMap, InferZipMap);
REG_SHAPE_RULE(LinearClassifier, InferClassifier);
REG_SHAPE_RULE(SVMClassifier, InferClassifier);
REG_SHAPE_RULE(TreeEnsembleClassifier, InferTreeClassifier);
REG_SHAPE_RULE(TreeEnsembleRegressor, CheckTreeRegressor);
REG_SHAPE_RULE(TreeEnsemble, CheckTreeRegressor);

}  // namespace
}  // namespace opforge::onnx_ml
