#ifndef OPFORGE_CLI_COMMAND_H_
#define OPFORGE_CLI_COMMAND_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace opforge::cli {

enum class ExitStatus : uint8_t {
  kFine = 0,
  // The model or the data is at fault.
  kFault = 1,
  // The usage is wrong, or a file is missing, cut off or of another kind.
  kBadUsage = 2,
};

// The error for an argument that is wrong in itself.
absl::Status UsageError(absl::string_view message);

ExitStatus ExitStatusOf(const absl::Status& status);

// Prints `status` as an error on stderr, and gives its exit status.
ExitStatus Fail(const absl::Status& status);

// Keeps `value` until the process ends, which frees a large graph far sooner
// than its destructors do.
template <typename T>
T& KeepUntilExit(T value) {
  static auto* const kept = new std::deque<T>;
  return kept->emplace_back(std::move(value));
}

// Where a command declares its arguments. It keeps CLI11, which is slow to
// compile, in one file.
class Arguments {
 public:
  virtual ~Arguments() = default;

  virtual void Positional(const char* name, std::string& value, bool required,
                          const char* help) = 0;
  virtual void Flag(const char* names, bool& value, const char* help) = 0;
  // `form` shows the value in the help, as in "FILE".
  virtual void Option(const char* names, const char* form, std::string& value,
                      const char* help) = 0;
  virtual void Repeated(const char* names, const char* form,
                        std::vector<std::string>& values, const char* help) = 0;
  virtual void Number(const char* names, int least, int most, int& value,
                      const char* help) = 0;
};

// A subcommand. Each is one file, which ends in OPFORGE_COMMAND.
class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Arguments& arguments) = 0;
  // It is called after the plugins have been loaded.
  virtual ExitStatus Run() = 0;
};

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> command;
};

std::vector<CommandEntry>& Commands();

}  // namespace opforge::cli

#define OPFORGE_COMMAND(name, Class, summary)                               \
  [[maybe_unused]] static const auto& k##Class##Entry =                     \
      ::opforge::cli::Commands().emplace_back(::opforge::cli::CommandEntry{ \
          name, summary, std::make_unique<Class>()})

#endif  // OPFORGE_CLI_COMMAND_H_
