#ifndef OPFORGE_OPS_PROTO_ONNX_ML_MODEL_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_ML_MODEL_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx_ml/type_sets.h"

namespace opforge::onnx_ml {

// Classical models. Each takes [samples, features], or one sample as a vector.
#define OPFORGE_POST_TRANSFORM()       \
  ATTR(post_transform, String, "NONE") \
      .ALLOWED("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
#define OPFORGE_CLASSIFIER_CLAUSES(integer_labels)    \
  INPUT(X, "T1")                                      \
      .OUTPUT(Y, "T2")                                \
      .OUTPUT(Z, TensorType({DT_FLOAT}))              \
      .DATATYPE(T1, kFeatureTypes)                    \
      .DATATYPE(T2, kLabelTypes)                      \
      .OPTIONAL_ATTR(integer_labels, ListInt)         \
      .OPTIONAL_ATTR(classlabels_strings, ListString) \
      .OPFORGE_POST_TRANSFORM()
#define OPFORGE_REGRESSOR_CLAUSES()      \
  INPUT(X, "T")                          \
      .OUTPUT(Y, TensorType({DT_FLOAT})) \
      .DATATYPE(T, kFeatureTypes)        \
      .OPFORGE_POST_TRANSFORM()
#define OPFORGE_SVM_ATTRS()                        \
  OPTIONAL_ATTR(coefficients, ListFloat)           \
      .OPTIONAL_ATTR(kernel_params, ListFloat)     \
      .ATTR(kernel_type, String, "LINEAR")         \
      .ALLOWED("LINEAR", "POLY", "RBF", "SIGMOID") \
      .OPTIONAL_ATTR(rho, ListFloat)               \
      .OPTIONAL_ATTR(support_vectors, ListFloat)
#define OPFORGE_TREE_ATTRS()                                   \
  OPTIONAL_ATTR(base_values, ListFloat)                        \
      .OPTIONAL_ATTR(base_values_as_tensor, Tensor)            \
      .ADDED_IN(3)                                             \
      .OPTIONAL_ATTR(nodes_falsenodeids, ListInt)              \
      .OPTIONAL_ATTR(nodes_featureids, ListInt)                \
      .OPTIONAL_ATTR(nodes_hitrates, ListFloat)                \
      .OPTIONAL_ATTR(nodes_hitrates_as_tensor, Tensor)         \
      .ADDED_IN(3)                                             \
      .OPTIONAL_ATTR(nodes_missing_value_tracks_true, ListInt) \
      .OPTIONAL_ATTR(nodes_modes, ListString)                  \
      .OPTIONAL_ATTR(nodes_nodeids, ListInt)                   \
      .OPTIONAL_ATTR(nodes_treeids, ListInt)                   \
      .OPTIONAL_ATTR(nodes_truenodeids, ListInt)               \
      .OPTIONAL_ATTR(nodes_values, ListFloat)                  \
      .OPTIONAL_ATTR(nodes_values_as_tensor, Tensor)           \
      .ADDED_IN(3)

// clang-format off
// The start of each equation. A classifier has `classes` labels.
#define OPFORGE_SAMPLES(outputs) \
  "X[n, f] | [f] -> " outputs " where n = 1 if rank(X) == 1, "
#define OPFORGE_CLASSES(integer_labels) \
  "classes = size(" #integer_labels ") + size(classlabels_strings), "
// ONNX Runtime ignores any coefficients beyond these.
#define OPFORGE_ENOUGH_COEFFICIENTS(rows, guard) \
  rows "*f <= size(coefficients)" guard ": "     \
  "'there must be a coefficient for each feature of each score'"
#define OPFORGE_SUPPORT_VECTORS(vectors)                     \
  vectors "*f == size(support_vectors) if " vectors " > 0: " \
  "'each support vector must have an entry for each feature'"
#define OPFORGE_SCORE_COLUMNS(ids, columns) \
  "0 <= " #ids " < " #columns ": "          \
  "'each leaf must name one of the classes or targets'"
// clang-format on

REG_OP(LinearClassifier)
    .SINCE(1)
    .DOC(
        "Scores each class as a weighted sum of the features. `Y` has each "
        "sample's best label, and `Z` the scores.")
    .TRAITS(pure)
    .OPFORGE_CLASSIFIER_CLAUSES(classlabels_ints)
    .REQUIRED_ATTR(coefficients, ListFloat)
    .OPTIONAL_ATTR(intercepts, ListFloat)
    .ATTR(multi_class, Int, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_SAMPLES("Y[n], Z[n, classes]") OPFORGE_CLASSES(classlabels_ints)
        "rows = size(intercepts), rows in (0, classes, 1 if classes == 2 "
        "else 0): "
        "'there must be an intercept for each class, or one for two classes', "
        OPFORGE_ENOUGH_COEFFICIENTS("rows", ""))
    // clang-format on
    .OP_END_FACTORY_REG(LinearClassifier);

REG_OP(LinearRegressor)
    .SINCE(1)
    .DOC("Predicts each of `targets` values as a weighted sum of the features.")
    .TRAITS(pure)
    .OPFORGE_REGRESSOR_CLAUSES()
    .OPTIONAL_ATTR(coefficients, ListFloat)
    .OPTIONAL_ATTR(intercepts, ListFloat)
    .ATTR(targets, Int, 1)
    // clang-format off
    .SHAPE(
        OPFORGE_SAMPLES("Y[n, targets]")
        OPFORGE_ENOUGH_COEFFICIENTS("targets", ""))
    // clang-format on
    .OP_END_FACTORY_REG(LinearRegressor);

REG_OP(SVMClassifier)
    .SINCE(1)
    .DOC(
        "Classifies with a support vector machine. `Z` has a score for each "
        "class or, with support vectors and no probabilities, for each pair of "
        "classes.")
    .TRAITS(pure)
    .OPFORGE_CLASSIFIER_CLAUSES(classlabels_ints)
    .OPFORGE_SVM_ATTRS()
    .OPTIONAL_ATTR(prob_a, ListFloat)
    .OPTIONAL_ATTR(prob_b, ListFloat)
    .OPTIONAL_ATTR(vectors_per_class, ListInt)
    // clang-format off
    .SHAPE(
        OPFORGE_SAMPLES("Y[n], Z[n, scores]") OPFORGE_CLASSES(classlabels_ints)
        "size(prob_b) in (0, size(prob_a)): "
        "'prob_b must be as long as prob_a', "
        "vectors_per_class >= 0, "
        "vectors = sum(vectors_per_class) if given(vectors_per_class) else 0, "
        OPFORGE_SUPPORT_VECTORS("vectors") ", "
        "by_pairs = vectors != 0 and classes > 2 and size(prob_a) == 0, "
        "scores = classes*(classes - 1)//2 if by_pairs "
        "else classes if classes >= 2 else _")
    // clang-format on
    .OP_END_FACTORY_REG(SVMClassifier);

REG_OP(SVMRegressor)
    .SINCE(1)
    .DOC(
        "Predicts one value with a support vector machine or, with "
        "`one_class`, whether the sample is an outlier.")
    .TRAITS(pure)
    .OPFORGE_REGRESSOR_CLAUSES()
    .OPFORGE_SVM_ATTRS()
    .ATTR(n_supports, Int, 0)
    .ATTR(one_class, Int, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_SAMPLES("Y[n, 1]") OPFORGE_SUPPORT_VECTORS("n_supports") ", "
        OPFORGE_ENOUGH_COEFFICIENTS("1", " if n_supports <= 0"))
    // clang-format on
    .OP_END_FACTORY_REG(SVMRegressor);

REG_OP(TreeEnsembleClassifier)
    .SINCE(1)
    .DOC(
        "Sums the votes of decision trees. `Y` has each sample's best label, "
        "and `Z` the score of each class.")
    .DEPRECATED_IN(5, "TreeEnsemble")
    .TRAITS(pure)
    .OPFORGE_CLASSIFIER_CLAUSES(classlabels_int64s)
    .OPFORGE_TREE_ATTRS()
    .OPTIONAL_ATTR(class_ids, ListInt)
    .OPTIONAL_ATTR(class_nodeids, ListInt)
    .OPTIONAL_ATTR(class_treeids, ListInt)
    .OPTIONAL_ATTR(class_weights, ListFloat)
    .OPTIONAL_ATTR(class_weights_as_tensor, Tensor)
    .ADDED_IN(3)
    // clang-format off
    .SHAPE(
        OPFORGE_SAMPLES("Y[n], Z[n, classes]")
        OPFORGE_CLASSES(classlabels_int64s)
        OPFORGE_SCORE_COLUMNS(class_ids, classes))
    // clang-format on
    .OP_END_FACTORY_REG(TreeEnsembleClassifier);

REG_OP(TreeEnsembleRegressor)
    .SINCE(1)
    .DOC(
        "Predicts `n_targets` values from the leaves that a sample reaches in "
        "decision trees.")
    .DEPRECATED_IN(5, "TreeEnsemble")
    .TRAITS(pure)
    .OPFORGE_REGRESSOR_CLAUSES()
    .OPFORGE_TREE_ATTRS()
    .ATTR(aggregate_function, String, "SUM")
    .ALLOWED("AVERAGE", "SUM", "MIN", "MAX")
    .OPTIONAL_ATTR(n_targets, Int)
    .OPTIONAL_ATTR(target_ids, ListInt)
    .OPTIONAL_ATTR(target_nodeids, ListInt)
    .OPTIONAL_ATTR(target_treeids, ListInt)
    .OPTIONAL_ATTR(target_weights, ListFloat)
    .OPTIONAL_ATTR(target_weights_as_tensor, Tensor)
    .ADDED_IN(3)
    // clang-format off
    .SHAPE(
        OPFORGE_SAMPLES("Y[n, n_targets]")
        OPFORGE_SCORE_COLUMNS(target_ids, n_targets))
    // clang-format on
    .OP_END_FACTORY_REG(TreeEnsembleRegressor);

REG_OP(TreeEnsemble)
    .SINCE(5)
    .DOC(
        "Predicts `n_targets` values from the leaves that a sample reaches in "
        "decision trees, whose nodes compare a feature or test it against a "
        "set.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, TypeSet{DT_FLOAT16, DT_FLOAT, DT_DOUBLE})
    .ATTR(aggregate_function, Int, 1)
    .ALLOWED(0, 1, 2, 3)
    .REQUIRED_ATTR(leaf_targetids, ListInt)
    .REQUIRED_ATTR(leaf_weights, Tensor)
    .OPTIONAL_ATTR(membership_values, Tensor)
    .OPTIONAL_ATTR(n_targets, Int)
    .REQUIRED_ATTR(nodes_falseleafs, ListInt)
    .REQUIRED_ATTR(nodes_falsenodeids, ListInt)
    .REQUIRED_ATTR(nodes_featureids, ListInt)
    .OPTIONAL_ATTR(nodes_hitrates, Tensor)
    .OPTIONAL_ATTR(nodes_missing_value_tracks_true, ListInt)
    .REQUIRED_ATTR(nodes_modes, Tensor)
    .REQUIRED_ATTR(nodes_splits, Tensor)
    .REQUIRED_ATTR(nodes_trueleafs, ListInt)
    .REQUIRED_ATTR(nodes_truenodeids, ListInt)
    .ATTR(post_transform, Int, 0)
    .ALLOWED(0, 1, 2, 3, 4)
    .REQUIRED_ATTR(tree_roots, ListInt)
    // clang-format off
    .SHAPE(
        OPFORGE_SAMPLES("Y[n, n_targets]")
        OPFORGE_SCORE_COLUMNS(leaf_targetids, n_targets))
    // clang-format on
    .OP_END_FACTORY_REG(TreeEnsemble);

#undef OPFORGE_POST_TRANSFORM
#undef OPFORGE_CLASSIFIER_CLAUSES
#undef OPFORGE_REGRESSOR_CLAUSES
#undef OPFORGE_SVM_ATTRS
#undef OPFORGE_TREE_ATTRS
#undef OPFORGE_SAMPLES
#undef OPFORGE_CLASSES
#undef OPFORGE_ENOUGH_COEFFICIENTS
#undef OPFORGE_SUPPORT_VECTORS
#undef OPFORGE_SCORE_COLUMNS

}  // namespace opforge::onnx_ml

#endif  // OPFORGE_OPS_PROTO_ONNX_ML_MODEL_OPS_H_
