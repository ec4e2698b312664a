#ifndef OPFORGE_GE_OP_LIBRARY_PLATFORM_INFO_H_
#define OPFORGE_GE_OP_LIBRARY_PLATFORM_INFO_H_

// Some shape functions ask which accelerator they serve. There is none, so the
// question fails, and a function that needs the answer fails with that reason.

#include <cstdint>
#include <string>

#include "ge/error_log.h"
#include "graph/types.h"

#pragma GCC visibility push(default)

namespace fe {

struct PlatformInfo {
  struct {
    std::string short_soc_version;
  } str_info;
};

struct OptionalInfo {};

class PlatformInfoManager {
 public:
  static PlatformInfoManager Instance() { return {}; }

  static uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& /*info*/,
                                                   OptionalInfo& /*more*/) {
    ge::LogError("it asks which accelerator it serves, and opforge has none");
    return ge::GRAPH_FAILED;
  }
};

}  // namespace fe

#pragma GCC visibility pop

#endif  // OPFORGE_GE_OP_LIBRARY_PLATFORM_INFO_H_
