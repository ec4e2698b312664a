#ifndef OPFORGE_PARSER_ONNX_GRAPH_READER_H_
#define OPFORGE_PARSER_ONNX_GRAPH_READER_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/base/hash_table.h"
#include "graph/ir.h"
#include "parser/onnx/attributes.h"
#include "parser/onnx/import.h"
#include "parser/onnx/layout.h"
#include "parser/onnx/tensors.h"
#include "parser/onnx/types.h"
#include "parser/onnx_hook.h"

namespace opforge::onnx_format {

// What the readers of all graphs in one model share.
struct ImportContext {
  struct KnownOp {
    OnnxImportHook hook;
    bool needs_counts = false;
  };
  struct KnownAttribute {
    absl::string_view name;
    AttrValue value;
    std::string foreign_fields;
  };
  // An op, and the bytes of one of its attributes.
  using AttributeKey = std::pair<const Op*, absl::string_view>;
  struct AttributeHash {
    size_t operator()(const AttributeKey& key) const {
      return absl::Hash<absl::string_view>()(key.second) ^
             (reinterpret_cast<uintptr_t>(key.first) >> 4);
    }
  };

  bool in_place() const { return layout != nullptr; }
  bool keeps_foreign() const { return !in_place() || options.view_metadata; }
  void Warn(std::string message) const;
  // See FileBytes::Pass.
  void Pass(absl::string_view bytes) const {
    if (source.file != nullptr) source.file->Pass(bytes.size());
  }

  const ModelSource& source;
  const LoadOptions& options;
  ModelLayout* layout;
  TypeReader types;
  HashMap<const Op*, KnownOp> ops;
  HashSet<std::string> unlisted_domains;
  // A model repeats a few attributes, constants among them, thousands of times.
  HashMap<AttributeKey, KnownAttribute, AttributeHash> attributes;
};

// Fills one graph, from a GraphProto or a FunctionProto.
class GraphReader {
 public:
  GraphReader(ImportContext& context, Graph& graph,
              const GraphReader* outer = nullptr)
      : context_(context), graph_(graph), outer_(outer) {}

  absl::Status ReadGraph(absl::string_view message);
  absl::Status ReadFunction(absl::string_view message, Function& function);

 private:
  // A NodeProto.
  struct StoredNode {
    absl::string_view message;
    absl::string_view name;
    absl::string_view op_type;
    absl::string_view domain;
    absl::string_view overload;
    absl::InlinedVector<Value*, 8> inputs;
    absl::InlinedVector<absl::string_view, 8> attributes;
    // Set if it is a Constant whose only attribute was read before.
    const ImportContext::KnownAttribute* known_value = nullptr;
    size_t num_outputs = 0;
    std::string foreign_fields;
  };

  // In graph_reader.cc.
  absl::Status ScanGraph(absl::string_view message, std::string& foreign);
  absl::Status ReadBody();
  absl::Status AddInitializer(absl::StatusOr<StoredTensor> tensor);
  absl::Status SetConstant(const StoredTensor& tensor, Value& value);
  void NoteExternal(const StoredTensor& tensor);
  absl::Status AddInputs();
  absl::Status AddOutputs();
  absl::Status AddValueInfos();
  absl::Status Declare(StoredInfo& info, int foreign_field);
  absl::Status AddFunctionAttribute(absl::string_view message,
                                    Function& function, std::string& foreign);
  absl::StatusOr<Value*> Define(absl::string_view name, const char* role);
  Value* Find(absl::string_view name);

  // In node_reader.cc.
  absl::Status DefineNodeOutputs(absl::string_view message);
  void WarnIfShadowing(absl::string_view name) const;
  void ScanNode(absl::string_view message, StoredNode& stored);
  absl::Status AddNode(absl::string_view message);
  absl::StatusOr<bool> AddLazyConstant(StoredNode& stored, Value* output);
  absl::Status FinishNode(StoredNode& stored, Node& node);
  absl::Status AddAttribute(absl::string_view message, Node& node,
                            std::string& foreign);
  absl::Status AddSubgraphs(const StoredAttribute& attr, Node& node);
  const ImportContext::KnownOp& Know(const Op& op);

  ImportContext& context_;
  Graph& graph_;
  const GraphReader* outer_;
  bool in_function_ = outer_ != nullptr && outer_->in_function_;
  GraphLayout layout_;
  std::vector<absl::string_view> nodes_;
  // The keys are the values' own names.
  HashMap<absl::string_view, Value*> values_;
  size_t next_output_ = 0;
  std::string unused_infos_;
};

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_GRAPH_READER_H_
