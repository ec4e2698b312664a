#ifndef OPFORGE_OPS_PROTO_ONNX_SIGNAL_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_SIGNAL_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

#define OPFORGE_TAPER_CLAUSES()              \
  INPUT(size, "T1")                          \
      .OUTPUT(output, "T2")                  \
      .DATATYPE(T1, kIndexTypes)             \
      .DATATYPE(T2, NumberTypes())           \
      .FROM_ATTR(output_datatype)            \
      .ATTR(output_datatype, Type, DT_FLOAT) \
      .ATTR(periodic, Int, 1)                \
      .SHAPE("size=[n] -> output[n]")

REG_OP(BlackmanWindow)
    .SINCE(17)
    .DOC("A Blackman taper of `size` points, periodic or symmetric.")
    .TRAITS(pure)
    .OPFORGE_TAPER_CLAUSES()
    .OP_END_FACTORY_REG(BlackmanWindow);

REG_OP(HammingWindow)
    .SINCE(17)
    .DOC("A Hamming taper of `size` points, periodic or symmetric.")
    .TRAITS(pure)
    .OPFORGE_TAPER_CLAUSES()
    .ATTR(alpha, Float, 0.54F)
    .ADDED_IN(29)
    .ATTR(beta, Float, 0.46F)
    .ADDED_IN(29)
    .OP_END_FACTORY_REG(HammingWindow);

REG_OP(HannWindow)
    .SINCE(17)
    .DOC("A Hann taper of `size` points, periodic or symmetric.")
    .TRAITS(pure)
    .OPFORGE_TAPER_CLAUSES()
    .OP_END_FACTORY_REG(HannWindow);

#undef OPFORGE_TAPER_CLAUSES

REG_OP(DFT)
    .SINCE(17)
    .DOC(
        "The discrete Fourier transform along `axis`, or its inverse. The last "
        "dim is 1 for real numbers and 2 for complex ones. A `onesided` "
        "spectrum omits the half that mirrors the other.")
    .TRAITS(pure)
    .INPUT(input, "T1")
    .OPTIONAL_INPUT(dft_length, "T2")
    .OPTIONAL_INPUT(axis, TensorType({DT_INT64}))
    .OUTPUT(output, "T1")
    .DATATYPE(T1, FloatTypes())
    .DATATYPE(T2, kIndexTypes)
    .ATTR(axis, Int, 1)
    .BECAME_INPUT(axis, 20)
    .ATTR(inverse, Int, 0)
    .ATTR(onesided, Int, 0)
    .SHAPE(
        "input[*s], input[_, *_, parts], dft_length=[n], axis=[a] default -2 "
        "-> output[*put(resized, -1, 1 if to_real else 2)] "
        "where to_real = onesided and inverse, "
        "1 <= parts <= 2: 'the last dim must be 1 (real) or 2 (complex)', "
        "parts == 2 if to_real: 'a one-sided spectrum must be complex', "
        "a != -1 and a != len(s) - 1 if constant(a): "
        "'axis must not be the last dim, which holds the two parts', "
        "n >= 1, along = s[a], "
        "length = n if given(dft_length) else (along - 1)*2 if to_real "
        "else along, "
        "bins = length//2 + 1 if onesided and not inverse else length, "
        "resized = put(s, a, bins) if onesided or given(dft_length) else s")
    .OP_END_FACTORY_REG(DFT);

// ONNX Runtime takes a real signal without its last dim too.
REG_OP(STFT)
    .SINCE(17)
    .DOC(
        "The Fourier transform of each windowed frame of `signal` [batch, "
        "samples, 1 or 2], as [batch, frames, bins, 2].")
    .TRAITS(pure)
    .INPUT(signal, "T1")
    .INPUT(frame_step, "T2")
    .OPTIONAL_INPUT(window, "T1")
    .OPTIONAL_INPUT(frame_length, "T2")
    .OUTPUT(output, "T1")
    .DATATYPE(T1, FloatTypes())
    .DATATYPE(T2, kIndexTypes)
    .ATTR(onesided, Int, 1)
    .SHAPE(
        "signal[b, samples] | [b, samples, parts], frame_step=[step], "
        "window[n], frame_length=[n]: 'window must have frame_length entries' "
        "-> output[b, (samples - n)//step + 1, n//2 + 1 if onesided else n, 2] "
        "where step >= 1, "
        "1 <= parts <= 2: 'the last dim must be 1 (real) or 2 (complex)', "
        "n = samples if not (given(window) or given(frame_length)), "
        "n >= 1: 'a frame must not be empty', "
        "n <= samples: 'a frame must fit the signal'")
    .OP_END_FACTORY_REG(STFT);

REG_OP(MelWeightMatrix)
    .SINCE(17)
    .DOC(
        "The triangular filters that turn a one-sided spectrum into mel bands.")
    .TRAITS(pure)
    .INPUT(num_mel_bins, "T1")
    .INPUT(dft_length, "T1")
    .INPUT(sample_rate, "T1")
    .INPUT(lower_edge_hertz, "T2")
    .INPUT(upper_edge_hertz, "T2")
    .OUTPUT(output, "T3")
    .DATATYPE(T1, kIndexTypes)
    .DATATYPE(T2, FloatTypes())
    .DATATYPE(T3, NumberTypes())
    .FROM_ATTR(output_datatype)
    .ATTR(output_datatype, Type, DT_FLOAT)
    .SHAPE(
        "num_mel_bins=[bands], dft_length=[n], sample_rate=[_], "
        "lower_edge_hertz=[_], upper_edge_hertz=[_] -> output[n // 2 + 1, "
        "bands]")
    .OP_END_FACTORY_REG(MelWeightMatrix);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_SIGNAL_OPS_H_
