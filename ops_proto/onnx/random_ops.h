#ifndef OPFORGE_OPS_PROTO_ONNX_RANDOM_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_RANDOM_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

#define OPFORGE_RANDOM_CLAUSES()     \
  OUTPUT(output, "T")                \
      .DATATYPE(T, FloatTypes(22))   \
      .FROM_ATTR(dtype)              \
      .ATTR(dtype, Type, DT_FLOAT)   \
      .OPTIONAL_ATTR(seed, Float)    \
      .REQUIRED_ATTR(shape, ListInt) \
      .SHAPE("-> output[*shape]")
#define OPFORGE_RANDOM_LIKE_CLAUSES(input_types, output_types) \
  INPUT(input, "T1")                                           \
      .OUTPUT(output, "T2")                                    \
      .DATATYPE(T1, input_types)                               \
      .DATATYPE(T2, output_types)                              \
      .FROM_ATTR(dtype)                                        \
      .OR_LIKE(T1)                                             \
      .OPTIONAL_ATTR(dtype, Type)                              \
      .OPTIONAL_ATTR(seed, Float)                              \
      .SHAPE("input[*s] -> output[*s]")

REG_OP(RandomNormal)
    .SINCE(1)
    .DOC("Normal draws with a `mean` and the standard deviation `scale`.")
    .TRAITS(random)
    .OPFORGE_RANDOM_CLAUSES()
    .ATTR(mean, Float, 0)
    .ATTR(scale, Float, 1)
    .OP_END_FACTORY_REG(RandomNormal);

REG_OP(RandomUniform)
    .SINCE(1)
    .DOC("Uniform draws between `low` and `high`.")
    .TRAITS(random)
    .OPFORGE_RANDOM_CLAUSES()
    .ATTR(high, Float, 1)
    .ATTR(low, Float, 0)
    .OP_END_FACTORY_REG(RandomUniform);

REG_OP(RandomNormalLike)
    .SINCE(1)
    .DOC("RandomNormal, with the shape of `input` and by default its type.")
    .TRAITS(random)
    .OPFORGE_RANDOM_LIKE_CLAUSES(TensorTypes(22), FloatTypes(22))
    .ATTR(mean, Float, 0)
    .ATTR(scale, Float, 1)
    .OP_END_FACTORY_REG(RandomNormalLike);

REG_OP(RandomUniformLike)
    .SINCE(1)
    .DOC("RandomUniform, with the shape of `input` and by default its type.")
    .TRAITS(random)
    .OPFORGE_RANDOM_LIKE_CLAUSES(TensorTypes(22), FloatTypes(22))
    .ATTR(high, Float, 1)
    .ATTR(low, Float, 0)
    .OP_END_FACTORY_REG(RandomUniformLike);

REG_OP(Bernoulli)
    .SINCE(15)
    .DOC("Draws 1 with each probability in `input`, and otherwise 0.")
    .TRAITS(random)
    .OPFORGE_RANDOM_LIKE_CLAUSES(FloatTypes(22),
                                 NumberTypes() | TypeSet{DT_BOOL})
    .OP_END_FACTORY_REG(Bernoulli);

#undef OPFORGE_RANDOM_CLAUSES
#undef OPFORGE_RANDOM_LIKE_CLAUSES

REG_OP(Multinomial)
    .SINCE(7)
    .DOC(
        "Draws `sample_size` classes from each row of log-probabilities, which "
        "need not be normalized.")
    .TRAITS(random)
    .INPUT(input, "T1")
    .OUTPUT(output, "T2")
    .DATATYPE(T1, FloatTypes(22))
    .DATATYPE(T2, kIndexTypes)
    .FROM_ATTR(dtype)
    .ATTR(dtype, Type, DT_INT32)
    .ATTR(sample_size, Int, 1)
    .OPTIONAL_ATTR(seed, Float)
    .SHAPE("input[n, _] -> output[n, sample_size]")
    .OP_END_FACTORY_REG(Multinomial);

REG_OP(Dropout)
    .SINCE(1)
    .DOC(
        "In training, zeroes a random share `ratio` of the elements and scales "
        "up the rest; otherwise copies them. `mask` marks those that were "
        "kept.")
    .TRAITS(random)
    .INPUT(data, "T")
    .OPTIONAL_INPUT(ratio, "T1")
    .OPTIONAL_INPUT(training_mode, TensorType({DT_BOOL}))
    .ADDED_IN(12)
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(mask, TensorType({DT_BOOL}))
    .TYPES_BEFORE(10, "T")
    .DATATYPE(T, FloatTypes() | Since(22, kFloat8Types))
    .DATATYPE(T1, FloatTypes(22) | Since(22, kFloat8Types))
    .OPTIONAL_ATTR(seed, Int)
    .ADDED_IN(12)
    .ATTR(ratio, Float, 0.5F)
    .BECAME_INPUT(ratio, 12)
    .ATTR(is_test, Int, 0)
    .REMOVED_IN(7)
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("data[*s] -> output[*s], mask[*s]")
    .REMOVED_IN(12)
    .SHAPE("data[*s], ratio=[_], training_mode=[_] -> output[*s], mask[*s]")
    .ADDED_IN(12)
    .FLOPS("0")
    .OP_END_FACTORY_REG(Dropout);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_RANDOM_OPS_H_
