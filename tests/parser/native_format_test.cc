// The files in samples/ are what each version wrote for Sample. They never
// change.

#include <bit>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/input_contents.h"
#include "gtest/gtest.h"
#include "parser/model_file.h"
#include "parser/spec_file.h"
#include "shape_infer/shape_inference.h"
#include "tests/support/tensors.h"

namespace opforge::native_test {
namespace {

using ::testing::HasSubstr;

constexpr char kDomain[] = "com.sample";

// Those that version 1 has, by GraphEngine's numbers.
std::vector<DataType> AllElementTypes() {
  std::vector<DataType> types = {DT_FLOAT8_E4M3FNUZ, DT_FLOAT8_E5M2FNUZ,
                                 DT_UINT4};
  for (int number = 0; number <= 43; ++number) {
    if (number != 5) types.push_back(static_cast<DataType>(number));
  }
  return types;
}

OpSpec SampleSpec(int version = 2) {
  OpSpecBuilder op(kDomain, "Merge");
  if (version >= 2) op.Flops("size(out)").AddedIn(3);
  op.Since(2).Doc("Merges two lists.").Example("left=[[1]] -> out=[1]");
  op.Deprecated(7, "Use Concat.", 9);
  op.Input("left", "\"T\"", Arity::kDynamic).AtLeast(1).NamedBefore(3, "lhs");
  op.Input("right", "\"T\"", Arity::kDynamic).MixedTypes();
  op.Input("bias", "TensorType({DT_INT64})", Arity::kOptional)
      .TypesBefore(3, "TensorType({DT_INT32})")
      .RequiredSince(6);
  op.Output("out", "\"T\"").Output("extra", "\"U\"", Arity::kDynamic);
  op.Attr("mode", AttrValue::OfString("sum"))
      .DefaultBefore(3, AttrValue::OfString("max"))
      .Allowed({"sum", "max"})
      .Allowed({"mean"}, 4);
  op.RequiredAttr("axis", AttrKind::kInt).RemovedIn(3);
  op.OptionalAttr("to", AttrKind::kType).AddedIn(3);
  op.TypeVariable("T", TensorType({DT_FLOAT}) | TensorType({DT_BF16}).Since(3) |
                           TensorType({DT_INT8}).Before(5).As(Form::kSequence));
  op.TypeVariable("U", TypeSet::Any()).FromAttr("to").OrType(DT_BOOL);
  op.TypeVariable("V", Promote({"T", "U"}));
  op.Subgraph("branches", /*dynamic=*/true);
  op.Equation("bias[n] -> out[n]").AddedIn(8);
  return op.Build().value();
}

std::vector<Attribute> AttributesOfEveryKind(Dim dim) {
  const NamedAttrs inner = {"inner", {{"depth", AttrValue::OfInt(2)}}};
  const NamedAttrs outer = {"outer", {{"in", AttrValue::OfNamedAttrs(inner)}}};
  const std::vector<float> odd = {std::bit_cast<float>(0xffc01234U),
                                  std::numeric_limits<float>::max()};
  return {
      {"none", AttrValue()},
      {"int", AttrValue::OfInt(std::numeric_limits<int64_t>::min())},
      {"float", AttrValue::OfFloat(0.1F)},
      {"bool", AttrValue::OfBool(true)},
      {"string", AttrValue::OfString("caf\xc3\xa9 \"\r\n\xff")},
      {"type", AttrValue::OfType(DT_BF16)},
      {"tensor", AttrValue::OfTensor(Floats({2}, odd))},
      {"no tensor", AttrValue::OfTensor(Tensor())},
      {"bytes", AttrValue::OfBytes({0, 255})},
      {"group", AttrValue::OfNamedAttrs(outer)},
      {"value type", AttrValue::OfValueType({DT_INT8, {dim}, Form::kSequence})},
      {"ints", AttrValue::OfListInt({1, -2})},
      {"no ints", AttrValue::OfListInt({})},
      {"floats", AttrValue::OfListFloat(
                     {-0.0F, 1e-45F, std::numeric_limits<float>::infinity()})},
      {"odd floats", AttrValue::OfListFloat(odd)},
      {"bools", AttrValue::OfListBool({true, false})},
      {"strings", AttrValue::OfListString({"", "b"})},
      {"types", AttrValue::OfListType(AllElementTypes())},
      {"tensors", AttrValue::OfListTensor({Int64s({}, {7}), Floats({0}, {})})},
      {"rows", AttrValue::OfListListInt({{1, 2}, {}, {3}})},
      {"groups", AttrValue::OfListNamedAttrs({inner, outer})}};
}

// A graph that uses every feature of a version.
struct Sample {
  explicit Sample(int version = 2) {
    registry.Declare(SampleSpec(version));
    graph.SetOpset(kOnnxDomain, 21);
    graph.SetOpset(kDomain, 4);
    graph.set_foreign_fields("\xfa\x01\x05graph");
    graph.set_lists_constants_as_inputs(true);
    AddInputs();
    AddConstants();
    AddNodes();
    AddFunction();
    if (version >= 2) AddVersion2();
  }

