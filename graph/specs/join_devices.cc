#include "graph/specs/join_devices.h"

#include <algorithm>
#include <vector>

namespace opforge {
namespace {

using PortList = std::vector<PortSpec> OpSpec::*;

template <typename Clause>
const Clause* FindClause(const std::vector<Clause>& clauses,
                         const std::string& name) {
  const auto found =
      std::find_if(clauses.begin(), clauses.end(),
                   [&](const Clause& clause) { return clause.name == name; });
  return found == clauses.end() ? nullptr : &*found;
}

// Real libraries often name one port in two ways. So a name that the device
// lacks is matched by position, unless the device's port there is another one.
const PortSpec* Counterpart(const std::vector<PortSpec>& ports, size_t index,
                            const std::vector<PortSpec>& theirs) {
  if (const PortSpec* same = FindClause(theirs, ports[index].name)) return same;
  const bool is_renamed =
      index < theirs.size() && FindClause(ports, theirs[index].name) == nullptr;
  return is_renamed ? &theirs[index] : nullptr;
}

size_t CountColumns(const OpSpec& spec) {
  size_t count = 1;
  for (const PortList side : {&OpSpec::inputs, &OpSpec::outputs}) {
    for (const PortSpec& port : spec.*side) {
      count = std::max(count, ParsePortTypes(port.types).columns.size());
    }
  }
  return count;
}

// The types of one port of `spec`, with the columns of each device in turn.
std::string JoinTypes(const OpSpec& spec, PortList side, size_t index,
                      absl::Span<const OpSpec* const> devices) {
  PortTypes own = ParsePortTypes((spec.*side)[index].types);
  if (const auto* variable = FindClause(spec.type_variables, own.variable)) {
    own.types = variable->types.At(VersionRange::kOpen - 1);
  }
  std::vector<TypeSet> columns;
  for (const OpSpec* device : devices) {
    const PortSpec* port = Counterpart(spec.*side, index, device->*side);
    const PortTypes theirs = ParsePortTypes(port != nullptr ? port->types : "");
    const size_t end = columns.size() + CountColumns(*device);
    columns.insert(columns.end(), theirs.columns.begin(), theirs.columns.end());
    columns.resize(end,
                   theirs.types == TypeSet::Any() ? own.types : theirs.types);
  }
  return SpellColumns(columns, own.variable);
}

size_t CountClauses(const OpSpec* spec) {
  return spec->inputs.size() + spec->outputs.size() + spec->attrs.size();
}

}  // namespace

OpSpec JoinDevices(const OpSpec* own, absl::Span<const OpSpec* const> devices) {
  if (own == nullptr) {
    own = *std::max_element(devices.begin(), devices.end(),
                            [](const OpSpec* a, const OpSpec* b) {
                              return CountClauses(a) < CountClauses(b);
                            });
  }
  OpSpec joined = *own;
  for (const PortList side : {&OpSpec::inputs, &OpSpec::outputs}) {
    for (size_t i = 0; i < (joined.*side).size(); ++i) {
      (joined.*side)[i].types = JoinTypes(*own, side, i, devices);
    }
  }
  for (const OpSpec* device : devices) {
    if (joined.doc.empty()) joined.doc = device->doc;
    for (const AttrSpec& attr : device->attrs) {
      if (FindClause(joined.attrs, attr.name) != nullptr) continue;
      // A node that was written for `own` does not know of it.
      joined.attrs.emplace_back(attr).required = {0, 0};
    }
  }
  return joined;
}

}  // namespace opforge
