#pragma once

#include "host/cli/cli.h"

qed_command qed_command_score;
qed_command qed_command_merge;

qed_command qed_command_serve;
qed_command qed_command_worker;
qed_command qed_command_status;
qed_command qed_command_keygen;
qed_command qed_command_chip;

qed_command qed_command_eval;
qed_command qed_command_label;
qed_command qed_command_synth;

qed_command qed_command_train;
qed_command qed_command_export;

qed_command qed_command_pull;
qed_command qed_command_models;
qed_command qed_command_devices;