  void AddVersion2() {
    const Metadata metadata({{"key", "\xff"}, {"", ""}, {"key", "again"}});
    graph.metadata() = x->metadata() = metadata;
    graph.FindNode("merge")->metadata() = metadata;
    const auto add = [&](const char* name, const InputContents& contents) {
      graph.AddInput(name, {DT_INT64, {2}})
          ->DeclareContents(std::make_unique<InputContents>(contents));
    };
    add("fixed", {.constant = Int64s({2}, {1, -1})});
    add("shape", {.elements = {batch + 1, Dim::Unknown()}});
    add("indices", {.least = 0,
                    .greatest = width - 1,
                    .column_extremes = {{0, batch}, {Dim::Unknown(), 3}}});
    dims.constraints() = {LessEqual(batch * width, 4096)};
  }

  Node* Add(Graph& to, const char* domain, const char* op,
            const std::vector<Value*>& inputs, const char* output) {
    return to.AddNode(to.FindOp(domain, op), inputs, {to.AddValue(output)}, "",
                      SourceLocation());
  }

  void AddInputs() {
    x = graph.AddInput("x", {DT_FLOAT, {batch, width}});
    x->set_foreign_fields("\xfa\x01\x05value");
    for (int form = 1; form < 9; ++form) {
      graph.AddInput("", {DT_INT64, {}, static_cast<Form>(form)});
    }
    ValueType list(DT_FLOAT, {Dim::Unknown(), -1}, Form::kSequence);
    list.length = 2;
    list.items = std::make_shared<std::vector<Shape>>(
        std::vector<Shape>{{batch, 3}, Shape()});
    graph.AddInput("list", list);
    graph.AddInput("scale", {DT_FLOAT, Shape::Scalar()})
        ->SetConstant(Floats({}, {0.5F}));
  }

  void AddConstants() {
    for (const DataType type : AllElementTypes()) {
      if (ElementBits(type) == 0) continue;
      Tensor tensor = Tensor::Allocate(type, {3}).value();
      if (type == DT_STRING) {
        tensor.mutable_data<std::string>()[1] = std::string("a\0b", 3);
      } else {
        std::fill_n(tensor.mutable_data<char>(), tensor.num_bytes(), 1);
      }
      graph.AddConstant(absl::StrCat("of type ", type), tensor);
    }
    std::vector<uint8_t> table(1100);
    std::iota(table.begin(), table.end(), 0);
    graph.AddConstant("table", {DT_UINT8, {1100}},
                      [table] { return MakeTensor(DT_UINT8, {1100}, table); });
  }

