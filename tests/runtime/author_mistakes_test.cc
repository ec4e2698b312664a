// An op author's mistakes are errors that name the mistake.

#include <thread>

#include "gmock/gmock.h"
#include "graph/infer_context.h"
#include "graph/kernel.h"
#include "graph/registry.h"
#include "runtime/session.h"
#include "testing/node_case.h"

namespace opforge {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// Runs every task on a new thread, which an exception would end the program in.
class StrangersPool : public ThreadPool {
 public:
  int num_threads() const override { return 2; }
  void Run(int num_tasks, absl::FunctionRef<void(int)> task) override {
    for (int i = 0; i < num_tasks; ++i) std::thread(task, i).join();
  }
};

class AuthorMistakesTest : public testing::Test {
 protected:
  // Gives LeakyRelu a kernel that calls `body` and then copies its input.
  template <typename Body>
  Kernel Leaky(Body body) {
    return {"mine", [body](KernelContext& context) {
              body(context);
              context.SetOutput("Y", context.input("X"));
              return absl::OkStatus();
            }};
  }
  Kernel Harmless() {
    return Leaky([](KernelContext&) {});
  }
  std::string RunLeaky(Kernel kernel) {
    registry_.AddKernel(kOnnxDomain, "LeakyRelu", std::move(kernel));
    return Run(kOnnxDomain, "LeakyRelu", {"float64[2] = [1, 2]"});
  }

  // Runs one node on these tensors, and gives its output's type or the error.
  std::string Run(const char* domain, const char* op,
                  const std::vector<std::string>& inputs,
                  std::vector<Attribute> attrs = {}) {
    Graph constants;
    const auto owner = std::make_shared<Graph>("", registry_);
    Graph& graph = *owner;
    std::vector<Tensor> tensors;
    for (const std::string& text : inputs) {
      tensors.push_back(
          *AddCaseInput(constants, text).value()->loaded_constant());
      graph.AddInput(absl::StrCat("in", tensors.size()), tensors.back().type());
    }
    graph.AddOutput(
        graph.AddNode(domain, op, graph.inputs(), std::move(attrs))->output());
    SessionOptions options;
    options.thread_pool = std::make_shared<StrangersPool>();
    const auto session = Session::Create(owner, options);
    if (!session.ok()) return std::string(session.status().message());
    const auto outputs = (*session)->Run(tensors);
    return outputs.ok() ? outputs->front().type().ToString()
                        : std::string(outputs.status().message());
  }

  std::string ScatterAdd(const std::string& updates) {
    return Run(kGeDomain, "ScatterNdAdd",
               {"float32[2] = [1, 2]", "int64[3, 1] = [0, 1, 0]", updates});
  }
  OpSpecBuilder& RedeclareScatterAdd() {
    return scatter_add_.Input("var", "DT_FLOAT")
        .Input("indices", "DT_INT64")
        .Input("updates", "DT_FLOAT")
        .Output("var", "DT_FLOAT");
  }

