#include "graph/registry.h"

#include <thread>

#include "gmock/gmock.h"
#include "graph/bind_types.h"
#include "graph/evaluate.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "graph/kernel.h"
#include "graph/verify.h"

namespace opforge {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;

constexpr char kShop[] = "test.shop";

Kernel IdleKernel(const char* name) {
  return {name, [](KernelContext&) { return absl::OkStatus(); }};
}

// Two layers. The lower one declares Mix, with a kernel and a rule.
class RegistryTest : public testing::Test {
 public:
  RegistryTest() {
    DeclareMix(lower, [](OpSpecBuilder& spec) {
      spec.Input("a", "\"T\"")
          .Input("b", "\"T\"", Arity::kOptional)
          .Output("y", "\"T\"")
          .TypeVariable("T", {DT_FLOAT, DT_INT32})
          .Attr("mode", AttrValue::OfString("stir"))
          .Allowed({"stir", "shake"})
          .Attr("speed", AttrValue::OfInt(3))
          .AddedIn(2);
    });
    lower.AddKernel(kShop, "Mix", IdleKernel("plain"));
    lower.AddShapeRule(kShop, "Mix",
                       [](InferContext&) { return absl::OkStatus(); });
  }

  static void DeclareMix(Registry& registry, void (*declare)(OpSpecBuilder&)) {
    registry.DeclareLazily({kShop}, "Mix", declare, SourceLocation::Current());
  }

  const Op& Mix() const { return *upper.Find(kShop, "Mix").value(); }

  // The name of the kernel for one Mix node, or why it is refused.
  std::string Choose(const std::vector<DataType>& dtypes,
                     std::vector<Attribute> attrs = {}, int version = 2) const {
    Graph graph("", upper);
    graph.SetOpset(kShop, version);
    std::vector<const ValueType*> types;
    for (const DataType dtype : dtypes) {
      const std::string name = absl::StrCat("in", types.size());
      types.push_back(&graph.AddInput(name, {dtype, {2}})->type());
    }
    const Node& node =
        *graph.AddNode(kShop, "Mix", graph.inputs(), std::move(attrs));
    std::vector<ValueType> outputs(1);
    absl::Status status = VerifyStructure(node);
    if (status.ok()) status = BindTypes(node, types, absl::MakeSpan(outputs));
    if (!status.ok()) return std::string(status.message());
    const Kernel* kernel = SelectKernel(node, types, outputs);
    return kernel == nullptr ? "no kernel" : kernel->name;
  }

