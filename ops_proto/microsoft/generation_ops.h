#ifndef OPFORGE_OPS_PROTO_MICROSOFT_GENERATION_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_GENERATION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

// Ops that generate text. The searches call their subgraphs themselves, with
// the inputs that those declare.

#define OPFORGE_SEARCH_CLAUSES()          \
  ATTR(decoder_start_token_id, Int, -1)   \
      .REQUIRED_ATTR(eos_token_id, Int)   \
      .ATTR(no_repeat_ngram_size, Int, 0) \
      .REQUIRED_ATTR(pad_token_id, Int)   \
      .ATTR(vocab_size, Int, -1)          \
      .GRAPH(decoder)                     \
      .OPTIONAL_GRAPH(encoder)            \
      .OPTIONAL_GRAPH(init_decoder)

#define OPFORGE_BEAM_INPUTS()                                    \
  INPUT(input_ids, "F")                                          \
      .INPUT(max_length, TensorType({DT_INT32}))                 \
      .OPTIONAL_INPUT(min_length, TensorType({DT_INT32}))        \
      .INPUT(num_beams, TensorType({DT_INT32}))                  \
      .INPUT(num_return_sequences, TensorType({DT_INT32}))       \
      .OPTIONAL_INPUT(length_penalty, "T")                       \
      .OPTIONAL_INPUT(repetition_penalty, "T")                   \
      .OPTIONAL_INPUT(vocab_mask, TensorType({DT_INT32}))        \
      .OPTIONAL_INPUT(prefix_vocab_mask, TensorType({DT_INT32})) \
      .OPTIONAL_INPUT(attention_mask, TensorType({DT_INT32}))    \
      .OPTIONAL_INPUT(decoder_input_ids, TensorType({DT_INT32})) \
      .OPTIONAL_INPUT(logits_processor, TensorType({DT_INT32}))

#define OPFORGE_GREEDY_INPUTS()                                   \
  INPUT(input_ids, TensorType({DT_INT32}))                        \
      .INPUT(max_length, TensorType({DT_INT32}))                  \
      .OPTIONAL_INPUT(min_length, TensorType({DT_INT32}))         \
      .OPTIONAL_INPUT(repetition_penalty, TensorType({DT_FLOAT})) \
      .OPTIONAL_INPUT(vocab_mask, TensorType({DT_INT32}))         \
      .OPTIONAL_INPUT(prefix_vocab_mask, TensorType({DT_INT32}))  \
      .OPTIONAL_INPUT(attention_mask, TensorType({DT_INT32}))

// clang-format off
#define OPFORGE_SEARCH_PATTERNS                                   \
  "input_ids[b, _, _] if model_type == 2 else [b, prompt], "      \
  "max_length=[length], min_length=[_], repetition_penalty=[_], " \
  "vocab_mask[words], prefix_vocab_mask[b, words], "              \
  "attention_mask[b, prompt] if model_type != 2"

#define OPFORGE_SEARCH_LIMITS              \
  "words = vocab_size if vocab_size > 0, " \
  "prompt < length if model_type == 0: "   \
  "'max_length must leave room after the prompt'"

#define OPFORGE_BEAM_PATTERNS                                                  \
  OPFORGE_SEARCH_PATTERNS ", num_beams=[beams], num_return_sequences=[best], " \
  "length_penalty=[_], decoder_input_ids[b, _]"

#define OPFORGE_BEAM_OUTPUTS                                \
  "sequences[b, best, length], sequences_scores[b, best], " \
  "scores[length - prompt if model_type == 0 else _, b, beams, words]"

#define OPFORGE_BEAM_LIMITS  \
  OPFORGE_SEARCH_LIMITS ", " \
  "best <= beams: 'num_return_sequences must not exceed num_beams'"
// clang-format on

REG_OP(GreedySearch)
    .DOC(
        "Extends each prompt to `max_length` tokens, each time by the one that "
        "`decoder` rates best.")
    .TRAITS(pure)
    .OPFORGE_GREEDY_INPUTS()
    .OUTPUT(sequences, TensorType({DT_INT32}))
    .OPFORGE_SEARCH_CLAUSES()
    .ATTR(model_type, Int, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_SEARCH_PATTERNS " "
        "-> sequences[b, length] "
        "where " OPFORGE_SEARCH_LIMITS)
    // clang-format on
    .OP_END_FACTORY_REG(GreedySearch);

