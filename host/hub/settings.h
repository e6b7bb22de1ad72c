// What the environment says about the hub, under the names that huggingface_hub uses.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Strings are the caller's to free.
char *qed_hub_cache_folder(void);
char *qed_hub_endpoint(void);     // with no slash at its end
char *qed_hub_token(void);        // NULL for none
char *qed_hub_certificates(void); // NULL for the system's
bool qed_hub_offline(void);
// How many seconds a server may send nothing.
long qed_hub_patience(void);
