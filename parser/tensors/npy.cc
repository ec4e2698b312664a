#include <algorithm>
#include <array>
#include <cstring>
#include <locale>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "graph/base/out_of_memory.h"
#include "graph/dims/dim_formula.h"
#include "graph/status.h"
#include "parser/files/output_file.h"
#include "parser/tensor_file.h"
#include "parser/tensors/elements.h"

namespace opforge {
namespace {

constexpr absl::string_view kNpyMagic = "\x93NUMPY";

struct NumpyType {
  char kind;
  DataType dtype;
};

constexpr std::array<NumpyType, 14> kNumpyTypes = {{
    {'b', DT_BOOL},
    {'i', DT_INT8},
    {'i', DT_INT16},
    {'i', DT_INT32},
    {'i', DT_INT64},
    {'u', DT_UINT8},
    {'u', DT_UINT16},
    {'u', DT_UINT32},
    {'u', DT_UINT64},
    {'f', DT_FLOAT16},
    {'f', DT_FLOAT},
    {'f', DT_DOUBLE},
    {'c', DT_COMPLEX64},
    {'c', DT_COMPLEX128},
}};

// 'V' for a type that NumPy lacks.
char NumpyKindOf(DataType dtype) {
  for (const NumpyType& type : kNumpyTypes) {
    if (type.dtype == dtype) return type.kind;
  }
  return 'V';
}

size_t NumpyItemBytes(DataType dtype) { return (ElementBits(dtype) + 7) / 8; }

const auto& Utf8Codec() {
  return std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(
      std::locale::classic());
}

std::optional<std::string> EncodeUtf8(const std::u32string& text) {
  std::u8string out(4 * text.size(), 0);
  std::mbstate_t state{};
  const char32_t* read = nullptr;
  char8_t* written = nullptr;
  Utf8Codec().out(state, text.data(), text.data() + text.size(), read,
                  out.data(), out.data() + out.size(), written);
  if (read != text.data() + text.size()) return std::nullopt;
  return std::string(out.data(), written);
}

std::optional<std::u32string> DecodeUtf8(const std::string& text) {
  const std::u8string in(text.begin(), text.end());
  std::u32string out(in.size(), 0);
  std::mbstate_t state{};
  const char8_t* read = nullptr;
  char32_t* written = nullptr;
  Utf8Codec().in(state, in.data(), in.data() + in.size(), read, out.data(),
                 out.data() + out.size(), written);
  if (read != in.data() + in.size()) return std::nullopt;
  return std::u32string(out.data(), written);
}

// --- Reading.

struct NpyHeader {
  absl::string_view descr;
  bool fortran_order = false;
  Sizes dims;
};

// How the elements of an array are stored.
struct NpyItems {
  DataType dtype = DT_UNDEFINED;
  char kind = 0;
  size_t bytes = 0;
  // The width of the numbers whose bytes are to be reversed; 1 for none.
  size_t swap_bytes = 1;
};

absl::Status DamagedNpyHeader() {
  return absl::DataLossError("its .npy header is cut off or damaged");
}

// What lies between the two marks, if `text` starts with `open`.
std::optional<absl::string_view> ConsumeEnclosed(absl::string_view& text,
                                                 const char* open, char close) {
  if (!ConsumeToken(text, open)) return std::nullopt;
  const size_t end = text.find(close);
  if (end == absl::string_view::npos) return std::nullopt;
  const absl::string_view inside = text.substr(0, end);
  text.remove_prefix(end + 1);
  return inside;
}

std::optional<absl::string_view> ConsumeQuoted(absl::string_view& text) {
  const auto quoted = ConsumeEnclosed(text, "'", '\'');
  return quoted ? quoted : ConsumeEnclosed(text, "\"", '"');
}

absl::Status ConsumeHeaderValue(absl::string_view key, absl::string_view& text,
                                NpyHeader& header) {
  if (key == "descr") {
    if (ConsumeToken(text, "[")) {
      return Invalid("it holds a structured array, which is no tensor");
    }
    header.descr = ConsumeQuoted(text).value_or("");
    return absl::OkStatus();
  }
  if (key == "fortran_order") {
    header.fortran_order = ConsumeToken(text, "True");
    return header.fortran_order || ConsumeToken(text, "False")
               ? absl::OkStatus()
               : DamagedNpyHeader();
  }
  const auto dims = ConsumeEnclosed(text, "(", ')');
  if (key != "shape" || !dims) return DamagedNpyHeader();
  for (const auto dim : absl::StrSplit(*dims, ',', absl::SkipWhitespace())) {
    // Python 2 wrote a long as 3L.
    if (!absl::SimpleAtoi(absl::StripSuffix(dim, "L"),
                          &header.dims.emplace_back())) {
      return DamagedNpyHeader();
    }
  }
  return absl::OkStatus();
}

// Leaves the elements in `bytes`.
absl::StatusOr<NpyHeader> ConsumeNpyHeader(absl::string_view& bytes) {
  if (!absl::ConsumePrefix(&bytes, kNpyMagic) || bytes.size() < 6) {
    return DamagedNpyHeader();
  }
  const int version = static_cast<uint8_t>(bytes[0]);
  if (version < 1 || version > 3) {
    return absl::DataLossError(absl::StrCat(
        "it has version ", version, " of the .npy format; 1 to 3 are known"));
  }
  const size_t length_bytes = version == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, bytes.data() + 2, length_bytes);
  bytes.remove_prefix(2 + length_bytes);
  if (length > bytes.size()) return DamagedNpyHeader();
  absl::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(length);

