// A Hugging Face hub on loopback that holds one model. Like the real one, it serves small files
// itself and redirects large ones to a store at another address.
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

#define MOCK_MODEL "acme/encoder"

// A test sets and reads these fields while no client is running.
typedef struct {
    char *endpoint;
    const char *commit; // of the branch main, and the only one served

    // How to misbehave:
    int refusal;              // answer with this status...
    const char *refusal_code; // ...and this X-Error-Code...
    int refusals;             // ...so many times
    size_t most_bytes;        // hang up after so many bytes of a large file
    size_t wall;              // send nothing past this offset of a large file
    bool ignores_ranges;
    bool corrupts;
    const char *false_hash;
    unsigned store_delay_ms;

    // What happened:
    int requests;
    size_t store_bytes;
    char *hub_authorization, *store_authorization;

    GHashTable *files;
    GSocketListener *listener;
    GCancellable *stop;
    GThread *thread;
    guint16 store_port;
} mock_hub;

mock_hub *mock_hub_start(void);
void mock_hub_stop(mock_hub *hub);

// Adds or replaces a file, or removes it if `content` is NULL. *.safetensors counts as large.
void mock_hub_put(mock_hub *hub, const char *name, const char *content);
// The name of a file's blob, computed without the code under test.
char *mock_hub_hash(const mock_hub *hub, const char *name);
