#include "source/kind.h"

#include "base/text.h"

typedef struct {
    const char *extension;
    int meaning;
} Extension;

static const Extension packings[] = {{".gz", PACKING_GZIP}, {".gzip", PACKING_GZIP}};
static const Extension formats[] = {
    {".csv", FORMAT_CSV}, {".tsv", FORMAT_CSV}, {".psv", FORMAT_CSV}, {".txt", FORMAT_CSV}};

/* Cuts off the extension that it knows, if any. */
static int take_extension(Bytes *name, const Extension *known, size_t known_count) {
    const uint8_t *dot = memrchr(name->data, '.', name->size);
    for (size_t i = 0; dot && i < known_count; i++) {
        if (!text_is_word(bytes_from(*name, (size_t)(dot - name->data)), known[i].extension)) continue;
        name->size = (size_t)(dot - name->data);
        return known[i].meaning;
    }
    return 0;
}

FileKind file_kind(const char *path, const ReadOptions *options) {
    Bytes name = bytes_of(path);
    Packing packing = take_extension(&name, packings, COUNT_OF(packings));
    return (FileKind){options->format ? options->format : take_extension(&name, formats, COUNT_OF(formats)), packing};
}
