#include "lake/names.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"

#define DEFAULT_SCHEMA "dbo"

Status lake_require_local(const char *location, Error *error) {
    size_t scheme_size = strcspn(location, ":/");
    if (!is_letter((uint8_t)location[0]) || strncmp(location + scheme_size, "://", 3) != 0) return SILT_OK;
    /* The rest of a URL can hold a secret. */
    error_format(error, "%.*s:// locations are not supported", (int)scheme_size, location);
    error_hint(error, "Give a path on this machine; a mounted share will do.");
    return SILT_UNSUPPORTED;
}

static bool is_name(Bytes name) {
    if (!name.size || name.size > LAKE_NAME_BYTES_MAX || utf8_valid_size(name) != name.size) return false;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        if (!is_letter(byte) && !is_digit(byte) && byte < 0x80 && !strchr("_- ", byte)) return false;
    }
    return text_trim(name).size == name.size;
}

Status lake_locate_table(const char *lake, const char *table, Arena *arena, const char **out, Error *error) {
    if (strchr(table, '/')) {
        *out = table;
        return lake_require_local(table, error);
    }
    const char *dot = strchr(table, '.'), *name = dot ? dot + 1 : table;
    Bytes schema = dot ? (Bytes){(const uint8_t *)table, (size_t)(dot - table)} : BYTES(DEFAULT_SCHEMA);
    if (!is_name(schema) || !is_name(bytes_of(name))) {
        error_format(error, "\"%s\" is not a table's name", table);
        error_hint(error,
                   "Use NAME or SCHEMA.NAME, each of at most %d bytes of letters, digits, _, - and inner spaces. "
                   "For a folder, give a path with a /, such as ./sales.",
                   LAKE_NAME_BYTES_MAX);
        return SILT_USAGE;
    }
    if (lake && !lake[0]) return error_set(error, SILT_USAGE, "--lake is empty");
    if (!lake) lake = getenv("SILT_LAKE");
    if (!lake) lake = "";
    TRY(lake_require_local(lake, error));
    const char *slash = lake[0] && lake[strlen(lake) - 1] != '/' ? "/" : "";
    *out = arena_format(arena, "%s%sTables/%.*s/%s", lake, slash, BYTES_FORMAT(schema), name);
    return arena_status(arena, error);
}