  void AddNodes() {
    const Dim retired = dims.InventSymbol("count");
    dims.ReclaimNames({});
    const Dim count = dims.InventSymbol("count", {-1, 9}, /*loop_depth=*/2);
    Node* relu = Add(graph, kOnnxDomain, "Relu", {x}, "twin");
    relu->output()->DeclareType({DT_FLOAT, {retired, width}});
    relu->output()->set_type({DT_FLOAT, {count, width}});
    Node* mystery = Add(graph, "unknown", "Mystery", {nullptr, x}, "twin");
    for (const auto& [name, value] : AttributesOfEveryKind(batch)) {
      mystery->SetAttr(name, value);
    }
    mystery->output()->set_type(
        {DT_FLOAT,
         {2 * batch * width - count + 1, FloorDiv(width, batch + 1),
          Min(batch, 5), Max(width, count), BroadcastOf(batch, width)}});
    Node* merge = graph.AddNode(
        graph.FindOp(kDomain, "Merge"), {x, relu->output(), mystery->output()},
        {graph.AddValue("merged"), nullptr}, "merge", {"sample.cc", 42});
    merge->SetDynamicCounts({2, 1}, {1});
    merge->set_foreign_fields("\xfa\x01\x04node");
    Graph& first = merge->AddSubgraph("branches");
    first.AddOutput(Add(first, kOnnxDomain, "Neg", {x}, "x")->output());
    merge->AddSubgraph("branches").AddOutput(relu->output());
    relu->AddControlInput(mystery);
    graph.AddNode(**registry.Find(kOnnxDomain, "Abs", 6), {merge->output()},
                  {graph.AddValue("old")}, "", SourceLocation());
    graph.AddOutput(Add(graph, "local", "Leak", {x}, "y")->output());
    graph.AddOutput(merge->output());
    conditions = {{Divisible(width, 4), relu, "it must fold"},
                  {NotEqual(batch, 0), merge, "it must not be empty"},
                  {LessEqual(count, batch), merge, ""},
                  {Broadcastable(batch, width), nullptr, "either way"},
                  {BroadcastsTo(batch, 8), nullptr, "one way"}};
  }

  void AddFunction() {
    Function& function = graph.AddFunction("local", "Leak");
    function.attrs = {{"slope", AttrValue::OfFloat(0.25F)}, {"unset", {}}};
    Graph& body = *function.body;
    body.SetOpset(kOnnxDomain, 16);
    Node* node =
        Add(body, kOnnxDomain, "LeakyRelu", {body.AddInput("x", {})}, "y");
    node->SetAttr("alpha", AttrValue::OfReference("slope"));
    body.AddOutput(node->output());
  }

  std::string Bytes(ModelFormat format) const {
    return SerializeModel(graph, {.format = format, .conditions = conditions})
        .value();
  }

  Registry registry{&Registry::Builtin()};
  Graph graph{"sample", registry};
  DimTable& dims = graph.dim_table();
  Dim batch = dims.Symbol("batch size");
  Dim width = dims.Symbol("width");
  Value* x = nullptr;
  std::vector<StoredCondition> conditions;
};

// Lists all that a graph holds, with no help from the format.
class Listing {
 public:
  Listing(const Graph& graph, const std::vector<StoredCondition>& conditions) {
    List(graph);
    for (const Condition& constraint : graph.dim_table().constraints()) {
      Line("constraint", constraint.ToString());
    }
    for (const auto& function : graph.functions()) {
      Line("function", function->domain, function->name);
      List(function->attrs);
      List(*function->body);
    }
    for (const auto& [condition, node, rule] : conditions) {
      Line(condition.ToString(), node != nullptr ? node->name() : "", rule);
    }
  }

  std::string text;

 private:
  template <typename... Parts>
  void Line(const Parts&... parts) {
    (absl::StrAppend(&text, absl::CEscape(absl::StrCat(parts)), " | "), ...);
    text += "\n";
  }

  void List(const ValueType& type) {
    Line(type.ToString(), type.dtype, type.length.ToString());
    for (const Dim dim : type.shape.dims()) {
      ForEachSymbol(dim, [&](const DimExpr& symbol) {
        Line(symbol.name, symbol.invented, symbol.nature.lower,
             symbol.nature.upper, symbol.loop_depth,
             symbol.table->FindSymbol(symbol.name) == Dim::FromExpr(&symbol));
      });
    }
    if (type.items == nullptr) return;
    for (const Shape& item : *type.items) Line("item", item.ToString());
  }

  void List(const Tensor& tensor) {
    Line(tensor.type().ToString(),
         tensor.dtype() == DT_STRING
             ? absl::StrJoin(tensor.elements<std::string>(), ",")
             : std::string(tensor.data<char>(),
                           tensor.data<char>() + tensor.num_bytes()));
  }

