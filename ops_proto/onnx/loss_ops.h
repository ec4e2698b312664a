#ifndef OPFORGE_OPS_PROTO_ONNX_LOSS_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_LOSS_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(NegativeLogLikelihoodLoss)
    .SINCE(12)
    .DOC(
        "Minus the weighted log-probability in `input` [batch, classes, ...] "
        "of each `target` class. It is a scalar unless `reduction` is none.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(target, "Tind")
    .OPTIONAL_INPUT(weight, "T")
    .OUTPUT(loss, "T")
    .DATATYPE(T, FloatTypes(22))
    .DATATYPE(Tind, kIndexTypes)
    .OPTIONAL_ATTR(ignore_index, Int)
    .ATTR(reduction, String, "mean")
    .ALLOWED("none", "sum", "mean")
    .SHAPE(
        "input[n, classes, *rest], target[n, *rest]: "
        "'the labels must have the shape of the scores, less the classes', "
        "weight[classes]: 'there must be a weight for each class' "
        "-> loss[n, *rest] if reduction == 'none' else []")
    .FLOPS("2*size(target)")
    .OP_END_FACTORY_REG(NegativeLogLikelihoodLoss);

REG_OP(SoftmaxCrossEntropyLoss)
    .SINCE(12)
    .DOC(
        "LogSoftmax over the classes, which gives `log_prob`, and then "
        "NegativeLogLikelihoodLoss.")
    .TRAITS(pure)
    .INPUT(scores, "T")
    .INPUT(labels, "Tind")
    .OPTIONAL_INPUT(weights, "T")
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(log_prob, "T")
    .DATATYPE(T, FloatTypes())
    .DATATYPE(Tind, kIndexTypes)
    .OPTIONAL_ATTR(ignore_index, Int)
    .ATTR(reduction, String, "mean")
    .ALLOWED("none", "sum", "mean")
    .SHAPE(
        "scores[n, classes, *rest], labels[n, *rest]: "
        "'the labels must have the shape of the scores, less the classes', "
        "weights[classes]: 'there must be a weight for each class' "
        "-> output[n, *rest] if reduction == 'none' else [], "
        "log_prob[n, classes, *rest]")
    .FLOPS("5*size(scores) + 2*size(labels)")
    .OP_END_FACTORY_REG(SoftmaxCrossEntropyLoss);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_LOSS_OPS_H_