  NpyHeader header;
  if (!ConsumeToken(text, "{")) return DamagedNpyHeader();
  std::vector<absl::string_view> keys;
  while (keys.size() < 3) {
    const auto key = ConsumeQuoted(text);
    if (!key || !ConsumeToken(text, ":") ||
        std::count(keys.begin(), keys.end(), *key) > 0) {
      return DamagedNpyHeader();
    }
    keys.push_back(*key);
    OPFORGE_RETURN_IF_ERROR(ConsumeHeaderValue(*key, text, header));
    ConsumeToken(text, ",");
  }
  if (!ConsumeToken(text, "}")) return DamagedNpyHeader();
  return header;
}

absl::StatusOr<NpyItems> ParseNpyType(absl::string_view descr,
                                      DataType expected) {
  if (descr.size() < 2) return DamagedNpyHeader();
  NpyItems items{.kind = descr[1]};
  if (items.kind == 'O') {
    return Invalid(
        "it holds pickled Python objects; save strings with "
        "array.astype(str)");
  }
  uint32_t width = 0;
  const bool has_width = absl::SimpleAtoi(descr.substr(2), &width);
  items.bytes = items.kind == 'U' ? size_t{4} * width : width;
  if (items.kind == 'U' || items.kind == 'S') items.dtype = DT_STRING;
  for (const NumpyType& type : kNumpyTypes) {
    if (type.kind == items.kind && NumpyItemBytes(type.dtype) == width) {
      items.dtype = type.dtype;
    }
  }
  // ml_dtypes calls one of its 8-bit floats "f1".
  const bool is_opaque = items.kind == 'V' || descr.substr(1) == "f1";
  if (is_opaque && expected != DT_STRING && NumpyKindOf(expected) == 'V' &&
      NumpyItemBytes(expected) == width) {
    items.dtype = expected;
  }
  if (!has_width || items.dtype == DT_UNDEFINED) {
    return Invalid("its elements have NumPy's type '", descr,
                   "', which is not supported; booleans, integers, floats, "
                   "complex numbers and strings are");
  }
  if (descr[0] == '>' && items.kind != 'S') {
    items.swap_bytes = items.kind == 'U'   ? 4
                       : items.kind == 'c' ? width / 2
                                           : width;
  }
  return items;
}

// Copies them into row-major order and our byte order.
void ArrangeItems(const NpyHeader& header, const NpyItems& items,
                  absl::string_view stored, char* out) {
  const Sizes& dims = header.dims;
  if (!header.fortran_order) {
    std::copy(stored.begin(), stored.end(), out);
  } else {
    Sizes strides(dims.size(), static_cast<int64_t>(items.bytes));
    for (size_t i = 1; i < dims.size(); ++i) {
      strides[i] = strides[i - 1] * dims[i - 1];
    }
    Sizes index(dims.size(), 0);
    int64_t from = 0;
    for (size_t to = 0; to < stored.size(); to += items.bytes) {
      std::memcpy(out + to, stored.data() + from, items.bytes);
      for (size_t axis = dims.size(); axis-- > 0;) {
        from += strides[axis];
        if (++index[axis] < dims[axis]) break;
        from -= strides[axis] * std::exchange(index[axis], 0);
      }
    }
  }
  if (items.swap_bytes == 1) return;
  for (size_t at = 0; at < stored.size(); at += items.swap_bytes) {
    std::reverse(out + at, out + at + items.swap_bytes);
  }
}

// NumPy pads strings with zeros.
absl::Status UnpadStrings(const std::string& arranged, const NpyItems& items,
                          Tensor& tensor) {
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    std::optional<std::string> text =
        arranged.substr(i * items.bytes, items.bytes);
    if (items.kind == 'U') {
      std::u32string wide(items.bytes / 4, 0);
      std::memcpy(wide.data(), text->data(), items.bytes);
      text = EncodeUtf8(wide);
    }
    if (!text) return Invalid("string ", i, " is not valid Unicode");
    tensor.mutable_data<std::string>()[i] =
        text->substr(0, text->find_last_not_of('\0') + 1);
  }
  return absl::OkStatus();
}

void PackItems(const std::string& arranged, Tensor& tensor) {
  std::fill_n(tensor.mutable_data(), tensor.num_bytes(), std::byte{0});
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    SetPackedElement(tensor, i, arranged[i]);
  }
}

// --- Writing.

