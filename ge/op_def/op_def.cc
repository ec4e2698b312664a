// The methods that fill in an OpDef. They only record what they are given.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "register/op_def_registry.h"

namespace ops {

using opforge::AttrValue;

OpParamDef& OpParamDef::ParamType(Option option) {
  option_ = option;
  return *this;
}

OpParamDef& OpParamDef::DataType(std::vector<ge::DataType> types) {
  DataTypeList(std::move(types)).is_by_column_ = true;
  return *this;
}

OpParamDef& OpParamDef::DataTypeList(std::vector<ge::DataType> types) {
  types_ = std::move(types);
  is_by_column_ = false;
  return *this;
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
  const bool is_all = what == FollowType::ALL;
  if (is_all || what == FollowType::DTYPE) type_source_ = input;
  if (is_all || what == FollowType::SHAPE) shape_source_ = input;
  return *this;
}

OpParamDef& OpParamDef::OutputShapeDependOnCompute() {
  is_sized_by_kernel_ = true;
  return *this;
}

OpAttrDef& OpAttrDef::AttrType(Option option) {
  is_required_ = option != OPTIONAL;
  return *this;
}

OpAttrDef& OpAttrDef::Set(AttrValue value) {
  value_ = std::move(value);
  return *this;
}

OpAttrDef& OpAttrDef::Bool(bool value) { return Set(AttrValue::OfBool(value)); }
OpAttrDef& OpAttrDef::Float(float value) {
  return Set(AttrValue::OfFloat(value));
}
OpAttrDef& OpAttrDef::Int(int64_t value) {
  return Set(AttrValue::OfInt(value));
}
OpAttrDef& OpAttrDef::String(const char* value) {
  return Set(AttrValue::OfString(absl::NullSafeStringView(value)));
}
OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& value) {
  return Set(AttrValue::OfListBool(value));
}
OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& value) {
  return Set(AttrValue::OfListFloat(value));
}
OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& value) {
  return Set(AttrValue::OfListInt(value));
}
OpAttrDef& OpAttrDef::ListListInt(
    const std::vector<std::vector<int64_t>>& value) {
  return Set(AttrValue::OfListListInt(value));
}

namespace {

template <typename Def>
Def& FindOrAdd(std::list<Def>& defs, const char* name) {
  const auto found = std::find_if(defs.begin(), defs.end(),
                                  [&](Def& def) { return def.name() == name; });
  return found != defs.end() ? *found : defs.emplace_back(name);
}

}  // namespace

OpParamDef& OpPortDefs::Input(const char* name) {
  return FindOrAdd(inputs_, name);
}

OpParamDef& OpPortDefs::Output(const char* name) {
  return FindOrAdd(outputs_, name);
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* chip,
                                    const OpAICoreConfig& config) {
  configs_.insert_or_assign(chip, config);
  return *this;
}

OpAICoreDef& OpAICoreDef::SetCheckSupport(Check function) {
  check_support_ = function;
  return *this;
}

OpAttrDef& OpDef::Attr(const char* name) { return FindOrAdd(attrs_, name); }

OpDef& OpDef::Comment(CommentSection section, const char* text) {
  if (section == CommentSection::BRIEF) {
    absl::StrAppend(&doc_, doc_.empty() ? "" : "\n", text);
  }
  return *this;
}

OpDef& OpDef::SetInferShape(Function<gert::InferShapeContext> function) {
  shapes_ = function;
  return *this;
}

OpDef& OpDef::SetInferDataType(Function<gert::InferDataTypeContext> function) {
  types_ = function;
  return *this;
}

}  // namespace ops
