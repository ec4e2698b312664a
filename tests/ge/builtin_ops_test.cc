// Programs that take their ops from GraphEngine's collections.

#include "all_ops.h"
#include "ge_api.h"
#include "gmock/gmock.h"
#include "graph/dims/dim_table.h"
#include "shape_infer/shape_inference.h"
#include "testing/matchers.h"
#include "tests/ge/helpers.h"

// As an op library has them: with no type variables, and without `allowzero`.
// clang-format off
namespace ge {
REG_OP(Size)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .ATTR(dtype, Int, DT_INT32)
    .OP_END_FACTORY_REG(Size)
REG_OP(Reshape)
    .INPUT(x, TensorType::ALL())
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType::ALL())
    .ATTR(axis, Int, 0)
    .ATTR(num_axes, Int, -1)
    .OP_END_FACTORY_REG(Reshape)
}  // namespace ge
// clang-format on

namespace ge {
namespace {

using ::opforge::Infers;
using ::opforge::IsRefused;
using ::testing::ElementsAre;

// Picks rows of a table, and gives them the dims of `like`, as floats.
Graph PickedRowsGraph() {
  op::Data table("table");
  op::Data rows("rows");
  op::Data like("like");
  table.update_input_desc_x(TensorDesc(Shape({3, 2}), FORMAT_ND, DT_INT64));
  rows.update_input_desc_x(TensorDesc(Shape({2}), FORMAT_ND, DT_INT64));
  like.update_input_desc_x(
      TensorDesc(Shape({-1}), FORMAT_ND, DT_INT64).SetDimName(0, "n"));
  const auto picked = op::GatherNd().set_input_x(table).set_input_indices(
      op::Unsqueeze().set_input_x(rows).set_attr_axes({1}));
  const auto dims = op::ShapeN()
                        .create_dynamic_input_x(1)
                        .create_dynamic_output_y(1)
                        .set_dynamic_input_x(0, like);
  const auto flat = op::Reshape().set_input_x(picked).set_input_shape(dims);
  Graph graph("picked");
  return graph.SetInputs({table, rows, like})
      .SetOutputs({op::Cast().set_input_x(flat).set_attr_dst_type(DT_FLOAT),
                   op::Size().set_input_x(like).set_attr_dtype(DT_INT64)});
}

TEST(CollectionsTest, BuiltInAndRedeclaredOpsRunTogether) {
  Session session;
  ASSERT_EQ(session.AddGraph(0, PickedRowsGraph()), SUCCESS) << GEGetErrorMsg();
  std::vector<Tensor> outputs;
  ASSERT_EQ(
      session.RunGraph(0,
                       {TensorOf<int64_t>(DT_INT64, {3, 2}, {1, 2, 3, 4, 5, 6}),
                        Int64Vector({2, 0}), Int64Vector({0, 0, 0, 0})},
                       outputs),
      SUCCESS)
      << GEGetErrorMsg();
  EXPECT_THAT(ElementsOf<float>(outputs[0]), ElementsAre(5, 6, 1, 2));
  EXPECT_THAT(ElementsOf<int64_t>(outputs[1]), ElementsAre(4));
}

TEST(CollectionsTest, SizesKeepTheirSymbols) {
  const auto ir = Built(PickedRowsGraph());
  const opforge::InferenceReport report = opforge::InferShapes(*ir);
  ASSERT_EQ(report.status(), absl::OkStatus());
  // Only a `like` of four elements gives a shape that fits.
  EXPECT_EQ(ir->dim_table().Resolve(ir->dim_table().FindSymbol("n")), 4);
}

TEST(CollectionsTest, ATypeMayBeGivenAsItsNumber) {
  const op::Data bound = Input("bound", {2}, DT_INT32);
  auto range = op::RaggedRange()
                   .set_input_starts(bound)
                   .set_input_limits(bound)
                   .set_input_deltas(bound);
  EXPECT_EQ(range.set_attr_Tsplits(9).get_attr_Tsplits(), DT_INT64);
  EXPECT_EQ(BuildError(range), "");
  EXPECT_THAT(Ge("Cast", {"float32[2]"}, {{"dst_type", 1000}}),
              IsRefused("1000, which is not the number of a type"));
}

TEST(CollectionsTest, AZeroInANewShapeIsASize) {
  EXPECT_THAT(Ge("Reshape", {"float32[3, 0]", "int32[2] = [0, 7]"}),
              Infers("float32[0, 7]"));
  EXPECT_THAT(Ge("Reshape", {"float32[6]", "int32[1] = [6]"}, {{"axis", 1}}),
              IsRefused("only a whole tensor"));
}

}  // namespace
}  // namespace ge
