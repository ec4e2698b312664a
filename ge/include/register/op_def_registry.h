#ifndef OPFORGE_GE_INCLUDE_REGISTER_OP_DEF_REGISTRY_H_
#define OPFORGE_GE_INCLUDE_REGISTER_OP_DEF_REGISTRY_H_

// GraphEngine's newer way to declare an op; see docs/graphengine-ops.md. A
// method with an empty body here takes a setting for the accelerator.

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/base/source_location.h"
#include "graph/operator_reg.h"
#include "graph/specs/attr_value.h"
#include "graph/specs/op_domain.h"
#include "graph/types.h"
#include "register/op_impl_registry.h"

#pragma GCC visibility push(default)

// NOLINTBEGIN(readability-identifier-naming)
// NOLINTBEGIN(google-explicit-constructor)
namespace optiling {

// Such a function chooses among the accelerator's kernels, and is never called.
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&,
                                          ge::AscendString&);
struct OpCheckFuncHelper {
  OpCheckFuncHelper(const ge::AscendString&, const ge::AscendString&,
                    OP_CHECK_FUNC) {}
};

}  // namespace optiling

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class HcclServerType { AICPU, AICORE, CCU };
enum class CommentSection {
  CATEGORY,
  BRIEF,
  CONSTRAINTS,
  RESTRICTIONS,
  SEE,
  THIRDPARTYFWKCOMPAT,
};
enum class ScalarType {
  UINT64,
  INT64,
  UINT32,
  INT32,
  UINT16,
  INT16,
  UINT8,
  INT8,
  FLOAT32,
  FLOAT16,
};

struct ScalarVar {
  template <typename Number>
  ScalarVar(ScalarType, Number) {}
};

class OpDefReader;

// An input or an output.
class OpParamDef {
 public:
  explicit OpParamDef(const char* name) : name_(name) {}
  const std::string& name() const { return name_; }

  OpParamDef& ParamType(Option option);
  // Its type in each column.
  OpParamDef& DataType(std::vector<ge::DataType> types);
  // The types that it may have in every column.
  OpParamDef& DataTypeList(std::vector<ge::DataType> types);
  // It has the type, the shape or both of that input.
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
  OpParamDef& To(const char* input) { return Follow(input, FollowType::DTYPE); }
  OpParamDef& To(ge::DataType type) { return DataTypeList({type}); }
  OpParamDef& OutputShapeDependOnCompute();

  OpParamDef& AutoContiguous() { return *this; }
  OpParamDef& Comment(const char*) { return *this; }
  OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) {
    return *this;
  }
  OpParamDef& Format(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) {
    return *this;
  }
  OpParamDef& FormatList(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& IgnoreContiguous() { return *this; }
  OpParamDef& InitValue(uint64_t) { return *this; }
  OpParamDef& InitValue(const ScalarVar&) { return *this; }
  OpParamDef& InitValue(const std::vector<ScalarVar>&) { return *this; }
  OpParamDef& Scalar() { return *this; }
  OpParamDef& ScalarList() { return *this; }
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) {
    return *this;
  }
  OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) {
    return *this;
  }
  OpParamDef& Version(uint32_t) { return *this; }

 private:
  friend class OpDefReader;

  std::string name_;
  Option option_ = REQUIRED;
  std::vector<ge::DataType> types_;
  bool is_by_column_ = false;
  // These name inputs, or are empty.
  std::string type_source_;
  std::string shape_source_;
  bool is_sized_by_kernel_ = false;
};

class OpAttrDef {
 public:
  explicit OpAttrDef(const char* name) : name_(name) {}
  const std::string& name() const { return name_; }

  OpAttrDef& AttrType(Option option);
  // Each gives the kind, and the default of an OPTIONAL attribute.
  OpAttrDef& Bool(bool value = false);
  OpAttrDef& Float(float value = 0);
  OpAttrDef& Int(int64_t value = 0);
  OpAttrDef& String(const char* value = "");
  OpAttrDef& ListBool(const std::vector<bool>& value = {});
  OpAttrDef& ListFloat(const std::vector<float>& value = {});
  OpAttrDef& ListInt(const std::vector<int64_t>& value = {});
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& value = {});

  OpAttrDef& Comment(const char*) { return *this; }
  OpAttrDef& Version(uint32_t) { return *this; }

 private:
  friend class OpDefReader;
  OpAttrDef& Set(opforge::AttrValue value);

  std::string name_;
  bool is_required_ = true;
  opforge::AttrValue value_;
};

// Each method gives the port of that name, and adds it if there is none yet.
class OpPortDefs {
 public:
  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);

 private:
  friend class OpDefReader;

  std::list<OpParamDef> inputs_;
  std::list<OpParamDef> outputs_;
};