  void List(absl::Span<const Attribute> attrs) {
    for (const auto& [name, value] : attrs) {
      Line(name, AttrKindName(value.kind()), value.ToString(),
           std::bit_cast<uint32_t>(value.AsFloat()),
           absl::StrJoin(value.AsListType(), ","));
      for (const float item : value.AsListFloat()) {
        Line(std::bit_cast<uint32_t>(item));
      }
      List(value.AsTensor());
      for (const Tensor& item : value.AsListTensor()) List(item);
    }
  }

  void List(const Metadata& metadata) {
    for (const auto& entry : metadata.entries()) Line(entry.key, entry.text);
  }

  void List(InputContents contents) {
    List(contents.constant);
    Line(contents.elements.size(), contents.column_extremes.size());
    contents.ForEachDim([&](Dim dim) { Line(dim.ToString()); });
  }

  void List(const char* role, absl::Span<Value* const> values) {
    for (const Value* value : values) {
      Line(role, value != nullptr ? numbers_.at(value) : -1);
    }
  }

  void List(const Node& node) {
    Line(node.given_name(), node.op().QualifiedName(), node.op().version,
         node.op().is_declared(), node.location().ToString(),
         node.foreign_fields(), absl::StrJoin(node.dynamic_input_counts(), ","),
         absl::StrJoin(node.dynamic_output_counts(), ","));
    List("reads", node.inputs());
    List("gives", node.outputs());
    for (const Node* first : node.control_inputs())
      Line("after", first->name());
    List(node.attrs());
    List(node.metadata());
    for (const Node::Subgraph& subgraph : node.subgraphs()) {
      Line("subgraph", subgraph.name);
      List(*subgraph.graph);
    }
  }

  void List(const Graph& graph) {
    Line("graph", graph.name(), graph.foreign_fields(),
         graph.lists_constants_as_inputs(),
         absl::StrJoin(graph.opsets(), ",", absl::PairFormatter("=")));
    for (const auto& value : graph.values()) {
      numbers_.emplace(value.get(), numbers_.size());
      Line("value", value->name(), value->foreign_fields());
      List(value->type());
      List(value->metadata());
      if (value->contents() != nullptr) List(*value->contents());
      if (value->declared_type() != nullptr) List(*value->declared_type());
      if (value->is_constant()) List(value->LoadConstant().value());
    }
    List(graph.metadata());
    List("input", graph.inputs());
    List("output", graph.outputs());
    for (const auto& node : graph.nodes()) List(*node);
  }

