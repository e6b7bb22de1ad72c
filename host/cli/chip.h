// What the actions of `qed chip` share.
#pragma once

#include "host/cli/cli.h"
#include "host/serial/chip_client.h"

// More than a chip waits for its host, and then takes to send the longest answer.
#define QED_CHIP_WAIT 40

typedef struct {
    char *serial;
    double wait;
} qed_chip_options;

#define QED_CHIP_ENTRIES(options)                                                                  \
    {"serial", 0, 0, G_OPTION_ARG_FILENAME, &(options)->serial, "The chip's line for clients",     \
     "DEVICE"},                                                                                    \
    {                                                                                              \
        "wait", 0, 0, G_OPTION_ARG_DOUBLE, &(options)->wait,                                       \
            "For each answer (default: " G_STRINGIFY(QED_CHIP_WAIT) ")", "SECONDS"                 \
    }

void qed_chip_options_clear(qed_chip_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_chip_options, qed_chip_options_clear)

qed_chip_client *qed_chip_connect(const qed_chip_options *options, GError **error);

qed_command qed_command_chip_score;
