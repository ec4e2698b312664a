#include "runtime/chains/machine_code.h"

#ifndef __x86_64__

namespace opforge {

int MostChainLanes() { return 0; }
ChainFunction CompileChain(absl::Span<const ChainSection>) { return nullptr; }

}  // namespace opforge

#else

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <vector>

#include "hwy/targets.h"
#include "runtime/chains/registers.h"
#include "xbyak/xbyak.h"

namespace opforge {
namespace {

using Xbyak::Operand;

constexpr int kAvx512Lanes = 16;
constexpr int kAvx2Lanes = 8;
constexpr int kSlotBytes = 64;
// Hosts may run on small stacks.
constexpr int kMaxStackSlots = 128;
// No step takes more code than this, and neither does a section's own loop.
constexpr size_t kMaxStepBytes = 96;

// The function's two arguments and the row stay in rdi, rsi and rdx.
constexpr std::array<int, 12> kIntegerRegisters = {
    Operand::RAX, Operand::RCX, Operand::R8,  Operand::R9,
    Operand::R10, Operand::R11, Operand::RBX, Operand::RBP,
    Operand::R12, Operand::R13, Operand::R14, Operand::R15};
// The System V ABI has a function preserve those from this one on.
constexpr int kFirstPreserved = 6;

// The last vector register is kept for single steps to use.
int ScratchVector(bool has_avx512) { return has_avx512 ? 31 : 15; }

class ChainAssembler : public Xbyak::CodeGenerator {
 public:
  using Function = bool (*)(const int64_t*, int64_t);

  ChainAssembler(size_t bytes, bool has_avx512)
      : CodeGenerator(bytes, Xbyak::DontSetProtectRWE),
        has_avx512_(has_avx512) {}

  // The memory is never writable and executable at once.
  Function Assemble(absl::Span<const ChainSection> sections,
                    absl::Span<const RegisterCode> assigned, int stack_slots) {
    // A sanitizer reads the bytes before a function that it is to call.
    nop(kSlotBytes);
    const auto entry = getCurr<Function>();
    endbr64();
    for (int i = kFirstPreserved; i < std::ssize(kIntegerRegisters); ++i) {
      push(Integer(i));
    }
    sub(rsp, stack_slots * kSlotBytes);

    Xbyak::Label next_row;
    Xbyak::Label test_row;
    Xbyak::Label done;
    xor_(edx, edx);
    jmp(test_row, T_NEAR);
    align(kSlotBytes);
    L(next_row);
    for (size_t i = 0; i < sections.size(); ++i) {
      WriteSection(assigned[i], sections[i].limit);
    }
    inc(rdx);
    L(test_row);
    cmp(rdx, rsi);
    jl(next_row, T_NEAR);

    mov(eax, 1);
    L(done);
    add(rsp, stack_slots * kSlotBytes);
    for (int i = std::ssize(kIntegerRegisters); i-- > kFirstPreserved;) {
      pop(Integer(i));
    }
    vzeroupper();
    ret();
    L(failed_);
    xor_(eax, eax);
    jmp(done, T_NEAR);
    for (Detour& detour : detours_) WriteDetour(detour);
    setProtectModeRE();
    return entry;
  }

 private:
  // The rare case of a step, which is written after the loop.
  struct Detour {
    const RegisterStep* step = nullptr;
    Xbyak::Label start;
    Xbyak::Label back;
  };

  static Xbyak::Reg64 Integer(int index) {
    return Xbyak::Reg64(kIntegerRegisters[index]);
  }
  static Xbyak::Xmm Vector(int index, int lanes) {
    if (lanes == kAvx512Lanes) return Xbyak::Xmm(Operand::ZMM, index);
    return Xbyak::Xmm(lanes == kAvx2Lanes ? Operand::YMM : Operand::XMM, index);
  }
  Xbyak::Address Argument(int index) const { return ptr[rdi + 8 * index]; }
  Xbyak::Address Memory(const RegisterStep& step) const {
    return ptr[Integer(step.operands[0]) + step.instruction->number];
  }

  void WriteSection(const RegisterCode& code, int limit) {
    Xbyak::Label end;
    if (limit >= 0) {
      cmp(rdx, Argument(limit));
      jge(end, T_NEAR);
    }
    for (const RegisterStep& step : code.steps) {
      if (step.kind != RegisterStep::Kind::kCompute) {
        WriteMove(step);
      } else if (GivesInteger(step.instruction->op)) {
        WriteIntegerStep(step);
      } else {
        WriteVectorStep(step);
      }
    }
    L(end);
  }

