#include "testing/opcheck/search.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graph/evaluation/mistakes.h"
#include "testing/opcheck/example.h"
#include "testing/opcheck/shrink.h"

namespace opforge::opcheck {
namespace {

constexpr int kViewsPerCase = 3;
// More, so that a smaller case is seldom lost for want of the right view.
constexpr int kViewsWhileShrinking = 24;
constexpr size_t kMaxKeptCases = 64;
constexpr int64_t kAttemptsPerCase = 20;
// Spent only while the op, or one of its kernels, has had no valid case.
constexpr int64_t kSearchAttempts = 20000;
// Examples are written with few digits.
constexpr double kExampleTolerance = 1e-3;

// Rules and kernels are the user's code, and may throw.
std::optional<Fault> Guarded(absl::FunctionRef<std::optional<Fault>()> check) {
  try {
    return check();
  } catch (const std::exception& error) {
    return Fault{Fault::Kind::kThrows,
                 absl::StrCat("a rule or a kernel throws: ", error.what())};
  }
}

std::optional<std::string> CompareWithExample(const Trial& trial, int index,
                                              Operand expected) {
  if (trial.outputs.empty()) {
    const Shape& shape = trial.output_types[index].shape;
    const auto fits = [](Dim dim, int64_t size) {
      return !dim.is_constant() || dim == size;
    };
    if (!shape.has_rank() ||
        std::equal(shape.dims().begin(), shape.dims().end(),
                   expected.dims.begin(), expected.dims.end(), fits)) {
      return std::nullopt;
    }
    return absl::StrCat("is ", shape.ToString(), " against ",
                        SizesToString(expected.dims));
  }
  expected.dtype = trial.outputs[index].dtype();
  return FindDifference(trial.outputs[index], expected.ToTensor(),
                        kExampleTolerance);
}

std::optional<Fault> CheckExample(const Example& example, double tolerance) {
  Trial trial(example.given);
  if (trial.refusal.ok()) {
    if (auto fault = RunKernels(trial, tolerance)) return fault;
    trial.refusal = trial.kernel_refusal;
  }
  if (!trial.refusal.ok()) {
    return Fault{Fault::Kind::kExample, absl::StrCat("an example is refused: ",
                                                     trial.refusal.message())};
  }
  for (size_t port = 0; port < example.expected.size(); ++port) {
    int index = trial.node->OutputRange(static_cast<int>(port)).begin;
    for (const Operand& expected : example.expected[port]) {
      if (const auto found = CompareWithExample(trial, index++, expected)) {
        return Fault{
            Fault::Kind::kExample,
            absl::StrCat("the op and its example disagree: output '",
                         example.given.op->outputs[port].name, "' ", *found)};
      }
    }
  }
  return std::nullopt;
}

// The same case for another version, without what that lacks.
OpCase AtVersion(const OpCase& given, const Op& op) {
  OpCase moved(op);
  for (size_t port = 0; port < given.inputs.size(); ++port) {
    const int own = op.FindInput(given.op->inputs[port].name);
    if (own >= 0) moved.inputs[own] = given.inputs[port];
  }
  for (const Attribute& attr : given.attrs) {
    if (op.FindAttr(attr.name) != nullptr) moved.attrs.push_back(attr);
  }
  return moved;
}

std::string WordsOf(absl::string_view message) {
  std::string words(message);
  std::erase_if(words, [](char c) { return !absl::ascii_isalpha(c); });
  return words;
}

}  // namespace

Search::Verdict Search::Judge(const OpCase& given, const Effort& effort) const {
  if (options_.trace) options_.trace(given.ToString());
  Verdict verdict;
  verdict.fault = Guarded([&]() -> std::optional<Fault> {
    Trial trial(given);
    verdict.refusal = trial.refusal;
    if (TellsOfMistake(trial.refusal.message())) {
      return Fault{Fault::Kind::kMistake, std::string(trial.refusal.message())};
    }
    if (trial.refusal.ok()) {
      if (auto fault = RunKernels(trial, options_.tolerance)) return fault;
      verdict.refusal = trial.kernel_refusal;
      verdict.kernels = trial.kernels;
      verdict.item_kernels = trial.item_kernels;
    }
    if (!verdict.refusal.ok() && !effort.infers_refused) return std::nullopt;
    Random random(effort.seed);
    if (verdict.refusal.ok()) {
      if (auto fault = CheckTraits(trial, options_.tolerance, random))
        return fault;
    }
    // Inference would refuse every case, and so hide the op's own mistakes.
    if (!trial.graph.registry().CheckForStrays().ok()) return std::nullopt;
    return CheckInference(trial, effort.views, random);
  });
  return verdict;
}

void Search::Fail(const Fault& fault, const OpCase& given) {
  result_.outcome = OpCheckResult::Outcome::kFailed;
  result_.message = fault.message;
  result_.failing_case = given.ToString();
}

void Search::GiveUp(const std::string& reason) {
  if (!result_.passed()) return;
  result_.outcome = OpCheckResult::Outcome::kUnchecked;
  result_.message = reason;
}

void Search::KeepNearMiss(const OpCase& given, const absl::Status& refusal) {
  const std::string words = WordsOf(refusal.message());
  for (NearMiss& known : near_misses_) {
    if (known.words != words) continue;
    ++known.count;
    known.given = given;
    return;
  }
  if (near_misses_.size() < 4 * kMaxKeptCases) {
    near_misses_.push_back({given, std::string(refusal.message()), words, 1});
  }
}

void Search::Try(const OpCase& given, bool infers_refused) {
  Effort effort = {infers_refused, kViewsPerCase, random_.Next()};
  const Verdict verdict = Judge(given, effort);
  if (verdict.fault) {
    Fault fault = *verdict.fault;
    effort = {true, kViewsWhileShrinking, effort.seed};
    const OpCase smallest = Shrink(given, [&](const OpCase& smaller) {
      const std::optional<Fault> found = Judge(smaller, effort).fault;
      if (!found || found->kind != fault.kind) return false;
      fault = *found;
      return true;
    });
    return Fail(fault, smallest);
  }
  if (!verdict.refusal.ok()) {
    ++result_.invalid_cases;
    return KeepNearMiss(given, verdict.refusal);
  }
  ++result_.valid_cases;
  ++num_valid_;
  kernels_run_.insert(verdict.kernels.begin(), verdict.kernels.end());
  item_kernels_.insert(verdict.item_kernels.begin(),
                       verdict.item_kernels.end());
  // Empty inputs are nearly always valid, and would crowd out the others.
  const bool is_empty = std::any_of(
      given.inputs.begin(), given.inputs.end(),
      [](const auto& port) { return !port.empty() && port[0].values.empty(); });
  if (is_empty && !valid_.empty()) return;
  if (valid_.size() < kMaxKeptCases) {
    valid_.push_back(given);
  } else {
    // The first few stay, since the examples are among them.
    valid_[random_.Between(4, kMaxKeptCases - 1)] = given;
  }
}

// Examples describe the newest version, so a chosen one only starts from them.
void Search::RunExamples(const Op& op) {
  for (const std::string& text : op.spec->examples) {
    const absl::StatusOr<Example> example = ParseExample(op, text);
    if (!example.ok()) {
      if (options_.version || absl::IsUnimplemented(example.status())) continue;
      result_.outcome = OpCheckResult::Outcome::kFailed;
      result_.message = absl::StrCat("cannot read the example \"", text,
                                     "\": ", example.status().message());
      return;
    }
    Try(example->given, /*infers_refused=*/true);
    if (failed()) return;
    if (options_.version) continue;
    if (const auto fault = Guarded(
            [&] { return CheckExample(*example, options_.tolerance); })) {
      return Fail(*fault, example->given);
    }
  }
}

void Search::RunViolation(Generator& generator) {
  OpCase given = random_.Pick(valid_);
  if (!generator.Violate(given)) return;
  const Verdict verdict = Judge(given, {});
  ++result_.invalid_cases;
  if (verdict.fault) return Fail(*verdict.fault, given);
  if (!verdict.refusal.ok()) return;
  Fail({Fault::Kind::kAcceptsInvalid,
        "a case that breaks the declaration is accepted"},
       given);
}

OpCase Search::NextCase(Generator& generator) {
  const bool from_valid = !valid_.empty() && random_.Below(5) < 3;
  if (!from_valid && (near_misses_.empty() || random_.OneIn(2))) {
    return generator.Fresh();
  }
  const auto rarer_miss = [&]() -> const OpCase& {
    const NearMiss& a = random_.Pick(near_misses_);
    const NearMiss& b = random_.Pick(near_misses_);
    return (a.count <= b.count ? a : b).given;
  };
  const OpCase& parent = from_valid ? random_.Pick(valid_) : rarer_miss();
  OpCase next = parent;
  // Some changes do nothing to some cases.
  for (int i = 0; i < 8 && (next == parent || random_.OneIn(3)); ++i) {
    generator.Mutate(next);
  }
  return next;
}

bool Search::HasRunEveryKernel(const Op& op) const {
  return std::all_of(
      op.kernels.begin(), op.kernels.end(), [&](const Kernel* k) {
        return kernels_run_.contains(k) || item_kernels_.contains(k);
      });
}

void Search::Run(const Op& op, int cases) {
  Generator generator(op, random_);
  if (!generator.can_generate()) {
    return GiveUp("an input takes only types that have no elements");
  }
  const bool is_newest = !std::exchange(started_, true);
  const std::vector<OpCase> later = std::exchange(valid_, {});
  near_misses_.clear();
  num_valid_ = 0;
  if (is_newest) RunExamples(op);
  for (size_t i = 0; i < std::min<size_t>(later.size(), 4) && !failed(); ++i) {
    Try(AtVersion(later[i], op), /*infers_refused=*/true);
  }
  for (int64_t attempt = 0; !failed(); ++attempt) {
    const bool searching =
        num_valid_ == 0 || (is_newest && !HasRunEveryKernel(op));
    const bool filling =
        num_valid_ < cases && attempt < cases * kAttemptsPerCase;
    if (!filling && (!searching || attempt >= kSearchAttempts)) break;
    Try(NextCase(generator), attempt < int64_t{2} * cases);
    if (!failed() && !valid_.empty() && attempt < cases && attempt % 8 == 0) {
      RunViolation(generator);
    }
  }
  if (num_valid_ > 0 || failed()) return;
  const auto commonest = std::max_element(
      near_misses_.begin(), near_misses_.end(),
      [](const auto& a, const auto& b) { return a.count < b.count; });
  GiveUp(absl::StrCat("no valid inputs were found",
                      is_newest ? "" : absl::StrCat(" at version ", op.version),
                      "; add an EXAMPLE clause. Most were refused with \"",
                      commonest->reason, "\""));
}

void Search::ReportKernels(const Op& op) {
  std::set<std::string> run_at_any_version;
  for (const Kernel* kernel : kernels_run_)
    run_at_any_version.insert(kernel->name);
  for (const Kernel* kernel : op.kernels) {
    // An inherited kernel is another object at each version.
    if (kernels_run_.contains(kernel) ||
        (op.base != nullptr && run_at_any_version.contains(kernel->name))) {
      result_.kernels.push_back(kernel->name);
    } else if (!item_kernels_.contains(kernel)) {
      GiveUp(absl::StrCat("no inputs were found that kernel '", kernel->name,
                          "' takes; add an EXAMPLE clause that it does"));
    }
  }
}

}  // namespace opforge::opcheck
