// Shape rules of ai.onnx.ml. Attributes decide many of its output types.

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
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
  const AttrValue& attr = context.attr(name);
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

struct Samples {
  Dim count;
  Dim features;
};

// A vector is one sample.
Samples SamplesIn(const Shape& shape) {
  return {shape.has_rank() && shape.rank() < 2 ? 1 : DimAt(shape, 0),
          DimAt(shape, -1)};
}

absl::StatusOr<Samples> ReadSamples(const InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankBetween(context, 0, 1, 2));
  return SamplesIn(context.shape(0));
}

// --- Features.

absl::Status InferArrayFeatureExtractor(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 1));
  Shape result = context.shape(0);
  if (!result.has_rank()) return absl::OkStatus();
  const Dim columns =
      std::exchange(result.dims().back(), context.shape(1).NumElements());
  if (const std::optional<Sizes> picked = context.constant(1) != nullptr
                                              ? context.constant_values(1)
                                              : std::nullopt;
      picked && !picked->empty()) {
    context.Require(
        Less(*std::max_element(picked->begin(), picked->end()), columns),
        "Y must name columns of X");
  }
  if (result.rank() == 1) result = {1, result[0]};
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferCastMap(InferContext& context) {
  const std::string& to = context.attr("cast_to").AsString();
  DataType dtype = DT_FLOAT;
  if (to != "TO_FLOAT") dtype = to == "TO_STRING" ? DT_STRING : DT_INT64;
  const bool is_dense = context.attr("map_form").AsString() == "DENSE";
  context.output(0) = {
      dtype,
      {1, is_dense ? context.NewSize() : context.attr("max_map").AsInt()}};
  return absl::OkStatus();
}

// Strings become integers, and integers strings.
void SwapLabelType(InferContext& context) {
  if (!context.input(0).has_dtype()) return;
  context.output(0).dtype =
      context.input(0).dtype == DT_STRING ? DT_INT64 : DT_STRING;
}

absl::Status InferCategoryMapper(InferContext& context) {
  SwapLabelType(context);
  return CheckEquallyLong(context, {"cats_strings", "cats_int64s"});
}

absl::Status InferDictVectorizer(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(
      const Table keys,
      OnlyTableOf(context, {"int64_vocabulary", "string_vocabulary"}));
  const ValueType& map = context.input(0);
  if (map.has_dtype() &&
      (map.form == Form::kStringMap) != (keys.dtype == DT_STRING)) {
    return Invalid("the vocabulary is ", DataTypeName(keys.dtype),
                   ", but X is ", TypeName(map.form, map.dtype));
  }
  context.output(0) = {map.dtype, {1, keys.size}};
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
    rows = context.Unify(rows, SamplesIn(context.shape(index)).count,
                         "the inputs must have the same number of rows");
    columns = columns + widths[index];
  }
  context.SetShape(0, {rows, columns});
  return absl::OkStatus();
}

absl::Status CheckImputer(InferContext& context) {
  return OnlyTableOf(context, {"imputed_value_floats", "imputed_value_int64s"})
      .status();
}

absl::Status InferLabelEncoder(InferContext& context) {
  if (context.version() < 2) {
    SwapLabelType(context);
    return absl::OkStatus();
  }
  OPFORGE_ASSIGN_OR_RETURN(
      const Table keys, OnlyTableOf(context, {"keys_floats", "keys_int64s",
                                              "keys_strings", "keys_tensor"}));
  OPFORGE_ASSIGN_OR_RETURN(
      const Table values,
      OnlyTableOf(context, {"values_floats", "values_int64s", "values_strings",
                            "values_tensor"}));
  const ValueType& input = context.input(0);
  if (input.has_dtype() && input.dtype != keys.dtype) {
    return Invalid("the keys are ", DataTypeName(keys.dtype), ", but X is ",
                   DataTypeName(input.dtype));
  }
  context.Unify(keys.size, values.size, "there must be a value for each key");
  context.output(0).dtype = values.dtype;
  return absl::OkStatus();
}

