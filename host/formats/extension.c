#include "host/formats/extension.h"

#include <glib.h>
#include <string.h>

bool qed_has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');
    for (; dot && extensions && *extensions; extensions++)
        if (g_ascii_strcasecmp(dot, *extensions) == 0)
            return true;
    return false;
}

bool qed_extension_names_format(const char *path)
{
    static const char *const well_known[] = {
        ".csv", ".json",  ".parquet",  ".yaml",    ".xls", ".xlsx", ".ods",           // data
        ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".tmx", ".po",   ".hter", ".tags", // translation
        ".htm", ".html",  ".xml",      ".md",      ".doc", ".docx", ".pdf",           // documents
        ".gz",  ".bz2",   ".xz",       ".zst",     ".zip", NULL};
    return qed_has_extension(path, well_known);
}