  void WriteMove(const RegisterStep& step) {
    const Xbyak::Address slot = ptr[rsp + step.stack_slot * kSlotBytes];
    const bool saves = step.kind == RegisterStep::Kind::kSave;
    if (GivesInteger(step.instruction->op)) {
      return saves ? mov(slot, Integer(step.result))
                   : mov(Integer(step.result), slot);
    }
    const Xbyak::Xmm vector = Vector(step.result, step.instruction->lanes);
    return saves ? vmovups(slot, vector) : vmovups(vector, slot);
  }

  void WriteIntegerStep(const RegisterStep& step) {
    using enum ChainOp;
    const ChainInstruction& instruction = *step.instruction;
    const Xbyak::Reg64 result = Integer(step.result);
    switch (instruction.op) {
      case kRow:
        return lea(result, ptr[rdx + instruction.number]);
      case kArgument:
        return mov(result, Argument(instruction.argument));
      case kPointer:
        imul(result, Integer(step.operands[0]), instruction.number);
        return add(result, Argument(instruction.argument));
      case kLoadInt64:
        return mov(result, Memory(step));
      case kLoadInt32:
        return movsxd(result, Memory(step));
      case kTruncate: {
        // Whatever does not fit gives the lowest integer, which overflows here.
        vcvttss2si(result, Vector(step.operands[0], 1));
        cmp(result, 1);
        Detour& detour = AddDetour(step);
        jo(detour.start, T_NEAR);
        return L(detour.back);
      }
      default:
        if (step.result != step.operands[0]) {
          mov(result, Integer(step.operands[0]));
        }
        return UpdateInteger(step);
    }
  }

  // For the steps whose result starts as their first operand.
  void UpdateInteger(const RegisterStep& step) {
    using enum ChainOp;
    const Xbyak::Reg64 result = Integer(step.result);
    const Xbyak::Reg64 b = Integer(step.operands[1]);
    switch (step.instruction->op) {
      case kAddIntegers:
        return add(result, b);
      case kSubtractIntegers:
        return sub(result, b);
      case kMultiplyIntegers:
        return imul(result, b);
      case kMinOfIntegers:
        cmp(result, b);
        return cmovg(result, b);
      case kMaxOfIntegers:
        cmp(result, b);
        return cmovl(result, b);
      default: {
        // Compared without a sign, a negative index is out of range too.
        cmp(result, Argument(step.instruction->argument));
        Detour& detour = AddDetour(step);
        jae(detour.start, T_NEAR);
        return L(detour.back);
      }
    }
  }

  Detour& AddDetour(const RegisterStep& step) {
    Detour& detour = detours_.emplace_back();
    detour.step = &step;
    return detour;
  }

  void WriteDetour(Detour& detour) {
    const RegisterStep& step = *detour.step;
    const Xbyak::Reg64 result = Integer(step.result);
    L(detour.start);
    if (step.instruction->op == ChainOp::kCheckIndex) {
      // This carries only if a negative index ends up in range.
      add(result, Argument(step.instruction->argument));
      jc(detour.back, T_NEAR);
      return jmp(failed_, T_NEAR);
    }
    const Xbyak::Xmm zero = Vector(ScratchVector(has_avx512_), 1);
    vxorps(zero, zero, zero);
    vucomiss(zero, Vector(step.operands[0], 1));
    // A negative number is done. A positive one gets the greatest integer, and
    // a NaN, which sets the parity flag, gets 0.
    ja(detour.back, T_NEAR);
    not_(result);
    jnp(detour.back, T_NEAR);
    xor_(result, result);
    jmp(detour.back, T_NEAR);
  }

