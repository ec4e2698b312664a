#ifndef OPFORGE_GE_BARE_NAMES_TYPES_H_
#define OPFORGE_GE_BARE_NAMES_TYPES_H_

#include "graph/types.h"

#endif  // OPFORGE_GE_BARE_NAMES_TYPES_H_