  Registry lower;
  Registry upper{&lower};
};

TEST_F(RegistryTest, ALayerSeesThoseBelowButNotAbove) {
  upper.Declare(OpSpecBuilder(kShop, "Own").Build().value());
  EXPECT_TRUE(upper.Find(kShop, "Mix").ok());
  EXPECT_TRUE(upper.Find(kShop, "Own").ok());
  EXPECT_TRUE(absl::IsUnimplemented(lower.Find(kShop, "Own").status()));
  EXPECT_TRUE(absl::IsUnimplemented(upper.Find("test.other", "Mix").status()));
  EXPECT_EQ(upper.ListOps(),
            (std::vector<Registry::OpName>{{kShop, "Mix"}, {kShop, "Own"}}));
}

TEST_F(RegistryTest, ARedeclarationWithTheSamePortsInherits) {
  DeclareMix(upper, [](OpSpecBuilder& spec) {
    spec.Input("a", "DT_INT32, DT_BOOL")
        .Input("b", "DT_INT32, DT_BOOL", Arity::kOptional)
        .Output("y", "DT_INT32, DT_BOOL")
        .Attr("mode", AttrValue::OfString("shake"));
  });
  EXPECT_EQ(Mix().shape_rules.size(), 1);
  EXPECT_EQ(Choose({DT_INT32}), "plain");
  EXPECT_THAT(Choose({DT_FLOAT}), HasSubstr("must be one of: int32, bool"));
  EXPECT_EQ(Choose({DT_BOOL}), "no kernel");
  EXPECT_THAT(Choose({DT_INT32, DT_BOOL}), HasSubstr("must be int32 like"));
  EXPECT_THAT(Choose({DT_INT32}, {{"mode", AttrValue::OfString("beat")}}),
              HasSubstr("must be one of"));

  Graph graph("", upper);
  const Node& node = *graph.AddNode(kShop, "Mix", {});
  EXPECT_EQ(node.attr("mode").AsString(), "shake");
  EXPECT_EQ(node.attr("speed").AsInt(), 3);
}

TEST_F(RegistryTest, TypesMustStandInOneColumn) {
  DeclareMix(upper, [](OpSpecBuilder& spec) {
    spec.Input("p", "ByColumn(DT_FLOAT, DT_INT8)")
        .Input("q", "ByColumn(DT_FLOAT, DT_INT32 | DT_INT64)", Arity::kOptional)
        .Output("y", "ByColumn(DT_FLOAT, DT_INT32)");
  });
  upper.AddKernel(kShop, "Mix", IdleKernel("real").Types("y", {DT_FLOAT}));
  upper.AddKernel(kShop, "Mix", IdleKernel("whole").Types("y", {DT_INT32}));
  EXPECT_EQ(Choose({DT_FLOAT}), "real");
  EXPECT_EQ(Choose({DT_INT8, DT_INT64}), "whole");
  EXPECT_EQ(Choose({DT_UNDEFINED, DT_INT32}), "whole");
  EXPECT_EQ(Choose({DT_INT8, DT_FLOAT}),
            "input q is float32, but where p is int8 it must be one of: "
            "int32, int64");
}

TEST_F(RegistryTest, PortsMustHaveEquallyManyColumns) {
  DeclareMix(upper, [](OpSpecBuilder& spec) {
    spec.Input("x", "ByColumn(DT_FLOAT, DT_INT8)").Output("y", "ByColumn()");
  });
  EXPECT_THAT(std::string(upper.Find(kShop, "Mix").status().message()),
              HasSubstr("port 'y' has 1 columns of types, but port 'x' has 2"));
}

TEST_F(RegistryTest, ARedeclarationWithOtherPortsInheritsNothing) {
  DeclareMix(upper, [](OpSpecBuilder& spec) {
    spec.Input("x", "DT_FLOAT").Output("y", "DT_FLOAT");
  });
  EXPECT_TRUE(Mix().shape_rules.empty());
  EXPECT_EQ(Choose({DT_FLOAT}), "no kernel");
}

TEST_F(RegistryTest, AnUpperRuleReplacesALowerOne) {
  upper.AddShapeRule(kShop, "Mix",
                     [](InferContext&) { return Invalid("upper"); });
  Graph graph("", upper);
  InferContext context(*graph.AddNode(kShop, "Mix", {}), {}, {}, {});
  EXPECT_EQ(ApplyShapeRules(context).message(), "upper");
  EXPECT_EQ(Mix().shape_rules.size(), 1);
}

TEST(DuplicateTest, TwoSourceFilesThatDifferAreBothNamed) {
  EXPECT_THAT(
      Registry::Global().Find("test.twice", "Differs").status().ToString(),
      AllOf(HasSubstr("declared differently"), HasSubstr("first.cc:9"),
            HasSubstr("second.cc:9")));
  EXPECT_TRUE(Registry::Global().Find("test.twice", "Agrees").ok());
}

TEST(DuplicateTest, ANameMayNotRepeatInOneScope) {
  EXPECT_EQ(OpSpecBuilder(kShop, "Op")
                .Input("x", "DT_BOOL")
                .Input("x", "DT_BOOL")
                .Build()
                .status()
                .message(),
            "input 'x' is declared twice");
}

TEST_F(RegistryTest, VerificationSaysWhatIsAllowed) {
  EXPECT_EQ(Choose({}), "input 'a' is missing; the inputs are: a, b");
  EXPECT_EQ(Choose({DT_FLOAT, DT_FLOAT, DT_FLOAT}),
            "it has 3 inputs, but the op takes these: a, b");
  EXPECT_EQ(Choose({DT_BOOL}),
            "input a ('in0') is bool, but must be one of: float32, int32");
  EXPECT_EQ(
      Choose({DT_FLOAT, DT_INT32}),
      "input b ('in1') is int32, but must be float32 like input a ('in0')");
  EXPECT_EQ(Choose({DT_FLOAT}, {{"mood", AttrValue::OfInt(1)}}),
            "the op has no attribute 'mood'; its attributes are: mode, speed");
  EXPECT_EQ(Choose({DT_FLOAT}, {{"mode", AttrValue::OfInt(1)}}),
            "attribute 'mode' must be of kind String, but is the Int 1");
  EXPECT_EQ(
      Choose({DT_FLOAT}, {{"mode", AttrValue::OfString("beat")}}),
      R"(attribute 'mode' is "beat", but must be one of: "stir", "shake")");
  EXPECT_THAT(Choose({DT_FLOAT}, {{"speed", AttrValue::OfInt(1)}}, 1),
              HasSubstr("no attribute 'speed' before version 2"));
}

TEST_F(RegistryTest, KernelsAreChosenByTypePredicateAndPriority) {
  upper.AddKernel(kShop, "Mix", IdleKernel("slow").Priority(-1));
  EXPECT_EQ(Choose({DT_FLOAT}), "plain");
  lower.AddKernel(kShop, "Mix",
                  IdleKernel("ints").Types("a", {DT_INT32}).Priority(1));
  lower.AddKernel(kShop, "Mix",
                  IdleKernel("shaker").Priority(2).When(
                      [](const Node& node, auto /*inputs*/) {
                        return node.attr("mode").AsString() == "shake";
                      }));
  EXPECT_EQ(Choose({DT_FLOAT}), "plain");
  EXPECT_EQ(Choose({DT_INT32}), "ints");
  EXPECT_EQ(Choose({DT_INT32}, {{"mode", AttrValue::OfString("shake")}}),
            "shaker");
  upper.AddKernel(kShop, "Mix", IdleKernel("later"));
  EXPECT_EQ(Choose({DT_FLOAT}), "later");
}

TEST_F(RegistryTest, ThreadsMayLookUpWhileOthersDeclare) {
  constexpr int kThreads = 4;
  constexpr int kOpsEach = 100;
  std::vector<int> found(kThreads);
  std::vector<std::thread> threads(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads[t] = std::thread([this, t, &found] {
      for (int i = 0; i < kOpsEach; ++i) {
        const std::string name = absl::StrCat("Op", t, "_", i);
        (t % 2 == 0 ? lower : upper)
            .Declare(OpSpecBuilder(kShop, name).Build().value());
        if (upper.Find(kShop, name).ok() && Mix().kernels[0]->name == "plain")
          ++found[t];
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(found, Each(kOpsEach));
  EXPECT_EQ(upper.ListOps().size(), kThreads * kOpsEach + 1);
}

}  // namespace
}  // namespace opforge
