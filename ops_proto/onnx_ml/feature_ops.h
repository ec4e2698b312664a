#ifndef OPFORGE_OPS_PROTO_ONNX_ML_FEATURE_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_ML_FEATURE_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx_ml/type_sets.h"

namespace opforge::onnx_ml {

// Ops that prepare features for a model, or label its results.

REG_OP(ArrayFeatureExtractor)
    .SINCE(1)
    .DOC(
        "Picks the columns `Y` from the last dim of `X`. A vector counts as "
        "one row.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(Y, TensorType({DT_INT64}))
    .OUTPUT(Z, "T")
    .DATATYPE(T, kFeatureTypes | kLabelTypes)
    .SHAPE(
        "X[*rows, columns] -> Z[*rows, 1 if rank(X) == 1, size(Y)] "
        "where max(Y) < columns if constant(Y): 'Y must name columns of X'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(ArrayFeatureExtractor);

REG_OP(Binarizer)
    .SINCE(1)
    .DOC("Gives 1 for the elements above `threshold`, and 0 for the rest.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFeatureTypes)
    .ATTR(threshold, Float, 0)
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(Binarizer);

REG_OP(CastMap)
    .SINCE(1)
    .DOC(
        "Writes a map's values as one row, in key order (DENSE) or each at its "
        "key among `max_map` places (SPARSE).")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .OUTPUT(Y, "T2")
    .DATATYPE(T1, TypeSet{DT_FLOAT, DT_STRING}.As(Form::kInt64Map))
    .DATATYPE(T2, kLabelTypes | TypeSet{DT_FLOAT})
    .ATTR(cast_to, String, "TO_FLOAT")
    .ALLOWED("TO_FLOAT", "TO_STRING", "TO_INT64")
    .ATTR(map_form, String, "DENSE")
    .ALLOWED("DENSE", "SPARSE")
    .ATTR(max_map, Int, 1)
    .SHAPE("-> Y[1, ? if map_form == 'DENSE' else max_map]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(CastMap);

REG_OP(CategoryMapper)
    .SINCE(1)
    .DOC("Translates strings to integers or back, by two parallel lists.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T1")
    .OUTPUT(Y, "T2")
    .DATATYPE(T1, kLabelTypes)
    .DATATYPE(T2, kLabelTypes)
    .OPTIONAL_ATTR(cats_int64s, ListInt)
    .OPTIONAL_ATTR(cats_strings, ListString)
    .ATTR(default_int64, Int, -1)
    .ATTR(default_string, String, "_Unused")
    .SHAPE(
        "X[*s] -> Y[*s] where size(cats_int64s) in (0, size(cats_strings)): "
        "'cats_int64s must be as long as cats_strings'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(CategoryMapper);

REG_OP(DictVectorizer)
    .SINCE(1)
    .DOC(
        "Writes a map's values as one row, with a column for each key of the "
        "vocabulary.")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .OUTPUT(Y, "T2")
    .DATATYPE(T1,
              TypeSet{DT_FLOAT, DT_DOUBLE, DT_STRING}.As(Form::kInt64Map) |
                  TypeSet{DT_FLOAT, DT_DOUBLE, DT_INT64}.As(Form::kStringMap))
    .DATATYPE(T2, kLabelTypes | TypeSet{DT_FLOAT, DT_DOUBLE})
    .OPTIONAL_ATTR(int64_vocabulary, ListInt)
    .OPTIONAL_ATTR(string_vocabulary, ListString)
    .SHAPE("-> Y[1, size(int64_vocabulary) + size(string_vocabulary)]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(DictVectorizer);

REG_OP(FeatureVectorizer)
    .SINCE(1)
    .DOC(
        "Joins the inputs' rows, each cut or padded to its entry of "
        "`inputdimensions`.")
    .TRAITS(pure)
    .DYNAMIC_INPUT(X, "T1")
    .AT_LEAST(1)
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .DATATYPE(T1, kFeatureTypes)
    .OPTIONAL_ATTR(inputdimensions, ListInt)
    .FLOPS("0")
    .OP_END_FACTORY_REG(FeatureVectorizer);

REG_OP(Imputer)
    .SINCE(1)
    .DOC(
        "Replaces the value that marks missing data, with one value or with "
        "one for each feature.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFeatureTypes)
    .OPTIONAL_ATTR(imputed_value_floats, ListFloat)
    .OPTIONAL_ATTR(imputed_value_int64s, ListInt)
    .ATTR(replaced_value_float, Float, 0)
    .ATTR(replaced_value_int64, Int, 0)
    .SHAPE(
        "X[*s] -> Y[*s] where "
        "(size(imputed_value_floats) > 0) + (size(imputed_value_int64s) > 0) "
        "== 1: "
        "'exactly one of imputed_value_floats and imputed_value_int64s must "
        "have entries'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Imputer);

inline TensorType EncodedLabelTypes() {
  return kLabelTypes | TensorType(DT_FLOAT).Since(2) |
         TensorType({DT_DOUBLE, DT_INT16, DT_INT32}).Since(4);
}

REG_OP(LabelEncoder)
    .SINCE(1)
    .DOC(
        "Looks each element up among the keys, and gives its value or the "
        "default. Version 1 maps between `classes_strings` and their "
        "positions.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T1")
    .OUTPUT(Y, "T2")
    .DATATYPE(T1, EncodedLabelTypes())
    .DATATYPE(T2, EncodedLabelTypes())
    .OPTIONAL_ATTR(classes_strings, ListString)
    .REMOVED_IN(2)
    .ATTR(default_float, Float, -0.0F)
    .ADDED_IN(2)
    .ATTR(default_int64, Int, -1)
    .ATTR(default_string, String, "_Unused")
    .OPTIONAL_ATTR(default_tensor, Tensor)
    .ADDED_IN(4)
    .OPTIONAL_ATTR(keys_floats, ListFloat)
    .ADDED_IN(2)
    .OPTIONAL_ATTR(keys_int64s, ListInt)
    .ADDED_IN(2)
    .OPTIONAL_ATTR(keys_strings, ListString)
    .ADDED_IN(2)
    .OPTIONAL_ATTR(keys_tensor, Tensor)
    .ADDED_IN(4)
    .OPTIONAL_ATTR(values_floats, ListFloat)
    .ADDED_IN(2)
    .OPTIONAL_ATTR(values_int64s, ListInt)
    .ADDED_IN(2)
    .OPTIONAL_ATTR(values_strings, ListString)
    .ADDED_IN(2)
    .OPTIONAL_ATTR(values_tensor, Tensor)
    .ADDED_IN(4)
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(LabelEncoder);

REG_OP(Normalizer)
    .SINCE(1)
    .DOC("Divides each row by its maximum, its L1 norm or its L2 norm.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .DATATYPE(T, kFeatureTypes)
    .ATTR(norm, String, "MAX")
    .ALLOWED("MAX", "L1", "L2")
    .SHAPE("X[*s] -> Y[*s] where len(s) <= 2")
    .FLOPS("3*size(X)")
    .OP_END_FACTORY_REG(Normalizer);

REG_OP(OneHotEncoder)
    .SINCE(1)
    .DOC(
        "Adds a last dim with a place for each category, holding 1 at the "
        "element's own.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .DATATYPE(T, kFeatureTypes | kLabelTypes)
    .OPTIONAL_ATTR(cats_int64s, ListInt)
    .OPTIONAL_ATTR(cats_strings, ListString)
    .ATTR(zeros, Int, 1)
    .SHAPE(
        "X[*s] -> Y[*s, size(cats_int64s) + size(cats_strings)] "
        "where (size(cats_int64s) > 0) + (size(cats_strings) > 0) == 1: "
        "'exactly one of cats_int64s and cats_strings must have entries'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(OneHotEncoder);

REG_OP(Scaler)
    .SINCE(1)
    .DOC(
        "`(X - offset) * scale`, with one pair for all features or one for "
        "each.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .DATATYPE(T, kFeatureTypes)
    .OPTIONAL_ATTR(offset, ListFloat)
    .OPTIONAL_ATTR(scale, ListFloat)
    .SHAPE(
        "X[*s], X[] | [f] | [_, f, *_] -> Y[*s] "
        "where size(offset) == f if size(offset) > 1: "
        "'offset must have one entry, or one for each feature', "
        "size(scale) == f if size(scale) > 1: "
        "'scale must have one entry, or one for each feature'")
    .FLOPS("2*size(Y)")
    .OP_END_FACTORY_REG(Scaler);

REG_OP(ZipMap)
    .SINCE(1)
    .DOC("Turns each row of scores into a map from class label to score.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .OUTPUT(Z, "T")
    .DATATYPE(T, TypeSet{DT_FLOAT}.As(Form::kInt64MapSequence) |
                     TypeSet{DT_FLOAT}.As(Form::kStringMapSequence))
    .OPTIONAL_ATTR(classlabels_int64s, ListInt)
    .OPTIONAL_ATTR(classlabels_strings, ListString)
    .SHAPE(
        "X[f] | [_, f] -> Z[] "
        "where f = size(classlabels_int64s) + size(classlabels_strings): "
        "'there must be a label for each score'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(ZipMap);

}  // namespace opforge::onnx_ml

#endif  // OPFORGE_OPS_PROTO_ONNX_ML_FEATURE_OPS_H_
