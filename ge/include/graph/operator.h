#ifndef OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_H_
#define OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_H_

// GraphEngine's Operator, the base of every class that REG_OP makes; see
// docs/graphengine.md.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "graph/base/source_location.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op_domain.h"
#include "graph/tensor.h"
#include "graph/tensors/value_type.h"
#include "graph/types.h"

// The C++ types that an attribute is set from and read into.
#define OPFORGE_FOR_EACH_ATTR_TYPE(F) \
  F(int64_t)                          \
  F(int32_t)                          \
  F(uint32_t)                         \
  F(uint64_t)                         \
  F(float)                            \
  F(double)                           \
  F(bool)                             \
  F(std::string)                      \
  F(ge::AscendString)                 \
  F(ge::DataType)                     \
  F(ge::Tensor)                       \
  F(opforge::Tensor)                  \
  F(opforge::NamedAttrs)              \
  F(opforge::ValueType)               \
  F(std::vector<uint8_t>)             \
  F(std::vector<int64_t>)             \
  F(std::vector<int32_t>)             \
  F(std::vector<uint32_t>)            \
  F(std::vector<float>)               \
  F(std::vector<bool>)                \
  F(std::vector<std::string>)         \
  F(std::vector<ge::AscendString>)    \
  F(std::vector<ge::DataType>)        \
  F(std::vector<ge::Tensor>)          \
  F(std::vector<opforge::NamedAttrs>) \
  F(std::vector<std::vector<int64_t>>)

// It is declared before the pragma, so that it is not exported.
namespace ge {
struct OperatorState;
}  // namespace ge

#pragma GCC visibility push(default)

namespace ge {

class Graph;

using NamedAttrs = opforge::NamedAttrs;
using SubgraphBuilder = std::function<Graph()>;

#define OPFORGE_OR_IS(Type) || std::is_same_v<T, Type>
template <typename T>
concept AttrType = false OPFORGE_FOR_EACH_ATTR_TYPE(OPFORGE_OR_IS);
#undef OPFORGE_OR_IS

// GraphEngine overloads each method for several kinds of argument. Here, a
// method takes one of these two types, which any such argument converts to. The
// conversion also notes the caller's source line, for error messages. They do
// not own their text, so use them only as parameters.
// NOLINTBEGIN(google-explicit-constructor)

// A name, given as any kind of string.
struct NameArg {
  using Where = opforge::SourceLocation;

  NameArg(const char* name, Where where = Where::Current());
  NameArg(const std::string& name, Where where = Where::Current());
  NameArg(const AscendString& name, Where where = Where::Current());

  static NameArg None(Where where = Where::Current());

  absl::string_view text;
  Where where;
};

// An input or output, given by name or by position. Positions follow the
// declared order, and count each instance of a dynamic port. Instance 0 of the
// dynamic port `x` is named "x0".
struct PortArg : NameArg {
  using NameArg::NameArg;
  template <typename Index,
            typename = std::enable_if_t<std::is_integral_v<Index>>>
  PortArg(Index position, Where where = Where::Current())
      : NameArg("", where),
        index(static_cast<uint64_t>(position)),
        by_index(true) {}

  // Stands for the output of an operator that has only one.
  static PortArg Only(Where where = Where::Current());

  uint64_t index = 0;
  bool by_index = false;
};

// NOLINTEND(google-explicit-constructor)

// An operator records what the user says about one node, until a Graph builds
// it. This class is a handle, so all copies refer to the same operator.
// Connected operators live until the last handle to any of them is gone, and
// only one thread may edit them at a time.
//
// A method that returns the operator, for chaining, cannot return an error. It
// stores the error with the caller's line, and building the graph reports it.
class Operator {
 public:
  using OpInt = int64_t;
  using OpFloat = float;
  using OpBool = bool;
  using OpString = std::string;
  using OpAscendString = AscendString;
  using OpType = DataType;
  using OpTensor = Tensor;
  using OpBytes = std::vector<uint8_t>;
  using OpNamedAttrs = NamedAttrs;
  using OpValueType = opforge::ValueType;
  using OpListInt = std::vector<int64_t>;
  using OpListFloat = std::vector<float>;
  using OpListBool = std::vector<bool>;
  using OpListString = std::vector<std::string>;
  using OpListAscendString = std::vector<AscendString>;
  using OpListType = std::vector<DataType>;
  using OpListTensor = std::vector<Tensor>;
  using OpListListInt = std::vector<std::vector<int64_t>>;
  using OpListNamedAttrs = std::vector<NamedAttrs>;

  // Makes an empty operator, which has no op.
  Operator();
  // These make an operator for the op named `type`, in the domain "ge" or in
  // the one given. If `name` is empty, the graph generates a name.
  Operator(const NameArg& name, const NameArg& type);
  Operator(const NameArg& name, const NameArg& domain, const NameArg& type);
  // Moving copies the handle, so that no handle is ever left empty.
  Operator(const Operator&);
  Operator& operator=(const Operator&);
  ~Operator();

