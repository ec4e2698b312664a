#include "passes/parts.h"

#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/ir/input_sizes.h"
#include "graph/ir/printer.h"
#include "gtest/gtest.h"
#include "parser/model_file.h"
#include "runtime/has_kernel.h"
#include "runtime/session.h"
#include "testing/matchers.h"
#include "tests/support/tensors.h"

namespace opforge::parts_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Tensors = std::map<std::string, Tensor>;

Value* Apply(Graph& graph, const char* op, const std::vector<Value*>& inputs,
             std::vector<Attribute> attrs = {}) {
  return graph.AddNode(kOnnxDomain, op, inputs, std::move(attrs))->output();
}

// Each branch applies its op to a value from around it.
Value* Choose(Value* flag, const char* op, Value* a, Value* b) {
  Value* chosen = Apply(flag->graph(), "If", {flag});
  Graph& first = chosen->producer()->AddSubgraph("then_branch");
  first.AddOutput(Apply(first, op, {a}));
  Graph& second = chosen->producer()->AddSubgraph("else_branch");
  second.AddOutput(Apply(second, "Neg", {b}));
  return chosen;
}

absl::StatusOr<Tensors> RunOn(const Graph& graph, const Tensors& known) {
  Tensors inputs;
  for (const Value* input : graph.inputs()) {
    inputs[input->name()] = known.at(input->name());
  }
  return Session::Create(graph.Clone(), {.threads = 1})
      .value()
      ->RunNamed(inputs);
}

template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return std::string(result.status().message());
}

std::string OutputType(Graph& graph) {
  EXPECT_TRUE(InferShapes(graph).status().ok());
  return graph.outputs()[0]->type().ToString();
}

class PartsTest : public testing::Test {
 protected:
  Value* Op(const char* op, const std::vector<Value*>& inputs,
            std::vector<Attribute> attrs = {}) {
    return Apply(graph_, op, inputs, std::move(attrs));
  }
  Value* Input(const std::string& name, const std::string& type) {
    return graph_.AddInput(name, ParseType(type, graph_.dim_table()));
  }
  Value* Literal(const Tensor& tensor) {
    return Op("Constant", {}, {{"value", AttrValue::OfTensor(tensor)}});
  }
  Value* Reshape(Value* data, Value* shape) {
    return Op("Reshape", {data, shape}, {{"allowzero", AttrValue::OfInt(1)}});
  }
  Value* Flat(Value* value) {
    return Op("Reshape", {value, Literal(Int64s({1}, {-1}))});
  }

  // Adds nodes that each lead from some float32[a, b] to another.
  void Grow(std::mt19937& random) {
    std::vector<Value*> values = {x_};
    Value* flag = Input("flag", "bool[]");
    Value* zero = graph_.AddConstant("zero", Int64s({}, {0}));
    const auto any = [&] { return values[random() % values.size()]; };
    for (int i = 0; i < 8; ++i) {
      Value* p = any();
      Value* q = any();
      switch (random() % 5) {
        case 0:
          values.push_back(Op("Add", {p, q}));
          break;
        case 1:
          values.push_back(Reshape(Flat(p), Op("Shape", {q})));
          break;
        case 2:
          values.push_back(Choose(flag, "Abs", p, q));
          break;
        case 3: {
          Value* rows = Op("Gather", {Op("Shape", {q}), zero});
          Value* range = Op("Range", {zero, rows, Literal(Int64s({}, {1}))});
          values.push_back(Op("Gather", {p, range}));
          break;
        }
        default:
          values.push_back(Op("Mul", {p, Op("Expand", {Literal(Floats({}, {2})),
                                                       Op("Shape", {q})})}));
      }
    }
    for (Value* value : values) {
      if (value->uses().empty()) graph_.AddOutput(value);
    }
  }

  std::vector<Part> ByOp(const std::string& op, PartitionOptions options = {}) {
    EXPECT_TRUE(InferShapes(graph_).status().ok());
    const auto is_op = [&](const Node& node) { return node.op().name == op; };
    return Partition(graph_, is_op, options).value();
  }

  Graph graph_;
  Value* x_ = Input("x", "float32[a, b]");
};

class RandomPartsTest : public PartsTest,
                        public testing::WithParamInterface<int> {};

