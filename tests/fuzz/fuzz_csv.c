#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {data, size};
    unsigned choices = fuzz_take_choices(&input);
    ReadOptions options = {.on_error = choices & 1 ? ON_ERROR_SKIP_ROWS : ON_ERROR_HOLD,
                           .no_header = choices & 2,
                           .escape = choices & 4 ? "\\" : NULL,
                           .delimiter = choices & 8 ? "||" : NULL,
                           .skip_footer = choices & 16 ? 1 : 0,
                           .encoding = choices & 32 ? "windows-1252" : NULL};
    fuzz_read_twice("a.csv", input, &options);
    return 0;
}
