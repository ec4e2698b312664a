#include "onnxruntime/read_graph.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/reasoner.h"
#include "parser/onnx_hook.h"

namespace opforge::ort {
namespace {

// No registry has ops of this domain.
constexpr char kUnknownDomain[] = "(left to ONNX Runtime)";

absl::string_view DomainOf(absl::string_view domain) {
  return domain.empty() ? kOnnxDomain : domain;
}

// Nothing is known of a value that no part could take as an input.
absl::StatusOr<ValueType> ReadType(const Host& host, const OrtValueInfo* value,
                                   DimTable& table) {
  const OrtApi& api = host.api;
  OPFORGE_ASSIGN_OR_RETURN(const OrtTypeInfo* info,
                           host.Get(api.GetValueInfoTypeInfo, value));
  if (info == nullptr) return ValueType();
  OPFORGE_ASSIGN_OR_RETURN(const ONNXType form,
                           host.Get(api.GetOnnxTypeFromTypeInfo, info));
  if (form != ONNX_TYPE_TENSOR) return ValueType();
  OPFORGE_ASSIGN_OR_RETURN(const OrtTensorTypeAndShapeInfo* tensor,
                           host.Get(api.CastTypeInfoToTensorInfo, info));
  OPFORGE_ASSIGN_OR_RETURN(const ONNXTensorElementDataType element,
                           host.Get(api.GetTensorElementType, tensor));
  const DataType dtype = ElementType(element);
  if (!api.TensorTypeAndShape_HasShape(tensor)) return ValueType(dtype, {});
  OPFORGE_ASSIGN_OR_RETURN(
      const std::vector<int64_t> sizes,
      host.List(api.GetDimensionsCount, api.GetDimensions, tensor));
  OPFORGE_ASSIGN_OR_RETURN(
      const std::vector<const char*> names,
      host.List(api.GetDimensionsCount, api.GetSymbolicDimensions, tensor));
  Dims dims(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] >= 0) {
      dims[i] = sizes[i];
    } else if (names[i] != nullptr && *names[i] != '\0') {
      dims[i] = table.Symbol(names[i]);
    }
  }
  return ValueType(dtype, std::move(dims));
}

template <typename T>
absl::StatusOr<std::vector<T>> ReadItems(const Host& host,
                                         const OrtOpAttr* attr,
                                         OrtOpAttrType type) {
  // Asking with no room fails, and tells how much is needed.
  size_t bytes = 0;
  host.Check(host.api.ReadOpAttr(attr, type, nullptr, 0, &bytes)).IgnoreError();
  std::vector<T> items(bytes / sizeof(T));
  if (bytes == 0) return items;
  OPFORGE_RETURN_IF_ERROR(
      host.Check(host.api.ReadOpAttr(attr, type, items.data(), bytes, &bytes)));
  return items;
}

absl::StatusOr<AttrValue> ReadTensorAttr(const Host& host,
                                         const OrtOpAttr* attr) {
  OPFORGE_ASSIGN_OR_RETURN(
      OrtValue * value,
      host.Get(host.api.OpAttr_GetTensorAttributeAsOrtValue, attr));
  if (value == nullptr) return Invalid("the attribute holds no tensor");
  const std::unique_ptr<OrtValue, decltype(host.api.ReleaseValue)> owner(
      value, host.api.ReleaseValue);
  OPFORGE_ASSIGN_OR_RETURN(const Tensor view, host.TensorOf(value));
  OPFORGE_ASSIGN_OR_RETURN(const Tensor copy, view.Clone());
  return AttrValue::OfTensor(copy);
}

absl::StatusOr<AttrValue> ReadAttr(const Host& host, const OrtOpAttr* attr,
                                   OrtOpAttrType type) {
  switch (type) {
    case ORT_OP_ATTR_INT:
    case ORT_OP_ATTR_INTS: {
      OPFORGE_ASSIGN_OR_RETURN(const auto items,
                               ReadItems<int64_t>(host, attr, type));
      return type == ORT_OP_ATTR_INT && !items.empty()
                 ? AttrValue::OfInt(items[0])
                 : AttrValue::OfListInt(items);
    }
    case ORT_OP_ATTR_FLOAT:
    case ORT_OP_ATTR_FLOATS: {
      OPFORGE_ASSIGN_OR_RETURN(const auto items,
                               ReadItems<float>(host, attr, type));
      return type == ORT_OP_ATTR_FLOAT && !items.empty()
                 ? AttrValue::OfFloat(items[0])
                 : AttrValue::OfListFloat(items);
    }
    case ORT_OP_ATTR_STRING:
    case ORT_OP_ATTR_STRINGS: {
      OPFORGE_ASSIGN_OR_RETURN(const auto items,
                               ReadItems<char>(host, attr, type));
      const absl::string_view text(items.data(), items.size());
      if (type == ORT_OP_ATTR_STRING) return AttrValue::OfString(text);
      // Each string ends in a null.
      std::vector<std::string> strings = absl::StrSplit(text, '\0');
      if (!strings.empty()) strings.pop_back();
      return AttrValue::OfListString(strings);
    }
    case ORT_OP_ATTR_TENSOR:
      return ReadTensorAttr(host, attr);
    default:
      return absl::UnimplementedError("the attribute is of an unknown kind");
  }
}

