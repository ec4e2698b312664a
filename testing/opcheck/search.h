#ifndef OPFORGE_TESTING_OPCHECK_SEARCH_H_
#define OPFORGE_TESTING_OPCHECK_SEARCH_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/specs/op.h"
#include "runtime/opcheck.h"
#include "testing/opcheck/generator.h"
#include "testing/opcheck/op_case.h"
#include "testing/opcheck/random.h"
#include "testing/opcheck/trial.h"

namespace opforge::opcheck {

// Looks for valid cases of one op, and checks those that it meets on the way.
// It changes cases that were valid, and cases that the rule refused for a new
// reason, since those have got past one more of its checks.
class Search {
 public:
  // Counts cases in `result`, and sets its outcome unless the op passes.
  Search(const OpCheckOptions& options, OpCheckResult& result)
      : options_(options), result_(result), random_(options.seed) {}

  // Checks one version of the op. Its newest comes first.
  void Run(const Op& op, int cases);
  // Lists the kernels that computed a case, and objects if one never did.
  void ReportKernels(const Op& op);

 private:
  struct Verdict {
    std::optional<Fault> fault;
    absl::Status refusal;
    std::vector<const Kernel*> kernels;
    std::vector<const Kernel*> item_kernels;
  };
  struct Effort {
    // Whether a case that the rule refuses goes through inference too.
    bool infers_refused = true;
    int views = 0;
    uint64_t seed = 0;
  };
  struct NearMiss {
    OpCase given;
    std::string reason;
    // The reason without its numbers. It tells one of the rule's checks from
    // another.
    std::string words;
    int64_t count = 0;
  };

  Verdict Judge(const OpCase& given, const Effort& effort) const;
  void RunExamples(const Op& op);
  void RunViolation(Generator& generator);
  OpCase NextCase(Generator& generator);
  void Try(const OpCase& given, bool infers_refused);
  void KeepNearMiss(const OpCase& given, const absl::Status& refusal);
  bool HasRunEveryKernel(const Op& op) const;
  void Fail(const Fault& fault, const OpCase& given);
  void GiveUp(const std::string& reason);
  bool failed() const {
    return result_.outcome == OpCheckResult::Outcome::kFailed;
  }

  const OpCheckOptions& options_;
  OpCheckResult& result_;
  Random random_;
  std::set<const Kernel*> kernels_run_;
  std::set<const Kernel*> item_kernels_;
  bool started_ = false;

  // These belong to the version that is being checked.
  std::vector<OpCase> valid_;
  std::vector<NearMiss> near_misses_;
  int64_t num_valid_ = 0;
};

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_SEARCH_H_
