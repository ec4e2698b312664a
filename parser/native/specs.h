#ifndef OPFORGE_PARSER_NATIVE_SPECS_H_
#define OPFORGE_PARSER_NATIVE_SPECS_H_

#include "graph/op_spec.h"
#include "parser/native/decoder.h"
#include "parser/native/encoder.h"

namespace opforge::native_format {

void WriteSpec(const OpSpec& spec, Encoder& encoder, stored::Spec& proto);
OpSpec ReadSpec(const stored::Spec& proto, Decoder& decoder);

}  // namespace opforge::native_format

#endif  // OPFORGE_PARSER_NATIVE_SPECS_H_
