// The options that name files of alignments, parts of speech and features.
#pragma once

#include "host/formats/reader.h"

#define QED_ANNOTATION_ENTRIES(paths)                                                              \
    {"alignments",                                                                                 \
     'a',                                                                                          \
     0,                                                                                            \
     G_OPTION_ARG_FILENAME,                                                                        \
     &(paths)[QED_LINKS_FILE],                                                                     \
     "For CEQE: links i-j from source to MT words",                                                \
     "FILE"},                                                                                      \
        {"src-pos",                                                                                \
         0,                                                                                        \
         0,                                                                                        \
         G_OPTION_ARG_FILENAME,                                                                    \
         &(paths)[QED_SRC_POS_FILE],                                                               \
         "For CEQE: a POS tag for each source word",                                               \
         "FILE"},                                                                                  \
        {"mt-pos",                                                                                 \
         0,                                                                                        \
         0,                                                                                        \
         G_OPTION_ARG_FILENAME,                                                                    \
         &(paths)[QED_MT_POS_FILE],                                                                \
         "For CEQE: and for each MT word",                                                         \
         "FILE"},                                                                                  \
    {                                                                                              \
        "features", 0, 0, G_OPTION_ARG_FILENAME, &(paths)[QED_FEATURES_FILE],                      \
            "For CEQE: Marmot's features", "FILE"                                                  \
    }

bool qed_has_annotations(const qed_input *input);
// Fails where such files could not be matched with the text, or none of the `models` reads them.
bool qed_check_annotations(const qed_input *input, bool pretokenized, const GPtrArray *models,
                           GError **error);