absl::StatusOr<std::vector<Attribute>> ReadAttrs(const Host& host,
                                                 const OrtNode* node,
                                                 const Op& op) {
  const OrtApi& api = host.api;
  OPFORGE_ASSIGN_OR_RETURN(
      const auto host_attrs,
      host.List(api.Node_GetNumAttributes, api.Node_GetAttributes, node));
  std::vector<Attribute> attrs;
  for (const OrtOpAttr* attr : host_attrs) {
    OPFORGE_ASSIGN_OR_RETURN(const OrtOpAttrType type,
                             host.Get(api.OpAttr_GetType, attr));
    if (type == ORT_OP_ATTR_GRAPH) continue;
    OPFORGE_ASSIGN_OR_RETURN(const char* name,
                             host.Get(api.OpAttr_GetName, attr));
    OPFORGE_ASSIGN_OR_RETURN(const AttrValue value, ReadAttr(host, attr, type));
    const Op::Attr* declared = op.FindAttr(name);
    attrs.push_back({name, declared != nullptr
                               ? AttrFromOnnx(value, declared->kind)
                               : value});
  }
  return attrs;
}

// Reads one graph or subgraph.
class ScopeReader {
 public:
  ScopeReader(const Host& host, HostGraph& result, Graph& graph,
              ScopeReader* outer)
      : host_(host),
        api_(host.api),
        result_(result),
        graph_(graph),
        outer_(outer) {}

