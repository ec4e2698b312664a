#include "graph/evaluation/named_ports.h"

#include "absl/strings/str_cat.h"
#include "graph/base/mistake.h"

namespace opforge {

const Node::AttrInput& RequireAttrInput(const Node& node, PortName name) {
  if (const Node::AttrInput* attr = node.attr_input(name)) return *attr;
  ReportMistake(
      absl::StrCat("it reads input '", name.text(),
                   "', which this node leaves out; ask has_input() first"));
  static const auto* const none = new Node::AttrInput{};
  return *none;
}

void ReportMissingOutput(PortName name) {
  ReportMistake(
      absl::StrCat("it uses output '", name.text(),
                   "', which this node leaves out; ask has_output() first"));
}

}  // namespace opforge
