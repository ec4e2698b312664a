#ifndef OPFORGE_CLI_OUTPUT_H_
#define OPFORGE_CLI_OUTPUT_H_

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "graph/ir/printer.h"
#include "nlohmann/json_fwd.hpp"

namespace opforge::cli {

using Json = nlohmann::ordered_json;

// "1 error", "2 errors".
std::string Counted(size_t count, const char* noun);

enum class Style : uint8_t { kError, kWarning, kHeading };

// Gives `text` in color, if `stream` is a terminal that wants color.
std::string Styled(std::FILE* stream, Style style, absl::string_view text);

// For a command that writes a file to `path` and also prints a report. If that
// file is standard output, all that is printed from now on goes to stderr.
void KeepReportOutOf(const std::string& path);

void PrintLine(std::FILE* stream, absl::string_view line);

// These print on stdout. A table's cells are made printable and aligned.
void PrintTable(const std::vector<std::vector<std::string>>& rows,
                absl::string_view indent = "");
void PrintJson(const Json& json);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_OUTPUT_H_
