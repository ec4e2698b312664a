#ifndef OPFORGE_PARSER_TENSORFLOW_CONDITIONALS_H_
#define OPFORGE_PARSER_TENSORFLOW_CONDITIONALS_H_

#include "parser/tensorflow/values.h"

namespace opforge::tensorflow_format {

// Freezing a function turns each If into Switch and Merge nodes, as TensorFlow
// 1 wrote them. This turns them back into If nodes, and adds the branches to
// the graph's library. Where they do not form proper branches they stay, and
// are then unknown ops.
void RestoreConditionals(pb::GraphDef& graph);

}  // namespace opforge::tensorflow_format

#endif  // OPFORGE_PARSER_TENSORFLOW_CONDITIONALS_H_
