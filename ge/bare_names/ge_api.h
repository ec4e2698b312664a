#ifndef OPFORGE_GE_BARE_NAMES_GE_API_H_
#define OPFORGE_GE_BARE_NAMES_GE_API_H_

#include "ge/ge_api.h"

#endif  // OPFORGE_GE_BARE_NAMES_GE_API_H_
