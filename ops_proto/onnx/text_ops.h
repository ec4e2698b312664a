#ifndef OPFORGE_OPS_PROTO_ONNX_TEXT_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_TEXT_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(RegexFullMatch)
    .SINCE(20)
    .DOC(
        "Marks the strings that `pattern`, in RE2's syntax, matches from start "
        "to end.")
    .TRAITS(pure, elementwise)
    .INPUT(X, TensorType({DT_STRING}))
    .OUTPUT(Y, TensorType({DT_BOOL}))
    .OPTIONAL_ATTR(pattern, String)
    .SHAPE("X[*s] -> Y[*s]")
    .OP_END_FACTORY_REG(RegexFullMatch);

REG_OP(StringConcat)
    .SINCE(20)
    .DOC("Appends each string of `Y` to that of `X`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_PAIRWISE(X, Y, Z, TypeSet{DT_STRING})
    .OP_END_FACTORY_REG(StringConcat);

REG_OP(StringNormalizer)
    .SINCE(10)
    .DOC(
        "Drops the `stopwords` from a list of words, [n] or [1, n], and "
        "changes the case of the rest. If none is left, it gives one empty "
        "string.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_STRING}))
    .OUTPUT(Y, TensorType({DT_STRING}))
    .ATTR(case_change_action, String, "NONE")
    .ALLOWED("NONE", "LOWER", "UPPER")
    .ATTR(is_case_sensitive, Int, 0)
    .OPTIONAL_ATTR(locale, String)
    .OPTIONAL_ATTR(stopwords, ListString)
    .SHAPE(
        "X[n] | [1, n] "
        "-> Y[1 if rank(X) == 2, ?(n) if size(stopwords) > 0 else n] "
        "where n >= 1: 'X must not be empty'")
    .OP_END_FACTORY_REG(StringNormalizer);

REG_OP(StringSplit)
    .SINCE(20)
    .DOC(
        "Cuts each string at `delimiter`, or at white space. `Y` holds the "
        "pieces, padded with empty strings, and `Z` counts them.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_STRING}))
    .OUTPUT(Y, TensorType({DT_STRING}))
    .OUTPUT(Z, TensorType({DT_INT64}))
    .OPTIONAL_ATTR(delimiter, String)
    .OPTIONAL_ATTR(maxsplit, Int)
    .SHAPE("X[*s] -> Y[*s, ?], Z[*s]")
    .OP_END_FACTORY_REG(StringSplit);

REG_OP(TfIdfVectorizer)
    .SINCE(9)
    .DOC(
        "Counts the n-grams of a pool in each row of tokens, and writes each "
        "weighted count at its entry of `ngram_indexes`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .DATATYPE(T, kIndexTypes | TypeSet{DT_STRING})
    .REQUIRED_ATTR(max_gram_length, Int)
    .REQUIRED_ATTR(max_skip_count, Int)
    .REQUIRED_ATTR(min_gram_length, Int)
    .REQUIRED_ATTR(mode, String)
    .ALLOWED("TF", "IDF", "TFIDF")
    .REQUIRED_ATTR(ngram_counts, ListInt)
    .REQUIRED_ATTR(ngram_indexes, ListInt)
    .OPTIONAL_ATTR(pool_int64s, ListInt)
    .OPTIONAL_ATTR(pool_strings, ListString)
    .OPTIONAL_ATTR(weights, ListFloat)
    .SHAPE(
        "X[_] | [n, _] -> Y[n if rank(X) == 2, max(ngram_indexes) + 1] "
        "where size(ngram_indexes) >= 1, ngram_indexes >= 0, "
        "max_skip_count >= 0, "
        "1 <= min_gram_length <= max_gram_length <= size(ngram_counts): "
        "'the gram lengths must be a range within those of ngram_counts', "
        "lengths = range(size(ngram_counts)) + 1, "
        "pool = max(size(pool_strings), size(pool_int64s)), "
        "ends = [*ngram_counts, pool][lengths], "
        "0 <= ngram_counts <= ends and (ends - ngram_counts) % lengths == 0: "
        "'ngram_counts must mark off whole n-grams in the pool'")
    .OP_END_FACTORY_REG(TfIdfVectorizer);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_TEXT_OPS_H_
