#include "parser/models/model_reader.h"

#include <vector>

namespace opforge {
namespace {

std::vector<ModelReader>& ModelReaders() {
  static auto* const readers = new std::vector<ModelReader>;
  return *readers;
}

}  // namespace

bool RegisterModelReader(const ModelReader& reader) {
  ModelReaders().push_back(reader);
  return true;
}

const ModelReader* FindModelReader(absl::string_view bytes) {
  for (const ModelReader& reader : ModelReaders()) {
    if (reader.recognizes(bytes)) return &reader;
  }
  return nullptr;
}

}  // namespace opforge