  std::map<const Value*, int> numbers_;
};

void ExpectSample(const std::string& bytes, int version = 2) {
  const Sample sample(version);
  const std::string expected = Listing(sample.graph, sample.conditions).text;
  std::vector<StoredCondition> conditions;
  const auto graph = ParseModel(bytes, {.conditions = &conditions});
  ASSERT_TRUE(graph.ok()) << graph.status();
  EXPECT_EQ(Listing(**graph, conditions).text, expected);
  EXPECT_TRUE(*(*graph)->FindNode("merge")->op().spec == SampleSpec(version));
  const auto viewed = StoredModel::View(bytes, {.conditions = &conditions});
  EXPECT_EQ(Listing(viewed.value().graph(), conditions).text, expected);
}

std::string SamplePath(const char* name) {
  return absl::StrCat(OPFORGE_SAMPLES, "/", name);
}

std::string ReadAll(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string FailureOf(const std::string& bytes) {
  return std::string(ParseModel(bytes).status().message());
}

TEST(NativeFormatTest, OpensTheModelsOfVersion1) {
  ExpectSample(ReadAll(SamplePath("v1_model.opforge")), 1);
  const std::string text = ReadAll(SamplePath("v1_model.opforge.txt"));
  ExpectSample(text, 1);
  ExpectSample("\xef\xbb\xbf# From Windows.\r\n" +
                   absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
               1);
}

TEST(NativeFormatTest, OpensTheModelsOfVersion2) {
  ExpectSample(ReadAll(SamplePath("v2_model.opforge")));
  ExpectSample(ReadAll(SamplePath("v2_model.opforge.txt")));
}

TEST(NativeFormatTest, OpensTheSpecsOfVersion1) {
  for (const char* name :
       {"v1_specs.opforge", "v1_specs.opforge.txt", "v1_model.opforge"}) {
    EXPECT_TRUE(LoadSpecs(SamplePath(name)).value() ==
                std::vector{SampleSpec(1)})
        << name;
  }
  EXPECT_THAT(FailureOf(ReadAll(SamplePath("v1_specs.opforge"))),
              HasSubstr("no graph"));
}

TEST(NativeFormatTest, AGraphAndItsSpecsSurvive) {
  const Sample sample;
  for (const char* extension : {".opforge", ".opforge.txt"}) {
    const std::string model = testing::TempDir() + "sample_model" + extension;
    ASSERT_TRUE(
        SaveModel(sample.graph, model, {.conditions = sample.conditions}).ok());
    ExpectSample(ReadAll(model));
    const std::string specs = testing::TempDir() + "sample_specs" + extension;
    const OpSpec spec = SampleSpec();
    ASSERT_TRUE(SaveSpecs({&spec}, specs).ok());
    EXPECT_TRUE(LoadSpecs(specs).value() == std::vector{spec});
  }
}

TEST(NativeFormatTest, EveryBuiltInSpecSurvives) {
  for (const char* name : {"built_in.opforge", "built_in.txt"}) {
    const std::string path = testing::TempDir() + name;
    ASSERT_TRUE(SaveSpecs(Registry::Builtin(), path).ok());
    Registry registry(&Registry::Builtin());
    ASSERT_TRUE(LoadSpecs(path, registry).ok());
    for (const auto& [domain, op] : Registry::Builtin().ListOps()) {
      const OpSpec* before = Registry::Builtin().Find(domain, op).value()->spec;
      const OpSpec* after = registry.Find(domain, op).value()->spec;
      EXPECT_TRUE(before != after && *before == *after) << op;
    }
    std::filesystem::remove(path);
  }
}

TEST(NativeFormatTest, CarriedSpecsStayWithTheirModel) {
  const std::string bytes = Sample().Bytes(ModelFormat::kNative);
  const auto first = ParseModel(bytes).value();
  EXPECT_FALSE(Registry::Global().Find(kDomain, "Merge").ok());
  EXPECT_EQ(&ParseModel(bytes).value()->registry(), &first->registry());
  const auto plain = ParseModel(bytes, {.registry = &Registry::Builtin()});
  EXPECT_FALSE(plain.value()->FindNode("merge")->op().is_declared());
}

TEST(NativeFormatTest, PinsADomainThatWasAtItsNewest) {
  Graph graph;
  graph.AddNode(kOnnxDomain, "Relu", {graph.AddInput("x", {})});
  const auto loaded = ParseModel(
      SerializeModel(graph, {.format = ModelFormat::kNative}).value());
  EXPECT_EQ(loaded.value()->opsets().at(kOnnxDomain),
            Registry::Builtin().NewestVersion(kOnnxDomain));
}

TEST(NativeFormatTest, KeepsTheDeepestNestingAndRefusesMore) {
  Graph graph;
  Graph* inner = &graph;
  NamedAttrs group;
  for (int depth = 0; depth < kMaxNesting; ++depth) {
    inner = &inner->AddNode("deep", "Op", {})->AddSubgraph("body");
    if (depth > 0) group = {"", {{"in", AttrValue::OfNamedAttrs(group)}}};
  }
  Node* last = inner->AddNode("deep", "Op", {},
                              {{"in", AttrValue::OfNamedAttrs(group)}});
  for (const auto format : {ModelFormat::kNative, ModelFormat::kNativeText}) {
    EXPECT_EQ(FailureOf(SerializeModel(graph, {.format = format}).value()), "");
  }
  last->AddSubgraph("body");
  EXPECT_TRUE(absl::IsResourceExhausted(
      SerializeModel(graph, {.format = ModelFormat::kNative}).status()));
}

TEST(NativeFormatTest, WeightsThatCannotBeWrittenAreAnError) {
  Graph graph;
  Value* weights = graph.AddConstant("w", {DT_FLOAT, {2}}, [] {
    return absl::NotFoundError("the data file is gone");
  });
  const std::string path = testing::TempDir() + "unwritten.opforge";
  EXPECT_EQ(SaveModel(graph, path).message(),
            "value 'w': the data file is gone");
  EXPECT_FALSE(std::filesystem::exists(path));
  weights->SetConstant(Tensor::Allocate(DT_UINT8, {(256 << 20) + 1}).value());
  EXPECT_THAT(SerializeModel(graph, {.format = ModelFormat::kNativeText})
                  .status()
                  .ToString(),
              HasSubstr("at most 256 MiB of weights"));
}

TEST(NativeFormatTest, EveryCutIsRefused) {
  for (const auto format : {ModelFormat::kNative, ModelFormat::kNativeText}) {
    const std::string bytes = Sample().Bytes(format);
    const size_t step = format == ModelFormat::kNative ? 1 : 97;
    for (size_t size = 0; size + 1 < bytes.size();
         size += size < 40 ? 1 : step) {
      ASSERT_TRUE(absl::IsDataLoss(ParseModel(bytes.substr(0, size)).status()))
          << size;
    }
  }
}

TEST(NativeFormatTest, WhatLoadsAfterDamageCanBeInferredAndSaved) {
  const std::string bytes = Sample().Bytes(ModelFormat::kNative);
  std::mt19937 random(1);
  int num_loaded = 0;
  for (int trial = 0; trial < 600; ++trial) {
    std::string damaged = bytes;
    damaged[random() % bytes.size()] ^= static_cast<char>(1 << random() % 8);
    const auto graph = ParseModel(damaged, {.verify = false});
    if (!graph.ok()) continue;
    ++num_loaded;
    InferShapes(**graph);
    const auto again = SerializeModel(
        **graph, {.format = ModelFormat::kNative, .verify = false});
    ASSERT_TRUE(again.ok()) << again.status();
    ASSERT_EQ(ParseModel(*again, {.verify = false}).status(), absl::OkStatus());
  }
  EXPECT_GT(num_loaded, 100);
}

TEST(NativeFormatTest, EachFaultHasItsOwnMessage) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"graph { values {id: 'a'} values {id: 'a'} }",
       "value 'a': duplicate name"},
      {"graph { outputs: 'y' }", "no value in scope has the id 'y'"},
      {"graph { values {id: 'a'} nodes {op: 'F' outputs: ['a', 'a']} }",
       "value 'a' is defined twice"},
      {"graph { values {id: 'a'} nodes {op: 'F' subgraphs { graph {"
       "  nodes {op: 'G' outputs: 'a'} }}}}",
       "belongs to an outer graph"},
      {"graph { values {id: 'a'} nodes {op: 'F' inputs: 'a' outputs: 'a'} }",
       "has a cycle"},
      {"graph { nodes {op: 'F' control_inputs: 0} }", "has a cycle"},
      {"graph { nodes {op: 'F' control_inputs: 1} }", "has control input 1"},
      {"graph { nodes {op: 'F' dynamic_input_counts: -1} }", "dynamic counts"},
      {"graph { nodes {op: 'F' attrs {name: 'k' value {kind: INT}}} }",
       "attribute 'k': its kind takes one item"},
      {"graph { nodes {op: 'F' attrs {value {kind: LIST_FLOAT ints: 1}}} }",
       "items that its kind does not take"},
      {"graph { values {id: 'w' constant {element: INT64 dims: 2 ints: 1}} }",
       "value 'w': its data has the wrong length"},
      {"graph { values {id: 'w' constant {element: STRING dims: 99999999999}} "
       "}",
       "wrong length"},
      {"graph { values {id: 'w' constant {element: INT8 dims: 1 offset: 0}} }",
       "outside the file"},
      {"graph { values {id: 'w' constant {element: 99}} }",
       "there is no element type 99"},
      {"graph { values {id: 'x' declared { shape { dims {size: -2} }}} }",
       "dim -2 is negative"},
      {"dims {id: 'n' formula {kind: MINIMUM operands {id: 'n'}}} graph {}",
       "dim 'n' is not defined before it is used"},
      {"graph {} functions {name: 'F'} functions {name: 'F'}",
       "function 'F': duplicate name"},
      {"graph {\n colour: 1 }", "line 3"}};
  for (const auto& [contents, message] : cases) {
    EXPECT_THAT(FailureOf("opforge_version: 1\ncontents {" + contents + "}"),
                HasSubstr(message));
  }
}

}  // namespace
}  // namespace opforge::native_test
