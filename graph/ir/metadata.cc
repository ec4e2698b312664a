#include "graph/ir/metadata.h"

#include <algorithm>
#include <utility>

#include "graph/base/hash_table.h"

namespace opforge {

Metadata::Metadata(std::vector<Entry> entries) {
  if (entries.empty()) return;
  entries_ = std::make_shared<const std::vector<Entry>>(std::move(entries));
}

const std::string* Metadata::Find(absl::string_view key) const {
  const absl::Span<const Entry> all = entries();
  const auto found =
      std::find_if(all.rbegin(), all.rend(),
                   [key](const Entry& entry) { return entry.key == key; });
  return found != all.rend() ? &found->text : nullptr;
}

void Metadata::Set(absl::string_view key, std::string text) {
  std::vector<Entry> changed(entries().begin(), entries().end());
  if (Find(key) == nullptr) changed.push_back({std::string(key), ""});
  std::find_if(changed.rbegin(), changed.rend(), [key](const Entry& entry) {
    return entry.key == key;
  })->text = std::move(text);
  *this = Metadata(std::move(changed));
}

void Metadata::Erase(absl::string_view key) {
  std::vector<Entry> kept(entries().begin(), entries().end());
  std::erase_if(kept, [key](const Entry& entry) { return entry.key == key; });
  *this = Metadata(std::move(kept));
}

void Metadata::Inherit(const Metadata& other) {
  if (empty()) entries_ = other.entries_;
  if (other.empty() || entries_ == other.entries_) return;
  HashSet<absl::string_view> own_keys;
  for (const Entry& entry : entries()) own_keys.insert(entry.key);
  std::vector<Entry> joined = *entries_;
  for (const Entry& entry : other.entries()) {
    if (!own_keys.contains(entry.key)) joined.push_back(entry);
  }
  *this = Metadata(std::move(joined));
}

}  // namespace opforge