  Registry registry_{&Registry::Builtin()};
  OpSpecBuilder scatter_add_{kGeDomain, "ScatterNdAdd"};
};

TEST_F(AuthorMistakesTest, AKernelWithoutMistakesRuns) {
  EXPECT_EQ(RunLeaky(Leaky([](KernelContext& context) {
              EXPECT_EQ(context.input("X").data<double>()[1], 2);
              EXPECT_NE(context.input("X").data<uint64_t>(), nullptr);
              EXPECT_EQ(context.attr("alpha").AsFloat(), 0.01F);
              // Only the earliest versions have it.
              EXPECT_FALSE(context.attr("consumed_inputs").has_value());
            })),
            "float64[2]");
}

TEST_F(AuthorMistakesTest, AMisspeltPort) {
  EXPECT_THAT(RunLeaky(Leaky(
                  [](KernelContext& context) { context.input("x").dim(0); })),
              HasSubstr("kernel 'mine' has a mistake: LeakyRelu has no input "
                        "'x'; its inputs are: X"));
}

TEST_F(AuthorMistakesTest, AMisspeltAttribute) {
  EXPECT_THAT(
      RunLeaky(Leaky([](KernelContext& context) { context.attr("alpah"); })),
      HasSubstr("LeakyRelu has no attribute 'alpah'"));
}

TEST_F(AuthorMistakesTest, AnAttributeOfAnotherKind) {
  EXPECT_THAT(
      RunLeaky(
          Leaky([](KernelContext& context) { context.attr("alpha").AsInt(); })),
      HasSubstr("at attribute 'alpha': a value of kind Float is read as Int"));
}

TEST_F(AuthorMistakesTest, ElementsOfAnotherType) {
  EXPECT_THAT(RunLeaky(Leaky([](KernelContext& context) {
                context.input("X").data<int64_t>();
              })),
              HasSubstr("at input 'X': a tensor of float64 is read as int64"));
}

TEST_F(AuthorMistakesTest, TheSizesOfAShapeThatIsNotStatic) {
  EXPECT_THAT(RunLeaky(Leaky([](KernelContext&) {
                Shape({2, Dim::Unknown()}).ToSizes();
              })),
              HasSubstr("the shape [2, ?], which is not static"));
}

TEST_F(AuthorMistakesTest, AMistakeOnAnotherThread) {
  EXPECT_THAT(
      RunLeaky(Leaky([](KernelContext& context) {
        Tensor* y = context.Allocate("Y").value();
        context.threads().Run(2, [&](int) { y->mutable_data<float>(); });
      })),
      HasSubstr("at output 'Y': a tensor of float64 is read as float32"));
}

TEST_F(AuthorMistakesTest, AMistakeInAPrepareStep) {
  const auto prepare =
      [](PrepareContext& context) -> absl::StatusOr<Kernel::Function> {
    return Invalid("the size is ", context.dims("x")[0]);
  };
  EXPECT_THAT(RunLeaky(Kernel::Prepared("mine", prepare)),
              HasSubstr("has no input 'x'"));
}

TEST_F(AuthorMistakesTest, AMistakeInAPredicate) {
  EXPECT_THAT(
      RunLeaky(Harmless().When([](const Node& node, auto /*inputs*/) {
        return node.attr("alpah").AsFloat() > 0;
      })),
      AllOf(HasSubstr("the predicate of kernel 'mine'"), HasSubstr("'alpah'")));
}

TEST_F(AuthorMistakesTest, ARuleReadsAnInputThatIsLeftOut) {
  registry_.AddShapeRule(kOnnxDomain, "Clip", [](InferContext& context) {
    context.SetShape("output", context.shape("min"));
    return absl::OkStatus();
  });
  EXPECT_THAT(Run(kOnnxDomain, "Clip", {"float32[1] = [1]"}),
              HasSubstr("it reads input 'min', which this node leaves out"));
}

TEST_F(AuthorMistakesTest, AMisspeltPortInTypes) {
  EXPECT_THAT(RunLeaky(Harmless().Types("x", {DT_FLOAT})),
              HasSubstr("kernel 'mine' of LeakyRelu names 'x' in Types"));
}

TEST_F(AuthorMistakesTest, AnOutputInMoves) {
  EXPECT_THAT(RunLeaky(Harmless().Moves({"Y"})),
              HasSubstr("names 'Y' in Moves"));
}

TEST_F(AuthorMistakesTest, AKernelInTheWrongDomain) {
  registry_.AddKernel(kGeDomain, "LeakyRelu", Harmless());
  EXPECT_THAT(
      Run(kOnnxDomain, "Abs", {"float32[1] = [1]"}),
      HasSubstr("kernel 'mine' is registered for 'LeakyRelu', but domain "
                "'ge' has no such op; domain 'ai.onnx' has one"));
}

TEST_F(AuthorMistakesTest, ARuleMayComeBeforeItsDeclaration) {
  registry_.AddShapeRule("test", "Late",
                         [](InferContext&) { return absl::OkStatus(); });
  EXPECT_THAT(Run(kOnnxDomain, "Abs", {"float32[1] = [1]"}),
              HasSubstr("a shape rule is registered for 'Late'"));
  registry_.Declare(OpSpecBuilder("test", "Late").Build().value());
  EXPECT_EQ(Run(kOnnxDomain, "Abs", {"float32[1] = [1]"}), "float32[1]");
}

TEST_F(AuthorMistakesTest, AKernelKeepsItsChecksUnderAnotherRule) {
  registry_.AddShapeRule(kGeDomain, "ScatterNdAdd", [](InferContext& context) {
    context.SetShape("var", context.shape("var"));
    return absl::OkStatus();
  });
  EXPECT_EQ(ScatterAdd("float32[3] = [1, 1, 1]"), "float32[2]");
  EXPECT_THAT(ScatterAdd("float32[1] = [1]"),
              HasSubstr("updates is float32[1]"));
}

TEST_F(AuthorMistakesTest, AKernelKeepsItsChecksUnderAnotherEquation) {
  registry_.Declare(
      RedeclareScatterAdd().Equation("var[*s] -> var[*s]").Build().value());
  EXPECT_EQ(ScatterAdd("float32[3] = [1, 1, 1]"), "float32[2]");
  EXPECT_THAT(ScatterAdd("float32[1] = [1]"),
              HasSubstr("updates is float32[1]"));
}

TEST_F(AuthorMistakesTest, AKernelDoesNotFillAnOutputOfAnotherShape) {
  registry_.Declare(
      RedeclareScatterAdd().Equation("var[n] -> var[n - 1]").Build().value());
  EXPECT_THAT(ScatterAdd("float32[3] = [1, 1, 1]"),
              HasSubstr("would give [2] for output 0"));
}

TEST_F(AuthorMistakesTest, AKernelSeesOnlyTheAttributeValuesThatItKnows) {
  registry_.Declare(
      RedeclareScatterAdd()
          .Attr("bad_indices_policy", AttrValue::OfString("CLAMP"))
          .Allowed({"CLAMP", "ERROR"})
          .Build()
          .value());
  EXPECT_THAT(ScatterAdd("float32[3] = [1, 1, 1]"), HasSubstr("no kernel"));
}

}  // namespace
}  // namespace opforge
