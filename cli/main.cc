#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/plugin.h"

namespace opforge::cli {
namespace {

class SubcommandArguments : public Arguments {
 public:
  explicit SubcommandArguments(CLI::App& app) : app_(app) {}

  void Positional(const char* name, std::string& value, bool required,
                  const char* help) override {
    app_.add_option(name, value, help)->type_name("")->required(required);
  }
  void Flag(const char* names, bool& value, const char* help) override {
    app_.add_flag(names, value, help);
  }
  void Option(const char* names, const char* form, std::string& value,
              const char* help) override {
    app_.add_option(names, value, help)->type_name(form);
  }
  void Repeated(const char* names, const char* form,
                std::vector<std::string>& values, const char* help) override {
    app_.add_option(names, values, help)->type_name(form);
  }
  void Number(const char* names, int least, int most, int& value,
              const char* help) override {
    app_.add_option(names, value, help)
        ->type_name("N")
        ->check(CLI::Range(least, most).description(""));
  }

 private:
  CLI::App& app_;
};

ExitStatus Dispatch(int argc, char** argv) {
  CLI::App app("Checks, annotates and runs ONNX models.", "opforge");
  app.set_version_flag("--version", "opforge " OPFORGE_VERSION);
  app.require_subcommand(0, 1);
  std::sort(Commands().begin(), Commands().end(),
            [](auto& a, auto& b) { return std::strcmp(a.name, b.name) < 0; });
  std::vector<std::string> plugins;
  for (const CommandEntry& entry : Commands()) {
    SubcommandArguments arguments(
        *app.add_subcommand(entry.name, entry.summary));
    entry.command->Declare(arguments);
    arguments.Repeated("--plugin", "LIB.so", plugins,
                       "Load more ops, rules and kernels");
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::kFine;
  } catch (const CLI::ParseError& error) {
    return Fail(UsageError(absl::StrCat(error.what(), "; see --help")));
  }
  for (const std::string& plugin : plugins) {
    const absl::Status status = LoadPlugin(plugin);
    if (!status.ok()) return Fail(status);
  }
  for (const CommandEntry& entry : Commands()) {
    if (app.got_subcommand(entry.name)) return entry.command->Run();
  }
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::kBadUsage;
}

// Fail() would allocate, though memory may be what is lacking.
ExitStatus ReportException() {
  const auto report = [](const char* text) {
    std::fprintf(stderr, "opforge: error: %s\n", text);
    return ExitStatus::kFault;
  };
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return report("out of memory");
  } catch (const std::exception& error) {
    return report(Printable(error.what()).c_str());
  }
}

ExitStatus Main(int argc, char** argv) {
  // A JSON value allocates in its destructor, where nothing can catch.
  std::set_terminate([] {
    if (std::current_exception() == nullptr) std::abort();
    std::_Exit(static_cast<int>(ReportException()));
  });
  try {
    const ExitStatus status = Dispatch(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return Fail(absl::NotFoundError("cannot write to standard output"));
  } catch (const std::exception&) {
    return ReportException();
  }
}

}  // namespace
}  // namespace opforge::cli

int main(int argc, char** argv) {
  return static_cast<int>(opforge::cli::Main(argc, argv));
}
