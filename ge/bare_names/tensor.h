#ifndef OPFORGE_GE_BARE_NAMES_TENSOR_H_
#define OPFORGE_GE_BARE_NAMES_TENSOR_H_

#include "graph/tensor.h"

#endif  // OPFORGE_GE_BARE_NAMES_TENSOR_H_