absl::Status InferOneHotEncoder(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(
      const Table categories,
      OnlyTableOf(context, {"cats_int64s", "cats_strings"}));
  Shape result = context.shape(0);
  if (result.has_rank()) result.dims().push_back(categories.size);
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status CheckScaler(InferContext& context) {
  const Shape& input = context.shape(0);
  for (const char* name : {"offset", "scale"}) {
    if (const int64_t size = TableOf(context, name).size; size > 1) {
      context.Unify(
          size, DimAt(input, input.rank() == 1 ? 0 : 1),
          "offset and scale must have one entry, or one for each feature");
    }
  }
  return absl::OkStatus();
}

absl::Status InferZipMap(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Samples samples, ReadSamples(context));
  OPFORGE_ASSIGN_OR_RETURN(
      const Table labels,
      OnlyTableOf(context, {"classlabels_int64s", "classlabels_strings"}));
  context.Unify(samples.features, labels.size,
                "there must be a label for each score");
  context.output(0) = {DT_FLOAT, Shape::Scalar(),
                       labels.dtype == DT_STRING ? Form::kStringMapSequence
                                                 : Form::kInt64MapSequence};
  context.output(0).length = samples.count;
  return absl::OkStatus();
}

// --- Models.

// Sets a classifier's first output, and gives the number of classes.
absl::StatusOr<int64_t> InferLabels(InferContext& context,
                                    const Samples& samples,
                                    const char* integer_labels) {
  OPFORGE_ASSIGN_OR_RETURN(
      const Table labels,
      OnlyTableOf(context, {integer_labels, "classlabels_strings"}));
  context.output(0) = {labels.dtype, {samples.count}};
  return labels.size;
}

// ONNX Runtime ignores any coefficients beyond these.
void RequireCoefficients(InferContext& context, const Samples& samples,
                         Dim rows) {
  context.Require(
      LessEqual(rows * samples.features, TableOf(context, "coefficients").size),
      "there must be a coefficient for each feature of each score");
}

void RequireSupportVectors(InferContext& context, const Samples& samples,
                           Dim count) {
  context.Unify(count * samples.features,
                TableOf(context, "support_vectors").size,
                "each support vector must have an entry for each feature");
}

absl::Status InferLinearClassifier(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Samples samples, ReadSamples(context));
  OPFORGE_ASSIGN_OR_RETURN(const int64_t classes,
                           InferLabels(context, samples, "classlabels_ints"));
  // Two classes may share one row of coefficients.
  const int64_t rows = TableOf(context, "intercepts").size;
  if (rows > 1 || (rows == 1 && classes != 2)) {
    context.Unify(rows, classes, "there must be an intercept for each class");
  }
  RequireCoefficients(context, samples, rows);
  context.SetShape(1, {samples.count, classes});
  return absl::OkStatus();
}

absl::Status InferLinearRegressor(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Samples samples, ReadSamples(context));
  const int64_t targets = context.attr("targets").AsInt();
  RequireCoefficients(context, samples, targets);
  context.SetShape(0, {samples.count, targets});
  return absl::OkStatus();
}

absl::Status InferSvmClassifier(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Samples samples, ReadSamples(context));
  OPFORGE_ASSIGN_OR_RETURN(const int64_t classes,
                           InferLabels(context, samples, "classlabels_ints"));
  OPFORGE_RETURN_IF_ERROR(CheckEquallyLong(context, {"prob_a", "prob_b"}));
  Dim vectors = 0;
  for (const int64_t count : context.attr("vectors_per_class").AsListInt())
    vectors = vectors + count;
  Dim scores = classes;
  if (vectors != 0) {
    RequireSupportVectors(context, samples, vectors);
    if (classes > 2 && TableOf(context, "prob_a").size == 0)
      scores = FloorDiv(scores * (classes - 1), 2);
  }
  context.SetShape(1, {samples.count, classes < 2 ? Dim::Unknown() : scores});
  return absl::OkStatus();
}

absl::Status InferSvmRegressor(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Samples samples, ReadSamples(context));
  if (const int64_t vectors = context.attr("n_supports").AsInt(); vectors > 0) {
    RequireSupportVectors(context, samples, vectors);
  } else {
    RequireCoefficients(context, samples, 1);
  }
  context.SetShape(0, {samples.count, 1});
  return absl::OkStatus();
}