std::string FormatNpyHeader(absl::string_view descr,
                            absl::Span<const int64_t> dims) {
  std::string text = absl::StrCat(
      "{'descr': '", descr, "', 'fortran_order': False, 'shape': (",
      absl::StrJoin(dims, ", "), dims.size() == 1 ? "," : "", "), }");
  // The elements start at a multiple of 64. kMaxRank dims fit version 1.
  const size_t before = kNpyMagic.size() + 4;
  text.append(63 - (before + text.size()) % 64, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(text.size()),
                                          static_cast<char>(text.size() >> 8)};
  return absl::StrCat(kNpyMagic, version_and_length, text);
}

absl::Status WriteStrings(const Tensor& tensor, OutputFile& file) {
  const absl::Span<const std::string> texts = tensor.elements<std::string>();
  bool is_unicode = true;
  size_t max_bytes = 1;
  size_t max_characters = 1;
  for (const std::string& text : texts) {
    const std::optional<std::u32string> wide = DecodeUtf8(text);
    is_unicode &= wide.has_value();
    max_bytes = std::max(max_bytes, text.size());
    if (wide) max_characters = std::max(max_characters, wide->size());
  }
  std::string block =
      FormatNpyHeader(is_unicode ? absl::StrCat("<U", max_characters)
                                 : absl::StrCat("|S", max_bytes),
                      tensor.dims());
  for (const std::string& text : texts) {
    if (is_unicode) {
      std::u32string wide = DecodeUtf8(text).value_or(U"");
      wide.resize(max_characters);
      block.append(reinterpret_cast<const char*>(wide.data()), 4 * wide.size());
    } else {
      block.append(text).append(max_bytes - text.size(), '\0');
    }
    if (block.size() < (1 << 20)) continue;
    OPFORGE_RETURN_IF_ERROR(file.Write(std::exchange(block, {})));
  }
  return file.Write(block);
}

absl::Status WriteNumbers(const Tensor& tensor, OutputFile& file) {
  const size_t width = NumpyItemBytes(tensor.dtype());
  const char kind = NumpyKindOf(tensor.dtype());
  const std::string order_and_kind = {width == 1 || kind == 'V' ? '|' : '<',
                                      kind};
  OPFORGE_RETURN_IF_ERROR(file.Write(
      FormatNpyHeader(absl::StrCat(order_and_kind, width), tensor.dims())));
  const int bits = ElementBits(tensor.dtype());
  if (bits >= 8) return file.Write({tensor.data<char>(), tensor.num_bytes()});
  std::string unpacked(tensor.num_elements(), '\0');
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    unpacked[i] = static_cast<char>(PackedElement(tensor, i));
  }
  return file.Write(unpacked);
}

// Six-bit elements straddle bytes, in an order that no format here defines.
bool FitsBytes(DataType dtype) {
  const int bits = ElementBits(dtype);
  return bits > 0 && (bits % 8 == 0 || 8 % bits == 0);
}

}  // namespace

absl::StatusOr<Tensor> ParseNpy(absl::string_view bytes, DataType expected) {
  OPFORGE_ASSIGN_OR_RETURN(const NpyHeader header, ConsumeNpyHeader(bytes));
  OPFORGE_ASSIGN_OR_RETURN(
      const NpyItems items,
      ParseNpyType(header.descr,
                   FitsBytes(expected) ? expected : DT_UNDEFINED));
  OPFORGE_ASSIGN_OR_RETURN(const int64_t count, CountElements(header.dims));
  // NumPy gives even empty strings a width.
  if (items.bytes == 0) return DamagedNpyHeader();
  if (static_cast<uint64_t>(count) > bytes.size() / items.bytes) {
    return absl::DataLossError(absl::StrCat(
        "it is cut off: shape ", SizesToString(header.dims), " has ", count,
        " elements, and it holds ", bytes.size() / items.bytes));
  }
  const absl::string_view stored = bytes.substr(0, count * items.bytes);
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor,
                           Tensor::Allocate(items.dtype, header.dims));
  if (count == 0) return tensor;
  if (items.dtype != DT_STRING && ElementBits(items.dtype) >= 8) {
    ArrangeItems(header, items, stored, tensor.mutable_data<char>());
    NormalizeBools(tensor);
    return tensor;
  }
  std::string arranged(stored.size(), '\0');
  ArrangeItems(header, items, stored, arranged.data());
  if (items.dtype == DT_STRING) {
    OPFORGE_RETURN_IF_ERROR(UnpadStrings(arranged, items, tensor));
  } else {
    PackItems(arranged, tensor);
  }
  return tensor;
}

absl::Status SaveNpy(const Tensor& tensor, const std::string& path,
                     absl::Span<const SourceFile> sources) {
  if (!FitsBytes(tensor.dtype())) {
    return absl::UnimplementedError(
        absl::StrCat("a .npy file cannot hold elements of type ",
                     DataTypeName(tensor.dtype())));
  }
  OPFORGE_ASSIGN_OR_RETURN(const auto file,
                           OutputFile::Create(path, kTensorContents, sources));
  OPFORGE_RETURN_IF_ERROR(CatchOutOfMemory([&] {
    return tensor.dtype() == DT_STRING ? WriteStrings(tensor, *file)
                                       : WriteNumbers(tensor, *file);
  }));
  return file->Commit();
}

}  // namespace opforge