// The op on one chip, where its ports may have other types.
class OpAICoreConfig : public OpPortDefs {
 public:
  OpAICoreConfig(const char* /*chip*/ = nullptr) {}

  OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
  OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
  OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
  OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
  OpAICoreConfig& ExtendCfgInfo(const char*, const char*) { return *this; }
  OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
  OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }
};

class OpAICoreDef {
 public:
  using Check = optiling::OP_CHECK_FUNC;

  OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {});
  OpAICoreDef& SetCheckSupport(Check function);
  Check GetCheckSupport() const { return check_support_; }

  OpAICoreDef& LaunchWithZeroEleOutputTensors(bool) { return *this; }
  OpAICoreDef& SetOpSelectFormat(Check) { return *this; }
  OpAICoreDef& SetOpSpecInfo(Check) { return *this; }
  OpAICoreDef& SetOpSupportInfo(Check) { return *this; }
  template <typename Function>
  OpAICoreDef& SetParamGeneralize(Function) {
    return *this;
  }
  template <typename Function>
  OpAICoreDef& SetTiling(Function) {
    return *this;
  }

 private:
  friend class OpDefReader;

  std::map<std::string, OpAICoreConfig> configs_;
  Check check_support_ = nullptr;
};

class OpAICPUDef {
 public:
  OpAICPUDef& ComputeCost(const char*) { return *this; }
  OpAICPUDef& Engine(const char*) { return *this; }
  OpAICPUDef& ExtendCfgInfo(const char*, const char*) { return *this; }
  OpAICPUDef& FlagAsync(bool) { return *this; }
  OpAICPUDef& FlagPartial(bool) { return *this; }
  OpAICPUDef& FunctionName(const char*) { return *this; }
  OpAICPUDef& KernelSo(const char*) { return *this; }
  OpAICPUDef& OpKernelLib(const char*) { return *this; }
  OpAICPUDef& UserDefined(bool) { return *this; }
};
using OpHostCPUDef = OpAICPUDef;

class OpMC2Def {
 public:
  OpMC2Def& HcclGroup(const char*) { return *this; }
  OpMC2Def& HcclGroup(const std::vector<const char*>&) { return *this; }
  void HcclServerType(enum HcclServerType, const char* = nullptr) {}
};

class OpDef : public OpPortDefs {
 public:
  template <typename Context>
  using Function = gert::OpImplRegister::Function<Context>;

  explicit OpDef(const char* type) : type_(type) {}

  OpAttrDef& Attr(const char* name);
  // A BRIEF comment becomes the op's description.
  OpDef& Comment(CommentSection section, const char* text);
  OpDef& SetInferShape(Function<gert::InferShapeContext> function);
  OpDef& SetInferDataType(Function<gert::InferDataTypeContext> function);
  OpAICoreDef& AICore() { return core_; }
  // These say that the op is declared for a CPU kernel.
  OpAICPUDef& AICPU() { return cpu_.emplace(); }
  OpHostCPUDef& HostCPU() { return AICPU(); }

  OpDef& EnableFallBack() { return *this; }
  OpDef& FormatMatchMode(FormatCheckOption) { return *this; }
  OpMC2Def& MC2() { return communication_; }
  OpDef& SetInferShapeRange(Function<gert::InferShapeRangeContext>) {
    return *this;
  }

 private:
  friend class OpDefReader;

  std::string type_;
  std::string doc_;
  std::list<OpAttrDef> attrs_;
  Function<gert::InferShapeContext> shapes_ = nullptr;
  Function<gert::InferDataTypeContext> types_ = nullptr;
  OpAICoreDef core_;
  std::optional<OpAICPUDef> cpu_;
  OpMC2Def communication_;
};

// What OP_ADD expands to.
struct OpDefRegistrar {
  OpDefRegistrar(const opforge::OpDomain& domain, const OpDef& def,
                 opforge::SourceLocation where);
};

}  // namespace ops
// NOLINTEND(google-explicit-constructor)
// NOLINTEND(readability-identifier-naming)

#pragma GCC visibility pop

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"

// Declares the op that the class `type`, an OpDef, describes. Further arguments
// are for the accelerator.
#define OP_ADD(type, ...)                                                      \
  static const ::ops::OpDefRegistrar OPFORGE_CONCAT(kOpforgeDef, __COUNTER__)( \
      kOpforgeDomain, type(#type), {__FILE__, __LINE__})

#endif  // OPFORGE_GE_INCLUDE_REGISTER_OP_DEF_REGISTRY_H_
