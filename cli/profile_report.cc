#include "cli/profile_report.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "graph/kernel.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

double Microseconds(const NodeTime& time) {
  return std::chrono::duration<double, std::micro>(time.elapsed).count();
}

}  // namespace

void PrintProfile(const Profile& profile) {
  double total = 0;
  for (const NodeTime& time : profile) total += Microseconds(time);
  std::vector<std::vector<std::string>> rows = {
      {"node", "op", "kernel", "microseconds", " share", "not fused because"}};
  const auto add_timed = [&](const std::string& name, const std::string& op,
                             const std::string& kernel, const NodeTime& time) {
    const double spent = Microseconds(time);
    rows.push_back(
        {name, op, kernel, absl::StrFormat("%12.1f", spent),
         absl::StrFormat("%5.1f%%", total > 0 ? 100 * spent / total : 0),
         time.unfused_because});
  };
  for (auto first = profile.begin(); first != profile.end();) {
    if (first->region == 0) {
      add_timed(first->node->name(), first->node->op().QualifiedName(),
                first->kernel->name, *first);
      ++first;
      continue;
    }
    const auto end = std::find_if(
        first, profile.end(),
        [&](const NodeTime& time) { return time.region != first->region; });
    add_timed(absl::StrCat("region ", first->region), "", "fused", *(end - 1));
    for (; first != end; ++first) {
      rows.push_back({"  " + first->node->name(),
                      first->node->op().QualifiedName(), "", "", "", ""});
    }
  }
  rows.push_back({"total", "", "", absl::StrFormat("%12.1f", total), "", ""});
  PrintLine(stdout, "");
  PrintTable(rows);
}

Json ProfileToJson(const Profile& profile) {
  Json list = Json::array();
  for (const NodeTime& time : profile) {
    list.push_back(
        {{"node", time.node->name()},
         {"op", time.node->op().QualifiedName()},
         {"kernel", time.kernel->name},
         {"seconds", std::chrono::duration<double>(time.elapsed).count()},
         {"region", time.region > 0 ? Json(time.region) : Json()},
         {"unfused_because", time.unfused_because}});
  }
  return list;
}

}  // namespace opforge::cli