absl::StatusOr<Samples> ReadTreeSamples(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckEquallyLong(
      context, {"nodes_featureids", "nodes_falsenodeids", "nodes_truenodeids",
                "nodes_modes", "nodes_nodeids", "nodes_treeids", "nodes_values",
                "nodes_values_as_tensor", "nodes_splits", "nodes_falseleafs",
                "nodes_trueleafs"}));
  OPFORGE_ASSIGN_OR_RETURN(const Samples samples, ReadSamples(context));
  const std::vector<int64_t>& tested =
      context.attr("nodes_featureids").AsListInt();
  // Before TreeEnsemble, leaves were nodes too, with a feature that is not
  // read.
  const std::vector<std::string>& modes =
      context.attr("nodes_modes").AsListString();
  int64_t highest = -1;
  for (size_t i = 0; i < tested.size(); ++i) {
    if (!modes.empty() && modes[i] == "LEAF") continue;
    if (tested[i] < 0) return Invalid("nodes_featureids[", i, "] is negative");
    highest = std::max(highest, tested[i]);
  }
  context.Require(Less(highest, samples.features),
                  "X must have every feature that the trees test");
  return samples;
}

// The leaves add to the columns that the attribute `ids` names.
void RequireScoreColumns(InferContext& context, const char* ids, Dim columns) {
  const std::vector<int64_t>& list = context.attr(ids).AsListInt();
  if (list.empty()) return;
  constexpr char kRule[] = "each leaf must name one of the classes or targets";
  context.Require(LessEqual(0, *std::min_element(list.begin(), list.end())),
                  kRule);
  context.Require(Less(*std::max_element(list.begin(), list.end()), columns),
                  kRule);
}

absl::Status InferTreeClassifier(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(
      CheckEquallyLong(context, {"class_ids", "class_nodeids", "class_treeids",
                                 "class_weights", "class_weights_as_tensor"}));
  OPFORGE_ASSIGN_OR_RETURN(const Samples samples, ReadTreeSamples(context));
  OPFORGE_ASSIGN_OR_RETURN(const int64_t classes,
                           InferLabels(context, samples, "classlabels_int64s"));
  RequireScoreColumns(context, "class_ids", classes);
  context.SetShape(1, {samples.count, classes});
  return absl::OkStatus();
}

absl::Status InferTreeRegressor(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckEquallyLong(
      context, {"target_ids", "target_nodeids", "target_treeids",
                "target_weights", "target_weights_as_tensor"}));
  OPFORGE_RETURN_IF_ERROR(
      CheckEquallyLong(context, {"leaf_targetids", "leaf_weights"}));
  OPFORGE_ASSIGN_OR_RETURN(const Samples samples, ReadTreeSamples(context));
  const AttrValue& targets = context.attr("n_targets");
  const Dim columns = targets.has_value() ? targets.AsInt() : Dim::Unknown();
  RequireScoreColumns(context, "target_ids", columns);
  RequireScoreColumns(context, "leaf_targetids", columns);
  context.SetShape(0, {samples.count, columns});
  return absl::OkStatus();
}

REG_SHAPE_RULE(ArrayFeatureExtractor, InferArrayFeatureExtractor);
REG_SHAPE_RULE(CastMap, InferCastMap);
REG_SHAPE_RULE(CategoryMapper, InferCategoryMapper);
REG_SHAPE_RULE(DictVectorizer, InferDictVectorizer);
REG_SHAPE_RULE(FeatureVectorizer, InferFeatureVectorizer);
REG_SHAPE_RULE(Imputer, CheckImputer);
REG_SHAPE_RULE(LabelEncoder, InferLabelEncoder);
REG_SHAPE_RULE(OneHotEncoder, InferOneHotEncoder);
REG_SHAPE_RULE(Scaler, CheckScaler);
REG_SHAPE_RULE(ZipMap, InferZipMap);
REG_SHAPE_RULE(LinearClassifier, InferLinearClassifier);
REG_SHAPE_RULE(LinearRegressor, InferLinearRegressor);
REG_SHAPE_RULE(SVMClassifier, InferSvmClassifier);
REG_SHAPE_RULE(SVMRegressor, InferSvmRegressor);
REG_SHAPE_RULE(TreeEnsembleClassifier, InferTreeClassifier);
REG_SHAPE_RULE(TreeEnsembleRegressor, InferTreeRegressor);
REG_SHAPE_RULE(TreeEnsemble, InferTreeRegressor);

}  // namespace
}  // namespace opforge::onnx_ml
