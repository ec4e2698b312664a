#ifndef OPFORGE_GRAPH_IR_METADATA_H_
#define OPFORGE_GRAPH_IR_METADATA_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// Text that a host attaches to a node, a value or a graph, such as a device or
// an offset. It changes nothing that opforge infers or computes, so setting it
// does not count as an edit. It is cheap to copy.
class Metadata {
 public:
  struct Entry {
    friend bool operator==(const Entry&, const Entry&) = default;

    std::string key;
    std::string text;
  };

  Metadata() = default;
  // A file may repeat a key. All are kept, and the last one counts.
  explicit Metadata(std::vector<Entry> entries);

  bool empty() const { return entries().empty(); }
  // In the order in which their keys were first set.
  absl::Span<const Entry> entries() const {
    return entries_ != nullptr ? *entries_ : absl::Span<const Entry>();
  }
  // Null if the key is not there. The next change invalidates the result.
  const std::string* Find(absl::string_view key) const;

  void Set(absl::string_view key, std::string text);
  void Erase(absl::string_view key);
  // Adds the entries of `other` whose keys this lacks.
  void Inherit(const Metadata& other);

  friend bool operator==(const Metadata& a, const Metadata& b) {
    return a.entries() == b.entries();
  }

 private:
  // Copies share it, so a change replaces it.
  std::shared_ptr<const std::vector<Entry>> entries_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_METADATA_H_
