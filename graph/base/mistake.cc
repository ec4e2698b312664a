#include "graph/base/mistake.h"

#include <utility>

#include "absl/cleanup/cleanup.h"

namespace opforge {
namespace {

thread_local bool is_catching_mistakes = false;

}  // namespace

absl::Status CatchMistakes(
    absl::FunctionRef<absl::Status()> work,
    absl::FunctionRef<absl::Status(const Mistake&)> to_error) {
  bool& is_catching = is_catching_mistakes;
  const bool was_catching = std::exchange(is_catching, true);
  const absl::Cleanup restore = [&] { is_catching = was_catching; };
  try {
    return work();
  } catch (const Mistake& mistake) {
    return to_error(mistake);
  }
}

absl::Status CatchMistakes(absl::FunctionRef<absl::Status()> work) {
  return CatchMistakes(work, [](const Mistake& mistake) {
    return absl::InternalError(mistake.message);
  });
}

bool IsCatchingMistakes() noexcept { return is_catching_mistakes; }

// It is no std::exception, so that an author's own handlers let it pass.
void ReportMistake(std::string message, const void* subject) {
  if (is_catching_mistakes) throw Mistake{std::move(message), subject};
}

}  // namespace opforge
