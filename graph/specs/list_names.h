#ifndef OPFORGE_GRAPH_SPECS_LIST_NAMES_H_
#define OPFORGE_GRAPH_SPECS_LIST_NAMES_H_

#include <string>
#include <vector>

#include "absl/strings/str_join.h"

namespace opforge {

// Lists some ports or attributes for a message, as in "data, indices".
template <typename Named>
std::string ListNames(const std::vector<Named>& items) {
  if (items.empty()) return "none";
  return absl::StrJoin(items, ", ", [](std::string* out, const Named& item) {
    out->append(item.name);
  });
}

}  // namespace opforge

#endif  // OPFORGE_GRAPH_SPECS_LIST_NAMES_H_