  absl::Status Read(const OrtGraph* source) {
    OPFORGE_ASSIGN_OR_RETURN(const auto initializers,
                             host_.List(api_.Graph_GetNumInitializers,
                                        api_.Graph_GetInitializers, source));
    for (const OrtValueInfo* info : initializers) {
      OPFORGE_RETURN_IF_ERROR(ReadInitializer(info));
    }
    OPFORGE_ASSIGN_OR_RETURN(
        const auto inputs,
        host_.List(api_.Graph_GetNumInputs, api_.Graph_GetInputs, source));
    for (const OrtValueInfo* info : inputs) {
      OPFORGE_RETURN_IF_ERROR(ReadInput(info).status());
    }
    OPFORGE_ASSIGN_OR_RETURN(
        const auto nodes,
        host_.List(api_.Graph_GetNumNodes, api_.Graph_GetNodes, source));
    for (const OrtNode* node : nodes) OPFORGE_RETURN_IF_ERROR(ReadNode(node));
    OPFORGE_ASSIGN_OR_RETURN(
        const auto outputs,
        host_.List(api_.Graph_GetNumOutputs, api_.Graph_GetOutputs, source));
    for (const OrtValueInfo* info : outputs) {
      OPFORGE_ASSIGN_OR_RETURN(Value * value, Find(info));
      if (value != nullptr) graph_.AddOutput(value);
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<absl::string_view> NameOf(const OrtValueInfo* info) const {
    return host_.Get(api_.GetValueInfoName, info);
  }

  // One that a caller may replace is read as an input.
  absl::Status ReadInitializer(const OrtValueInfo* info) {
    OPFORGE_ASSIGN_OR_RETURN(
        const bool is_constant,
        host_.Get(api_.ValueInfo_IsConstantInitializer, info));
    if (!is_constant) return absl::OkStatus();
    OPFORGE_ASSIGN_OR_RETURN(const absl::string_view name, NameOf(info));
    OPFORGE_ASSIGN_OR_RETURN(const ValueType type,
                             ReadType(host_, info, graph_.dim_table()));
    if (!type.has_dtype() || !type.shape.is_static()) return absl::OkStatus();
    const auto load = [&host = host_, info]() -> absl::StatusOr<Tensor> {
      OPFORGE_ASSIGN_OR_RETURN(
          const OrtValue* value,
          host.Get(host.api.ValueInfo_GetInitializerValue, info));
      if (value == nullptr) return Invalid("an initializer has no tensor");
      return host.TensorOf(value);
    };
    // Weights on disk stay there, unless a part needs them.
    if (type.shape.NumElements().value() > kMaxTrackedElements) {
      values_[name] = graph_.AddConstant(std::string(name), type, load);
    } else {
      OPFORGE_ASSIGN_OR_RETURN(Tensor tensor, load());
      values_[name] = graph_.AddConstant(std::string(name), std::move(tensor));
    }
    return absl::OkStatus();
  }

  // The inputs of a subgraph get their types from its node.
  absl::StatusOr<Value*> ReadInput(const OrtValueInfo* info) {
    OPFORGE_ASSIGN_OR_RETURN(const absl::string_view name, NameOf(info));
    Value*& value = values_[name];
    if (value != nullptr) return value;
    ValueType type;
    if (outer_ == nullptr) {
      OPFORGE_ASSIGN_OR_RETURN(type, ReadType(host_, info, graph_.dim_table()));
    }
    return value = graph_.AddInput(std::string(name), std::move(type));
  }

  // What no scope has read becomes an input of the outermost graph.
  absl::StatusOr<Value*> Find(const OrtValueInfo* info) {
    if (info == nullptr) return nullptr;
    if (outer_ == nullptr) return ReadInput(info);
    OPFORGE_ASSIGN_OR_RETURN(const absl::string_view name, NameOf(info));
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : outer_->Find(info);
  }

  absl::StatusOr<Value*> Define(const OrtValueInfo* info, const Op& op) {
    if (info == nullptr) return nullptr;
    OPFORGE_ASSIGN_OR_RETURN(const absl::string_view name, NameOf(info));
    Value* value = values_[name] = graph_.AddValue(std::string(name));
    if (op.shape_rules.empty()) {
      OPFORGE_ASSIGN_OR_RETURN(ValueType type,
                               ReadType(host_, info, graph_.dim_table()));
      value->DeclareType(std::move(type));
    }
    return value;
  }

  absl::Status ReadNode(const OrtNode* source) {
    OPFORGE_ASSIGN_OR_RETURN(const char* name,
                             host_.Get(api_.Node_GetName, source));
    OPFORGE_ASSIGN_OR_RETURN(const char* domain,
                             host_.Get(api_.Node_GetDomain, source));
    OPFORGE_ASSIGN_OR_RETURN(const char* op_name,
                             host_.Get(api_.Node_GetOperatorType, source));
    OPFORGE_ASSIGN_OR_RETURN(const char* provider,
                             host_.Get(api_.Node_GetEpName, source));
    const Op* op = &graph_.FindOp(DomainOf(domain), op_name);
    absl::StatusOr<std::vector<Attribute>> attrs =
        ReadAttrs(host_, source, *op);
    const bool is_taken =
        outer_ == nullptr && provider != nullptr && *provider != '\0';
    if (is_taken || !attrs.ok()) {
      op = &graph_.FindOp(kUnknownDomain, op_name);
      attrs = std::vector<Attribute>();
    }

    OPFORGE_ASSIGN_OR_RETURN(
        const auto host_inputs,
        host_.List(api_.Node_GetNumInputs, api_.Node_GetInputs, source));
    std::vector<Value*> inputs;
    for (const OrtValueInfo* info : host_inputs) {
      OPFORGE_ASSIGN_OR_RETURN(inputs.emplace_back(), Find(info));
    }
    OPFORGE_ASSIGN_OR_RETURN(
        const auto host_outputs,
        host_.List(api_.Node_GetNumOutputs, api_.Node_GetOutputs, source));
    std::vector<Value*> outputs;
    for (const OrtValueInfo* info : host_outputs) {
      OPFORGE_ASSIGN_OR_RETURN(outputs.emplace_back(), Define(info, *op));
    }

    Node& node = *graph_.AddNode(*op, inputs, outputs, name, SourceLocation());
    for (Attribute& attr : *attrs)
      node.SetAttr(attr.name, std::move(attr.value));
    result_.host_nodes[&node] = source;
    return ReadSubgraphs(source, node);
  }

  absl::Status ReadSubgraphs(const OrtNode* source, Node& node) {
    OPFORGE_ASSIGN_OR_RETURN(const size_t count,
                             host_.Get(api_.Node_GetNumSubgraphs, source));
    if (count == 0) return absl::OkStatus();
    if (graph_.depth() >= kMaxNesting) {
      return Invalid("subgraphs nest more than ", kMaxNesting, " deep");
    }
    std::vector<const OrtGraph*> subgraphs(count);
    std::vector<const char*> names(count);
    OPFORGE_RETURN_IF_ERROR(host_.Check(
        api_.Node_GetSubgraphs(source, subgraphs.data(), count, names.data())));
    for (size_t i = 0; i < count; ++i) {
      OPFORGE_RETURN_IF_ERROR(
          ScopeReader(host_, result_, node.AddSubgraph(names[i]), this)
              .Read(subgraphs[i]));
    }
    return absl::OkStatus();
  }

  const Host& host_;
  const OrtApi& api_;
  HostGraph& result_;
  Graph& graph_;
  ScopeReader* outer_;
  HashMap<absl::string_view, Value*> values_;
};

}  // namespace

absl::StatusOr<HostGraph> ReadGraph(const Host& host, const OrtGraph* graph) {
  HostGraph result{std::make_unique<Graph>()};
  OPFORGE_ASSIGN_OR_RETURN(const size_t count,
                           host.Get(host.api.Graph_GetNumOperatorSets, graph));
  std::vector<const char*> domains(count);
  std::vector<int64_t> versions(count);
  OPFORGE_RETURN_IF_ERROR(host.Check(host.api.Graph_GetOperatorSets(
      graph, domains.data(), versions.data(), count)));
  for (size_t i = 0; i < count; ++i) {
    result.graph->SetOpset(DomainOf(domains[i]), static_cast<int>(versions[i]));
  }
  OPFORGE_RETURN_IF_ERROR(
      ScopeReader(host, result, *result.graph, nullptr).Read(graph));
  return result;
}

}  // namespace opforge::ort
