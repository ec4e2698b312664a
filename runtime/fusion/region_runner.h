#ifndef OPFORGE_RUNTIME_FUSION_REGION_RUNNER_H_
#define OPFORGE_RUNTIME_FUSION_REGION_RUNNER_H_

#include <memory>

#include "runtime/execution/program.h"
#include "runtime/fusion/region_plan.h"

namespace opforge {

// Runs a region a block of rows at a time, on all the threads that its work is
// worth. The result does not depend on how the rows were divided.
std::shared_ptr<const Routine> MakeRegionRoutine(RegionPlan plan);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_REGION_RUNNER_H_
