#include "cli/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

// A longer cell pushes the rest of its own row aside, and not every row.
constexpr size_t kMaxColumnWidth = 56;

bool stdout_is_taken = false;

bool WantsColor(std::FILE* stream) {
  const char* off = std::getenv("NO_COLOR");
  return (off == nullptr || *off == '\0') && isatty(fileno(stream)) != 0;
}

}  // namespace

std::string Counted(size_t count, const char* noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Styled(std::FILE* stream, Style style, absl::string_view text) {
  constexpr std::array kCodes = {"1;31", "1;35", "1"};
  if (!WantsColor(stream)) return std::string(text);
  return absl::StrCat("\033[", kCodes[static_cast<int>(style)], "m", text,
                      "\033[0m");
}

void KeepReportOutOf(const std::string& path) {
  struct stat file = {};
  struct stat out = {};
  // Mixing does no harm on a terminal or in /dev/null.
  stdout_is_taken = stat(path.c_str(), &file) == 0 &&
                    fstat(STDOUT_FILENO, &out) == 0 && !S_ISCHR(out.st_mode) &&
                    file.st_dev == out.st_dev && file.st_ino == out.st_ino;
}

void PrintLine(std::FILE* stream, absl::string_view line) {
  if (stream == stdout && stdout_is_taken) stream = stderr;
  std::fputs(absl::StrCat(line, "\n").c_str(), stream);
}

void PrintTable(const std::vector<std::vector<std::string>>& rows,
                absl::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      if (row[i].size() > kMaxColumnWidth) continue;
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppendFormat(&line, "%-*s  ", widths[i], Printable(row[i]));
    }
    PrintLine(stdout, absl::StripTrailingAsciiWhitespace(line));
  }
}

void PrintJson(const Json& json) {
  PrintLine(stdout, json.dump(2, ' ', /*ensure_ascii=*/true,
                              Json::error_handler_t::replace));
}

}  // namespace opforge::cli
