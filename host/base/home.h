#pragma once

// The folder of qed's own caches: $QED_HOME, or else qed/ in the XDG cache folder.
const char *qed_home(void);