REG_OP(Sampling)
    .DOC(
        "Extends each prompt to `max_length` tokens, each drawn at random by "
        "the ratings of `decoder`.")
    .TRAITS(random)
    .OPFORGE_GREEDY_INPUTS()
    .OPTIONAL_INPUT(presence_mask, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(seed, TensorType({DT_INT32}))
    .OUTPUT(sequences, TensorType({DT_INT32}))
    .OPTIONAL_OUTPUT(filtered_logits, TensorType({DT_FLOAT}))
    .ATTR(custom, Int, 0)
    .OPFORGE_SEARCH_CLAUSES()
    .ATTR(filter_value, Float, -1e20F)
    .ATTR(min_tokens_to_keep, Int, 0)
    .ATTR(model_type, Int, 0)
    .ATTR(presence_penalty, Float, 0)
    .ATTR(temperature, Float, 1)
    .ATTR(top_p, Float, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_SEARCH_PATTERNS ", presence_mask[b, words], seed=[_] "
        "-> sequences[b, length], filtered_logits[b, words] "
        "where " OPFORGE_SEARCH_LIMITS)
    // clang-format on
    .OP_END_FACTORY_REG(Sampling);

REG_OP(BeamSearch)
    .DOC(
        "Extends each prompt to `max_length` tokens, and keeps the `num_beams` "
        "sequences that `decoder` rates best at each step.")
    .TRAITS(pure)
    .OPFORGE_BEAM_INPUTS()
    .OUTPUT(sequences, TensorType({DT_INT32}))
    .OPTIONAL_OUTPUT(sequences_scores, "T")
    .OPTIONAL_OUTPUT(scores, "T")
    .DATATYPE(F, kFloatAndHalf | TypeSet{DT_INT32})
    .DATATYPE(T, kFloatAndHalf)
    .OR_TYPE(DT_FLOAT)
    .OPFORGE_SEARCH_CLAUSES()
    .ATTR(early_stopping, Int, 0)
    .ATTR(model_type, Int, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_BEAM_PATTERNS " "
        "-> " OPFORGE_BEAM_OUTPUTS " "
        "where " OPFORGE_BEAM_LIMITS)
    // clang-format on
    .OP_END_FACTORY_REG(BeamSearch);

REG_OP(WhisperBeamSearch)
    .DOC(
        "BeamSearch for Whisper, whose `input_ids` are audio features. It can "
        "also give the scores of the cross attention.")
    .TRAITS(pure)
    .OPFORGE_BEAM_INPUTS()
    .OPTIONAL_INPUT(cross_qk_layer_head, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(extra_decoding_ids, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(temperature, "T")
    .OUTPUT(sequences, TensorType({DT_INT32}))
    .OPTIONAL_OUTPUT(sequences_scores, "T")
    .OPTIONAL_OUTPUT(scores, "T")
    .OPTIONAL_OUTPUT(cross_qk, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(non_speech_probs, "T")
    .DATATYPE(F, kFloatAndHalf | TypeSet{DT_INT32})
    .DATATYPE(T, kFloatAndHalf)
    .OR_TYPE(DT_FLOAT)
    .OPTIONAL_ATTR(beginning_timestamp_token_id, Int)
    .OPTIONAL_ATTR(decoder_output_cross_qk, Int)
    .OPFORGE_SEARCH_CLAUSES()
    .ATTR(early_stopping, Int, 0)
    .ATTR(model_type, Int, 2)
    .OPTIONAL_ATTR(no_speech_token_id, Int)
    .OPTIONAL_ATTR(no_timestamps_token_id, Int)
    .OPTIONAL_ATTR(start_of_lm_token_id, Int)
    .OPTIONAL_ATTR(transcribe_token_id, Int)
    .OPTIONAL_ATTR(translate_token_id, Int)
    // clang-format off
    .SHAPE(
        OPFORGE_BEAM_PATTERNS ", cross_qk_layer_head[heads, 2], "
        "extra_decoding_ids[b, _], temperature=[_] "
        "-> " OPFORGE_BEAM_OUTPUTS ", cross_qk[b, best, heads, _, _], "
        "non_speech_probs[b] "
        "where " OPFORGE_BEAM_LIMITS)
    // clang-format on
    .OP_END_FACTORY_REG(WhisperBeamSearch);

REG_OP(NGramRepeatBlock)
    .DOC(
        "Lowers to minus infinity the score of each token that would repeat an "
        "n-gram.")
    .TRAITS(pure)
    .INPUT(input_ids, TensorType({DT_INT64}))
    .INPUT(scores, TensorType({DT_FLOAT}))
    .OUTPUT(scores_out, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(ngram_size, Int)
    .SHAPE(
        "input_ids[b, _], scores[b, words] "
        "-> scores_out[b, words] "
        "where ngram_size >= 1")
    .FLOPS("0")
    .OP_END_FACTORY_REG(NGramRepeatBlock);

REG_OP(BifurcationDetector)
    .DOC(
        "Appends to `cur_tokens` the predicted tokens up to the first that "
        "departs from `src_tokens`, and finds where the new ending occurs in "
        "those.")
    .TRAITS(pure)
    .INPUT(src_tokens, TensorType({DT_INT64}))
    .INPUT(cur_tokens, TensorType({DT_INT64}))
    .INPUT(prev_suffix_match_idx, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(pred_tokens, TensorType({DT_INT64}))
    .OUTPUT(tokens, TensorType({DT_INT64}))
    .OUTPUT(suffix_match_idx, TensorType({DT_INT64}))
    .ATTR(max_ngram_size, Int, 3)
    .ATTR(min_ngram_size, Int, 1)
    .SHAPE(
        "src_tokens[_], cur_tokens[current], prev_suffix_match_idx[*s], "
        "prev_suffix_match_idx=[_], pred_tokens[predicted] "
        "-> tokens[?(current + predicted) if given(pred_tokens) "
        "else current], suffix_match_idx[*s] "
        "where 1 <= min_ngram_size <= max_ngram_size")
    .FLOPS("0")
    .OP_END_FACTORY_REG(BifurcationDetector);

#undef OPFORGE_SEARCH_CLAUSES
#undef OPFORGE_BEAM_INPUTS
#undef OPFORGE_GREEDY_INPUTS
#undef OPFORGE_SEARCH_PATTERNS
#undef OPFORGE_SEARCH_LIMITS
#undef OPFORGE_BEAM_PATTERNS
#undef OPFORGE_BEAM_OUTPUTS
#undef OPFORGE_BEAM_LIMITS

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_GENERATION_OPS_H_
