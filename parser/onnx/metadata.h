#ifndef OPFORGE_PARSER_ONNX_METADATA_H_
#define OPFORGE_PARSER_ONNX_METADATA_H_

// ONNX's metadata_props, as the metadata of the IR.

#include "graph/ir.h"
#include "parser/onnx/schema.pb.h"

namespace opforge::onnx_format {

using Entries = google::protobuf::RepeatedPtrField<EntryProto>;

// Gives a model's graphs, nodes and values the metadata that is in their
// foreign fields. That is where the importer puts it, and where version 1 of
// the stored format has it.
void LiftMetadata(Graph& graph);

void AppendMetadata(const Metadata& metadata, Entries& entries);

// A value may have several messages in a file, such as an input and its
// initializer. `entries` are what one of them held, and stay as they are unless
// the value's metadata has changed.
void UpdateMetadata(const Value& value, Entries& entries);

}  // namespace opforge::onnx_format

#endif  // OPFORGE_PARSER_ONNX_METADATA_H_
