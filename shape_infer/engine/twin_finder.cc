#include "shape_infer/engine/twin_finder.h"

#include <bit>

#include "absl/algorithm/container.h"

namespace opforge {
namespace {

// Gives a word that only equal attributes of one kind share. A list, a string
// or a tensor goes by its address, since an importer shares the equal ones.
std::optional<uint64_t> IdentityOf(const AttrValue& value) {
  switch (value.kind()) {
    case AttrKind::kInt:
    case AttrKind::kBool:
    case AttrKind::kType:
      return value.AsInt();
    case AttrKind::kFloat:
      return std::bit_cast<uint32_t>(value.AsFloat());
    case AttrKind::kString:
      return reinterpret_cast<uintptr_t>(&value.AsString());
    case AttrKind::kTensor:
      return reinterpret_cast<uintptr_t>(&value.AsTensor());
    case AttrKind::kListInt:
      return reinterpret_cast<uintptr_t>(&value.AsListInt());
    default:
      return std::nullopt;
  }
}

bool IsSameAttribute(const Attribute& a, const Attribute& b) {
  return a.name == b.name && a.value.kind() == b.value.kind() &&
         IdentityOf(a.value) == IdentityOf(b.value);
}

}  // namespace

std::optional<TwinFinder::Key> TwinFinder::KeyOf(const Node& node) {
  const Op& op = node.op();
  // ONNX's rules read nothing of a node but what twins share. A rule of another
  // domain may also read its name, or change it.
  if (op.shape_rules.empty() || absl::string_view(op.domain) != kOnnxDomain ||
      node.num_outputs() != 1 || node.output() == nullptr ||
      !node.subgraphs().empty()) {
    return std::nullopt;
  }
  uint64_t hash = 0;
  bool is_concrete = true;
  const auto mix = [&](uint64_t word) {
    hash = (std::rotl(hash, 23) + word) * 0x9e3779b97f4a7c15;
  };
  mix(reinterpret_cast<uintptr_t>(&op));
  for (const Attribute& attr : node.attrs()) {
    const std::optional<uint64_t> identity = IdentityOf(attr.value);
    if (!identity) return std::nullopt;
    mix(*identity);
  }
  for (const Value* input : node.inputs()) {
    if (input == nullptr) continue;
    if (&input->graph() != &node.graph() || !input->is_defined()) return {};
    const Knowledge& known = states_[*input].knowledge;
    mix(known.type.dtype);
    is_concrete &= known.elements.has_value() && !known.symbolic;
    for (const Dim dim : known.type.shape.dims()) mix(dim.word());
    if (known.elements.dtype() != DT_INT64) continue;
    for (const int64_t word : known.elements.elements<int64_t>()) mix(word);
  }
  return Key{hash, is_concrete ? -1 : table_.epoch()};
}

const Knowledge* TwinFinder::Find(const Node& node, Key key) {
  const Entry& entry = EntryFor(key);
  if (entry.node == nullptr || entry.key != key) return nullptr;
  const Node& twin = *entry.node;
  const auto is_same_input = [&](const Value* a, const Value* b) {
    if (a == b || a == nullptr || b == nullptr) return a == b;
    return SameKnowledge(states_[*a].knowledge, states_[*b].knowledge);
  };
  const ValueState& output = states_[*twin.output()];
  // Symbols that a later node gave to the output's elements are for it alone.
  const bool is_twin =
      output.symbols.empty() && &twin.op() == &node.op() &&
      absl::c_equal(twin.attrs(), node.attrs(), IsSameAttribute) &&
      absl::c_equal(twin.inputs(), node.inputs(), is_same_input);
  return is_twin ? &output.knowledge : nullptr;
}

}  // namespace opforge
