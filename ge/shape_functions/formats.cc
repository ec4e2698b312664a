#include "ge/shape_functions/formats.h"

#include <algorithm>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "ge/shape_functions/shape_function.h"
#include "graph/status.h"
#include "shape_infer/shape_inference.h"

namespace ge {
namespace {

// It lists the formats of the inputs, and then those of the outputs.
constexpr char kFormatsAttr[] = "__formats";

thread_local FormatFlow* running_flow = nullptr;

// The formats that have one letter for each axis.
constexpr std::pair<Format, absl::string_view> kAxisLetters[] = {
    {FORMAT_NCHW, "NCHW"},   {FORMAT_NHWC, "NHWC"},   {FORMAT_CHWN, "CHWN"},
    {FORMAT_HWCN, "HWCN"},   {FORMAT_NDHWC, "NDHWC"}, {FORMAT_NCDHW, "NCDHW"},
    {FORMAT_DHWCN, "DHWCN"}, {FORMAT_NCL, "NCL"}};

// The format after an ONNX Transpose, or FORMAT_ND if that order has no name.
Format TransposedFormat(Format format, const std::vector<int64_t>& perm) {
  absl::string_view letters;
  for (const auto& [known, known_letters] : kAxisLetters) {
    if (known == format) letters = known_letters;
  }
  std::string moved;
  for (const int64_t axis : perm) {
    if (axis < 0 || axis >= std::ssize(letters)) return FORMAT_ND;
    moved += letters[axis];
  }
  // Without `perm`, Transpose reverses the axes.
  if (perm.empty()) moved.assign(letters.rbegin(), letters.rend());
  for (const auto& [known, known_letters] : kAxisLetters) {
    if (known_letters == moved) return known;
  }
  return FORMAT_ND;
}

// As in GraphEngine, a node passes on the first format among its inputs.
Format PassedOnFormat(const opforge::Node& node,
                      const std::vector<Format>& inputs) {
  const auto first =
      std::find_if(inputs.begin(), inputs.end(),
                   [](Format format) { return format != FORMAT_ND; });
  if (first == inputs.end()) return FORMAT_ND;
  if (node.op().domain == opforge::kOnnxDomain &&
      node.op().name == "Transpose") {
    return TransposedFormat(*first, node.attr("perm").AsListInt());
  }
  return *first;
}

// Format functions run before shapes are inferred, as they do in GraphEngine.
// They see only the types that the user described.
absl::StatusOr<NodeFormats> CallFormatFunction(const ShapeFunction& function,
                                               const opforge::Node& node,
                                               const NodeFormats& formats) {
  std::vector<const opforge::ValueType*> inputs(node.num_inputs());
  for (int i = 0; i < node.num_inputs(); ++i) {
    const opforge::Value* input = node.input(i);
    if (input == nullptr) continue;
    const opforge::ValueType* declared = input->declared_type();
    inputs[i] = declared != nullptr ? declared : &input->type();
  }
  const std::vector<const opforge::Tensor*> constants(node.num_inputs());
  std::vector<opforge::ValueType> outputs(node.num_outputs());
  opforge::InferContext context(node, inputs, constants,
                                absl::MakeSpan(outputs));
  ShapeCall call = PrepareCall(context, formats);
  const absl::Status status = CallLogged(function, call, "format function");
  if (status.ok()) return call.formats;
  return opforge::WithContext(node.Describe(), status);
}

void FindNodesWithFunctions(opforge::Graph& graph,
                            std::vector<opforge::Node*>& found) {
  for (const auto& node : graph.nodes()) {
    if (FindShapeFunctions(node->op()) != nullptr) found.push_back(node.get());
    for (const opforge::Node::Subgraph& subgraph : node->subgraphs()) {
      FindNodesWithFunctions(*subgraph.graph, found);
    }
  }
}

bool HasClassicFunction(const opforge::Node* node) {
  return FindShapeFunctions(node->op())->classic != nullptr;
}

void RecordFormats(const NodeFormats& formats, opforge::Node& node) {
  std::vector<int64_t> numbers(formats.inputs.begin(), formats.inputs.end());
  numbers.insert(numbers.end(), formats.outputs.begin(), formats.outputs.end());
  if (std::count(numbers.begin(), numbers.end(), FORMAT_ND) ==
      std::ssize(numbers)) {
    node.RemoveAttr(kFormatsAttr);
  } else {
    node.SetAttr(kFormatsAttr, opforge::AttrValue::OfListInt(numbers));
  }
}

}  // namespace

absl::StatusOr<NodeFormats> RecordedFormats(const opforge::Node& node) {
  NodeFormats formats = {std::vector(node.num_inputs(), FORMAT_ND),
                         std::vector(node.num_outputs(), FORMAT_ND)};
  for (const opforge::Attribute& attr : node.attrs()) {
    if (attr.name != kFormatsAttr) continue;
    if (attr.value.kind() != opforge::AttrKind::kListInt ||
        std::ssize(attr.value.AsListInt()) !=
            node.num_inputs() + node.num_outputs()) {
      return opforge::Invalid("attribute '", kFormatsAttr,
                              "' must list one format for each input and "
                              "output, but is ",
                              attr.value.ToString());
    }
    auto number = attr.value.AsListInt().begin();
    for (Format& format : formats.inputs)
      format = static_cast<Format>(*number++);
    for (Format& format : formats.outputs)
      format = static_cast<Format>(*number++);
  }
  return formats;
}

FormatFlow* FormatFlow::Running() { return running_flow; }

void FormatFlow::Describe(const opforge::Value& value, Format format) {
  if (format != FORMAT_ND) described_values_[&value] = format;
}

void FormatFlow::DescribeInput(const opforge::Node& node, int index,
                               Format format) {
  if (format != FORMAT_ND) described_inputs_[{&node, index}] = format;
}

absl::Status FormatFlow::Carry(opforge::Graph& graph) {
  entries_.clear();
  status_ = absl::OkStatus();
  std::vector<opforge::Node*> nodes;
  FindNodesWithFunctions(graph, nodes);
  // A classic shape function may set the format of an output, and calling it
  // takes real shapes. Inference calls each one in order, and its rule reports
  // back through Settle(). Faults are left for the caller's own inference.
  if (std::any_of(nodes.begin(), nodes.end(), HasClassicFunction)) {
    const absl::Cleanup restore = [outer = std::exchange(running_flow, this)] {
      running_flow = outer;
    };
    opforge::InferShapes(graph);
  }
  for (opforge::Node* node : nodes) {
    RecordFormats(EntryOf(*node).formats, *node);
  }
  return status_;
}

Format FormatFlow::Of(const opforge::Value& value) {
  if (value.producer() == nullptr) return Described(&value);
  return EntryOf(*value.producer()).formats.outputs[value.output_index()];
}

const NodeFormats& FormatFlow::Settle(
    const opforge::Node& node,
    absl::FunctionRef<std::vector<Format>(const NodeFormats&)> stated_outputs) {
  Entry& entry = EntryOf(node);
  if (!entry.is_settled) {
    TakeOutputs(node, stated_outputs(entry.formats), entry.formats);
    entry.is_settled = true;
  }
  return entry.formats;
}

// Derives the formats of the node's producers first. A chain of nodes may be
// too long for recursion, so this keeps a stack of its own.
FormatFlow::Entry& FormatFlow::EntryOf(const opforge::Node& node) {
  std::vector<const opforge::Node*> stack = {&node};
  while (!stack.empty()) {
    const opforge::Node* top = stack.back();
    if (entries_.contains(top)) {
      stack.pop_back();
      continue;
    }
    for (const opforge::Value* input : top->inputs()) {
      if (input != nullptr && input->producer() != nullptr &&
          !entries_.contains(input->producer())) {
        stack.push_back(input->producer());
      }
    }
    if (stack.back() == top) entries_.emplace(top, Entry{Derive(*top)});
  }
  return entries_.at(&node);
}

NodeFormats FormatFlow::Derive(const opforge::Node& node) {
  NodeFormats formats;
  for (int i = 0; i < node.num_inputs(); ++i) {
    const auto described = described_inputs_.find({&node, i});
    if (described != described_inputs_.end()) {
      formats.inputs.push_back(described->second);
    } else if (node.input(i) != nullptr) {
      formats.inputs.push_back(Of(*node.input(i)));
    } else {
      formats.inputs.push_back(FORMAT_ND);
    }
  }
  const Format passed_on = PassedOnFormat(node, formats.inputs);
  for (const opforge::Value* output : node.outputs()) {
    const Format described = Described(output);
    formats.outputs.push_back(described != FORMAT_ND ? described : passed_on);
  }

  const auto functions = FindShapeFunctions(node.op());
  if (functions == nullptr || !functions->format) return formats;
  const absl::StatusOr<NodeFormats> stated =
      CallFormatFunction(functions->format, node, formats);
  status_.Update(stated.status());
  if (stated.ok()) {
    formats.inputs = stated->inputs;
    TakeOutputs(node, stated->outputs, formats);
  }
  return formats;
}

Format FormatFlow::Described(const opforge::Value* value) const {
  const auto described = described_values_.find(value);
  return described == described_values_.end() ? FORMAT_ND : described->second;
}

// What the user said of an output outranks what a function says of it.
void FormatFlow::TakeOutputs(const opforge::Node& node,
                             const std::vector<Format>& stated,
                             NodeFormats& formats) const {
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (Described(node.output(i)) == FORMAT_ND) formats.outputs[i] = stated[i];
  }
}

}  // namespace ge