  // Whether it has no op: it was built from nothing, or from an unknown type.
  bool IsEmpty() const;
  std::string GetName() const;
  graphStatus GetName(AscendString& name) const;
  std::string GetOpType() const;
  graphStatus GetOpType(AscendString& type) const;

  // --- Edges.

  Operator& SetInput(const PortArg& input, const Operator& source,
                     const PortArg& output = PortArg::Only());
  // Makes `source` run before this operator.
  Operator& AddControlInput(
      const Operator& source,
      opforge::SourceLocation where = opforge::SourceLocation::Current());
  // These give a dynamic port `count` instances, in its declared place.
  Operator& DynamicInputRegister(const NameArg& port, uint32_t count);
  Operator& DynamicOutputRegister(const NameArg& port, uint32_t count);

  size_t GetInputsSize() const;
  size_t GetOutputsSize() const;
  int GetDynamicInputNum(const NameArg& port) const;
  int GetDynamicOutputNum(const NameArg& port) const;

  // --- Descriptions. Where there is no such port, a getter gives TensorDesc().

  TensorDesc GetInputDesc(const PortArg& input) const;
  TensorDesc GetOutputDesc(const PortArg& output) const;
  TensorDesc GetInputDescByName(const NameArg& input) const;
  TensorDesc GetOutputDescByName(const NameArg& output) const;
  // Fails for an optional input that is left out.
  graphStatus TryGetInputDesc(const PortArg& input, TensorDesc& desc) const;
  graphStatus UpdateInputDesc(const PortArg& input, const TensorDesc& desc);
  graphStatus UpdateOutputDesc(const PortArg& output, const TensorDesc& desc);
  TensorDesc GetDynamicInputDesc(const NameArg& port, uint32_t instance) const;
  TensorDesc GetDynamicOutputDesc(const NameArg& port, uint32_t instance) const;
  graphStatus UpdateDynamicInputDesc(const NameArg& port, uint32_t instance,
                                     const TensorDesc& desc);
  graphStatus UpdateDynamicOutputDesc(const NameArg& port, uint32_t instance,
                                      const TensorDesc& desc);
  // Fails unless the input's elements are known.
  graphStatus GetInputConstData(const PortArg& input, Tensor& data) const;

  // --- Attributes. A value is converted to the declared kind, if it fits.

  template <AttrType T>
  Operator& SetAttr(const NameArg& name, const T& value);
  Operator& SetAttr(const NameArg& name, const char* value);
  Operator& SetAttr(const NameArg& name, std::initializer_list<int64_t> value);
  // Reads the value that was set, or else the default. Fails if there is
  // neither, or if the value does not fit in a T.
  template <AttrType T>
  graphStatus GetAttr(const NameArg& name, T& value) const;

  // --- Subgraphs. A builder is called at once.

  Operator& SetSubgraphBuilder(const NameArg& name, uint32_t instance,
                               const SubgraphBuilder& builder);
  Operator& SubgraphCountRegister(const NameArg& name, uint32_t count);
  Graph GetSubgraph(const NameArg& name) const;
  Graph GetDynamicSubgraph(const NameArg& name, uint32_t instance) const;
  SubgraphBuilder GetDynamicSubgraphBuilder(const NameArg& name,
                                            uint32_t instance) const;

  // --- Checks of this operator alone. GEGetErrorMsg() says why one failed.

  // Sets the output descriptions from those of the inputs.
  graphStatus InferShapeAndType();
  graphStatus VerifyAllAttr(bool disable_common_verifier = false);

 protected:
  // The classes that REG_OP makes call these. One source file may have
  // thousands of such calls, so they take plain strings, which compile fastest.
  Operator(const NameArg& name, const opforge::OpDomain& domain,
           const char* type);
  static std::string NameOf(const char* name);
  void Connect(const char* port, uint32_t instance, const Operator& source,
               const PortArg& output);
  TensorDesc InputDescOf(const char* port) const;
  TensorDesc OutputDescOf(const char* port) const;
  graphStatus DescribeInput(const char* port, const TensorDesc& desc);
  graphStatus DescribeOutput(const char* port, const TensorDesc& desc);
  template <typename T>
  void StoreAttr(const char* name, const T& value);
  template <typename T>
  T LoadAttr(const char* name) const;

 private:
  friend struct OperatorState;
  explicit Operator(std::shared_ptr<OperatorState> state);

  std::shared_ptr<OperatorState> state_;
};

}  // namespace ge

#pragma GCC visibility pop

#endif  // OPFORGE_GE_INCLUDE_GRAPH_OPERATOR_H_
