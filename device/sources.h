// The text of each opencl/FAMILY.cl, embedded at build time.
#pragma once

extern const char qed_source_adam[], qed_source_attention[], qed_source_attention_backward[],
    qed_source_conv[], qed_source_dense[], qed_source_gather[], qed_source_gru[],
    qed_source_elements[], qed_source_low_rank[], qed_source_layer[], qed_source_linear[],
    qed_source_pack[], qed_source_rows[];
