#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {data, size};
    unsigned choices = fuzz_take_choices(&input);
    ReadOptions options = {.on_error = choices & 1 ? ON_ERROR_SKIP_ROWS : ON_ERROR_HOLD,
                           .exclude = {(const char *[]){"name"}, choices & 2 ? 1 : 0},
                           .types = {(const char *[]){"id=integer"}, choices & 4 ? 1 : 0}};
    fuzz_read_twice("a.parquet", input, &options);
    return 0;
}