  // One and two floats are computed in the lanes of a vector of four.
  void WriteVectorStep(const RegisterStep& step) {
    using enum ChainOp;
    constexpr uint8_t kDownward = 9;
    constexpr uint8_t kUpward = 10;
    constexpr uint8_t kLess = 1;
    constexpr uint8_t kAtMost = 2;
    constexpr uint8_t kUnordered = 3;
    const int lanes = step.instruction->lanes;
    const Xbyak::Xmm result = Vector(step.result, lanes);
    const Xbyak::Xmm a = Vector(step.operands[0], lanes);
    const Xbyak::Xmm b = Vector(step.operands[1], lanes);
    switch (step.instruction->op) {
      case kLoad:
        if (lanes == 1) return vmovss(result, Memory(step));
        if (lanes == 2) return vmovsd(result, Memory(step));
        return vmovups(result, Memory(step));
      case kStore:
        if (lanes == 1) return vmovss(Memory(step), b);
        if (lanes == 2) return vmovsd(Memory(step), b);
        return vmovups(Memory(step), b);
      case kPrefetch:
        return prefetcht0(Memory(step));
      case kLoadToAllLanes:
        return vbroadcastss(result, Memory(step));
      case kArgumentToAllLanes:
        return vbroadcastss(result, Argument(step.instruction->argument));
      case kFirstToAllLanes:
        return vbroadcastss(result, Vector(step.operands[0], 1));
      case kSwapLanes:
        return SwapLanes(step);
      case kToFloat:
        // Clearing it first spares a wait for whatever it held.
        vxorps(result, result, result);
        return vcvtsi2ss(result, result, Integer(step.operands[0]));
      case kAdd:
        return vaddps(result, a, b);
      case kSubtract:
        return vsubps(result, a, b);
      case kMultiply:
        return vmulps(result, a, b);
      case kDivide:
        return lanes == 1 ? vdivss(result, a, b) : vdivps(result, a, b);
      case kSqrt:
        return lanes == 1 ? vsqrtss(result, a, a) : vsqrtps(result, a);
      case kFloor:
        return Round(result, a, kDownward);
      case kCeil:
        return Round(result, a, kUpward);
      case kAndBits:
        return vandps(result, a, b);
      case kXorBits:
        return vxorps(result, a, b);
      case kGreaterOf:
        return vmaxps(result, a, b);
      case kLesserOf:
        return vminps(result, a, b);
      case kIfLess:
        return Choose(step, kLess);
      case kIfAtMost:
        return Choose(step, kAtMost);
      default:
        return Choose(step, kUnordered);
    }
  }

  void Round(const Xbyak::Xmm& result, const Xbyak::Xmm& a, uint8_t mode) {
    return has_avx512_ ? vrndscaleps(result, a, mode)
                       : vroundps(result, a, mode);
  }

  void SwapLanes(const RegisterStep& step) {
    constexpr uint8_t kSwapNeighbours = 0b10'11'00'01;
    constexpr uint8_t kSwapPairs = 0b01'00'11'10;
    const int lanes = step.instruction->lanes;
    const int distance = step.instruction->number;
    const int result = step.result;
    const int a = step.operands[0];
    const uint8_t order =
        distance == 1 || distance == 4 ? kSwapNeighbours : kSwapPairs;
    using Xbyak::Ymm;
    using Xbyak::Zmm;
    if (distance < 4) {
      vpermilps(Vector(result, lanes), Vector(a, lanes), order);
    } else if (lanes == kAvx512Lanes) {
      vshuff32x4(Zmm(result), Zmm(a), Zmm(a), order);
    } else if (has_avx512_) {
      vshuff32x4(Ymm(result), Ymm(a), Ymm(a), 1);
    } else {
      vperm2f128(Ymm(result), Ymm(a), Ymm(a), 1);
    }
  }

  void Choose(const RegisterStep& step, uint8_t comparison) {
    const int lanes = step.instruction->lanes;
    const auto operand = [&](int i) { return Vector(step.operands[i], lanes); };
    const Xbyak::Xmm result = Vector(step.result, lanes);
    if (has_avx512_) {
      vcmpps(k1, operand(0), operand(1), comparison);
      vblendmps(result | k1, operand(3), operand(2));
    } else {
      const Xbyak::Xmm mask = Vector(ScratchVector(false), lanes);
      vcmpps(mask, operand(0), operand(1), comparison);
      vblendvps(result, operand(3), operand(2), mask);
    }
  }

  bool has_avx512_;
  Xbyak::Label failed_;
  std::deque<Detour> detours_;
};

}  // namespace

int MostChainLanes() {
  const int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) return kAvx512Lanes;
  return (targets & HWY_AVX2) != 0 ? kAvx2Lanes : 0;
}

ChainFunction CompileChain(absl::Span<const ChainSection> sections) {
  const bool has_avx512 = MostChainLanes() == kAvx512Lanes;
  std::vector<RegisterCode> assigned;
  int stack_slots = 0;
  // This much is for the function's start and end.
  size_t bytes = 4 * kMaxStepBytes;
  for (const ChainSection& section : sections) {
    const RegisterCode& code = assigned.emplace_back(AssignRegisters(
        section.code, kIntegerRegisters.size(), ScratchVector(has_avx512)));
    stack_slots = std::max(stack_slots, code.num_stack_slots);
    bytes += (code.steps.size() + 1) * kMaxStepBytes;
  }
  if (stack_slots > kMaxStackSlots) return nullptr;
  try {
    auto assembler = std::make_shared<ChainAssembler>(bytes, has_avx512);
    const ChainAssembler::Function function =
        assembler->Assemble(sections, assigned, stack_slots);
    return [assembler, function](const int64_t* arguments, int64_t rows) {
      return function(arguments, rows);
    };
  } catch (const Xbyak::Error&) {
    return nullptr;
  }
}

}  // namespace opforge

#endif  // __x86_64__
