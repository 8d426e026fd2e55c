#include "store/archive.h"

Status archive_store_open(Store *outer, const StoreObject *object, Store **out, Error *error) {
    (void)outer, (void)object;
    *out = NULL;
    return error_set(error, SILT_UNSUPPORTED, "silt does not read zip files");
}
