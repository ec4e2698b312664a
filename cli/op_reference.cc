#include "cli/op_reference.h"

#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/op_entry.h"
#include "cli/output.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

std::string MarkdownText(absl::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    if (absl::ascii_ispunct(c) && c != '.' && c != ':') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// What GitHub makes of the op's heading.
std::string AnchorOf(const Op& op) {
  std::string anchor = absl::AsciiStrToLower(op.QualifiedName());
  std::erase_if(anchor, [](char c) {
    return !absl::ascii_isalnum(c) && c != '_' && c != '-';
  });
  return anchor;
}

void PrintOpIndex(const std::vector<const Op*>& ops) {
  std::map<std::string, std::vector<std::string>> links;
  for (const Op* op : ops) {
    const char* bold = op->kernels.empty() ? "" : "**";
    links[op->domain].push_back(absl::StrCat(bold, "[", MarkdownText(op->name),
                                             "](#", AnchorOf(*op), ")", bold));
  }
  for (const auto& [domain, list] : links) {
    PrintLine(stdout, absl::StrCat("\n### ", MarkdownText(domain), "\n\n",
                                   absl::StrJoin(list, ",\n")));
  }
}

}  // namespace

void PrintOpReference(const std::vector<const Op*>& ops) {
  PrintLine(stdout,
            "# Operator reference\n\n"
            "`opforge ops --markdown` writes this page from the registry, and "
            "`opforge ops NAME`\nprints one entry. Ops in bold have a kernel; "
            "the others are checked and inferred.\n\n## Index");
  PrintOpIndex(ops);
  PrintLine(stdout, "\n## Operators");
  for (const Op* op : ops) {
    const Json entry = OpToJson(*op);
    const std::string text = entry.dump(-1, ' ', /*ensure_ascii=*/true,
                                        Json::error_handler_t::replace);
    std::string fence = "```";
    while (absl::StrContains(text, fence)) fence += '`';
    PrintLine(stdout, absl::StrCat("\n### ", MarkdownText(op->QualifiedName()),
                                   "\n\n", fence, "text"));
    PrintOpEntry(entry);
    PrintLine(stdout, fence);
  }
}

}  // namespace opforge::cli