TEST_P(RandomPartsTest, InferAndRunAsTheWholeDoes) {
  std::mt19937 random(GetParam());
  Grow(random);
  ASSERT_TRUE(InferShapes(graph_).status().ok());
  std::map<const Node*, int> labels;
  for (const auto& node : graph_.nodes()) {
    if (node->op().name != "Constant") labels[node.get()] = random() % 3;
  }
  const std::vector<Part> parts =
      Partition(graph_, [&](const Node& node) { return labels.at(&node); },
                {.connected = GetParam() % 2 == 0})
          .value();
  for (const Part& part : parts) {
    for (const Node* node : part.nodes) {
      EXPECT_EQ(labels.extract(node).mapped(), part.label);
    }
    EXPECT_EQ(PartOf(part.nodes).value().outputs, part.outputs);
  }
  EXPECT_TRUE(labels.empty());

  std::vector<std::unique_ptr<Graph>> graphs = Extract(parts).value();
  for (auto& part : graphs) {
    part = ParseModel(
               SerializeModel(*part, {.format = ModelFormat::kNative}).value())
               .value();
    ASSERT_TRUE(InferShapes(*part).status().ok());
    for (const auto& value : part->values()) {
      EXPECT_EQ(value->type().ToString(),
                graph_.FindValue(value->name())->type().ToString())
          << ToText(*part);
    }
  }
  for (const Tensor& x : {Floats({2, 2}, {1, -2, 3, -4}), Floats({0, 3}, {})}) {
    const uint8_t flag = random() % 2;
    Tensors known = {{"x", x},
                     {"flag", MakeTensor<uint8_t>(DT_BOOL, {}, {flag})}};
    const Tensors expected = RunOn(graph_, known).value();
    // A part that came too early would miss an input here.
    for (const auto& part : graphs) known.merge(RunOn(*part, known).value());
    for (const auto& [name, tensor] : expected) EXPECT_EQ(known[name], tensor);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPartsTest, testing::Range(0, 20));

TEST_F(PartsTest, TwoConvexPartsThatWouldWaitForEachOtherAreSplit) {
  Value* sum = Op("Add", {x_, x_});
  Value* product = Op("Mul", {x_, x_});
  graph_.AddOutput(Op("Add", {sum, product}));
  graph_.AddOutput(Op("Mul", {product, sum}));
  EXPECT_EQ(ByOp("Add").size(), 3U);
}

TEST_F(PartsTest, UnconnectedNodesShareAPartOnRequest) {
  graph_.AddOutput(Op("Add", {Op("Abs", {x_}), Op("Abs", {x_})}));
  EXPECT_EQ(ByOp("Abs").size(), 3U);
  EXPECT_EQ(ByOp("Abs", {.connected = false}).size(), 2U);
}

TEST_F(PartsTest, ANodeGoesWhereLessDataCrosses) {
  Value* early = Op("Abs", {x_});
  Value* total = Op("ReduceSum", {early});
  Value* shape = Op("Shape", {early});
  Value* fill = Op("ConstantOfShape", {shape});
  graph_.AddOutput(Op("Sum", {Op("Relu", {early}), fill, total}));
  const std::vector<Part> parts = ByOp("Relu");
  ASSERT_EQ(parts.size(), 3U);
  EXPECT_THAT(parts[0].outputs, ElementsAre(early, total, shape));
}

TEST_F(PartsTest, APathThroughASubgraphMayNotComeBack) {
  Value* first = Op("Abs", {x_});
  Value* chosen = Choose(Input("flag", "bool[]"), "Abs", first, x_);
  Value* last = Op("Add", {first, chosen});
  EXPECT_THAT(ErrorOf(PartOf({first->producer(), last->producer()})),
              HasSubstr("enters it again from node 'If#1'"));
}

TEST_F(PartsTest, AShapeTensorKeepsItsContentsAndASessionChecksThem) {
  Value* flat = Flat(x_);
  Value* shape = Op("Shape", {x_});
  flat->set_name("flat");
  shape->set_name("shape");
  const auto part = Extract({flat, shape}, {Reshape(flat, shape)}).value();
  EXPECT_EQ(ToText(*part->inputs()[1]), "%shape: int64[2] holds [a, b]");
  EXPECT_EQ(OutputType(*part), "float32[a, b]");
  const Tensor data = Floats({2}, {1, 2});
  EXPECT_TRUE(
      RunOn(*part, {{"flat", data}, {"shape", Int64s({2}, {2, 1})}}).ok());
  EXPECT_EQ(
      ErrorOf(RunOn(*part, {{"flat", data}, {"shape", Int64s({2}, {-1, 1})}})),
      "a dim of input 'flat' is 2, but the graph takes a*b, which is -1");
}

TEST_F(PartsTest, ASessionOfThePartUsesTheContents) {
  Value* shape = Op("Shape", {x_});
  Value* y = Op("Abs", {Op("Expand", {x_, shape})});
  const auto session = Session::Create(Extract({x_, shape}, {y}).value());
  Profile profile;
  ASSERT_TRUE(session.value()
                  ->Run({Floats({1, 1}, {1}), Int64s({2}, {1, 1})},
                        {.profile = &profile})
                  .ok());
  ASSERT_EQ(profile.size(), 1U);
  EXPECT_EQ(profile[0].node->op().name, "Abs");
  EXPECT_THAT(
      ErrorOf((*session)->Run({Floats({1, 1}, {1}), Int64s({2}, {3, 1})})),
      HasSubstr("is 3, but the graph takes a, which is 1"));
}

TEST_F(PartsTest, ASessionChecksConstantsAndTheRangeOfIndices) {
  Value* zero = Literal(Int64s({}, {0}));
  Value* one = Op("Abs", {Literal(Int64s({}, {1}))});
  Value* range =
      Op("Range", {zero, Op("Gather", {Op("Shape", {x_}), zero}), one});
  const auto session = Session::Create(
      Extract({x_, range, one}, {Op("Gather", {x_, range})}).value());
  const auto error = [&](int64_t last, int64_t step) {
    return ErrorOf(session.value()->Run(
        {Floats({2, 1}, {1, 2}), Int64s({2}, {0, last}), Int64s({}, {step})}));
  };
  EXPECT_EQ(error(1, 1), "");
  EXPECT_THAT(error(0, 1), HasSubstr("the greatest element of input"));
  EXPECT_THAT(error(1, 2), HasSubstr("does not hold the constant"));
}

TEST_F(PartsTest, ConditionsAndConstraintsCross) {
  Value* list = Input("list", "float32[n]");
  Input("other", "float32[m]");
  ASSERT_TRUE(AddConstraints(graph_, "n <= 100 and m <= 7").ok());
  graph_.AddOutput(Op("Reshape", {list, Literal(Int64s({2}, {-1, 4}))}));
  Value* head = Op(
      "Slice", {list, Literal(Int64s({1}, {0})), Literal(Int64s({1}, {100}))});
  const auto part = Extract({list}, {head}).value();
  EXPECT_EQ(OutputType(*part), "float32[n]");
  EXPECT_THAT(ToText(*part), HasSubstr("where n % 4 == 0"));
  EXPECT_THAT(ToText(*part), Not(HasSubstr("m <= 7")));
  EXPECT_THAT(ErrorOf(RunOn(*part, {{"list", Floats({1}, {1})}})),
              HasSubstr("n % 4 == 0"));
}

TEST_F(PartsTest, ASessionChecksAConstraintOnWhatAShapeTensorHolds) {
  ASSERT_TRUE(AddConstraints(graph_, "a <= 4").ok());
  Value* shape = Op("Shape", {x_});
  const auto part = Extract({shape}, {Op("ConstantOfShape", {shape})}).value();
  EXPECT_TRUE(RunOn(*part, {{shape->name(), Int64s({2}, {4, 9})}}).ok());
  EXPECT_THAT(ErrorOf(RunOn(*part, {{shape->name(), Int64s({2}, {5, 1})}})),
              HasSubstr("the constraint a <= 4"));
}

TEST_F(PartsTest, AnAssertStillRunsInAPartOfItsOwn) {
  Node* check = graph_.AddNode("tensorflow", "Assert",
                               {Input("ok", "bool[]"), x_}, {}, 0);
  graph_.AddOutput(Op("Abs", {x_}));
  graph_.outputs()[0]->producer()->AddControlInput(check);
  const auto graphs = Extract(ByOp("Abs")).value();
  for (const uint8_t ok : {0, 1}) {
    const Tensors inputs = {{"x", Floats({1, 1}, {1})},
                            {"ok", MakeTensor<uint8_t>(DT_BOOL, {}, {ok})}};
    EXPECT_EQ(RunOn(*graphs[0], inputs).ok(), ok == 1);
  }
}

TEST_F(PartsTest, ASizeThatDependsOnTheDataIsNotTakenForANewOne) {
  Value* found = Op("NonZero", {x_});
  Value* both = Op("Concat", {found, Op("NonZero", {Op("Neg", {x_})})},
                   {{"axis", AttrValue::OfInt(1)}});
  const auto part = Extract({x_, found}, {both}).value();
  EXPECT_EQ(OutputType(*part), "int64[2, nonzero_0 + nonzero_1]");
  EXPECT_THAT(ToText(*part), HasSubstr("where nonzero_0 <= a*b"));
}

TEST_F(PartsTest, OneOutputOfANodeMayBeFedWhileAnotherIsNeeded) {
  const Node* split =
      graph_.AddNode(kOnnxDomain, "Split", {Input("pair", "float32[2]")},
                     {{"num_outputs", AttrValue::OfInt(2)}}, 2);
  split->output(0)->set_name("fed");
  Value* sum = Op("Add", {split->output(0), split->output(1)});
  const auto part = Extract({split->input(0), split->output(0)}, {sum}).value();
  const Tensors inputs = {{"pair", Floats({2}, {1, 2})},
                          {"fed", Floats({1}, {10})}};
  EXPECT_EQ(RunOn(*part, inputs).value().at(sum->name()), Floats({1}, {12}));
}

TEST_F(PartsTest, APartOfASubgraphIsFedTheOuterValues) {
  Value* outer = Op("Abs", {x_});
  const Graph& branch = *Choose(Input("flag", "bool[]"), "Relu", outer, x_)
                             ->producer()
                             ->subgraph("then_branch");
  const auto parts = Partition(branch, [](const Node&) { return 0; }).value();
  EXPECT_THAT(parts[0].inputs, ElementsAre(outer));
  EXPECT_EQ(OutputType(*Extract(parts).value()[0]), "float32[a, b]");
}

TEST_F(PartsTest, APartKeepsNamesAndMetadata) {
  Value* y = Op("Abs", {Op("Neg", {x_})});
  Value* input = y->producer()->input(0);
  graph_.metadata().Set("target", "npu");
  input->metadata().Set("offset", "64");
  y->producer()->metadata().Set("device", "1");
  EXPECT_EQ(ToText(*Extract({input}, {y}).value()),
            R"(graph {target: "npu"}:
  input %value#1: float32[a, b] {offset: "64"}
  %value#2: float32[a, b] = Abs(%value#1) {device: "1"}  # Abs#1
  return %value#2
)");
}

TEST_F(PartsTest, SaysWhatIsWrongWithABoundary) {
  Value* y = Op("Add", {x_, Input("bias", "float32[b]")});
  EXPECT_EQ(ErrorOf(Extract({x_}, {y})),
            "the part needs 'bias', which is not among its inputs");
  EXPECT_THAT(ErrorOf(Extract({x_, x_}, {x_})), HasSubstr("listed twice"));
  EXPECT_THAT(ErrorOf(Extract({x_}, {nullptr})), HasSubstr("null"));
  EXPECT_THAT(ErrorOf(PartBetween({x_}, {})), HasSubstr("needs a node"));
  Graph other;
  EXPECT_THAT(ErrorOf(Extract({other.AddInput("z", {})}, {y})),
              HasSubstr("'z' is not defined in graph"));
}

TEST_F(PartsTest, HasKernelLooksIntoSubgraphsAndFunctions) {
  const auto call = [&](const char* op) {
    Graph& body = *graph_.AddFunction("local", op).body;
    body.AddOutput(Apply(body, op, {body.AddInput("x", {})}));
    return graph_.AddNode("local", op, {x_})->output();
  };
  Value* flag = Input("flag", "bool[]");
  const std::vector<Value*> with = {Op("Abs", {x_}), call("Abs"),
                                    Choose(flag, "Abs", x_, x_)};
  const std::vector<Value*> without = {
      Op("RandomNormalLike", {x_}), call("RandomNormalLike"),
      Choose(flag, "RandomNormalLike", x_, x_),
      graph_.AddNode("unknown", "Op", {x_})->output()};
  EXPECT_FALSE(HasKernel(*with[0]->producer()));
  ASSERT_TRUE(InferShapes(graph_).status().ok());
  for (Value* value : with) {
    EXPECT_TRUE(HasKernel(*value->producer())) << ToText(*value->producer());
    EXPECT_FALSE(
        HasKernel(*value->producer(), [](const Kernel&) { return false; }));
  }
  for (Value* value : without) {
    EXPECT_FALSE(HasKernel(*value->producer())) << ToText(*value->producer());
  }
  EXPECT_EQ(Extract({x_}, {with[1]}).value()->functions().size(), 1U);
}

}  // namespace
}  // namespace opforge::parts_test
