#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_read_twice("a.zip", (Bytes){data, size}, &(ReadOptions){0});
    return 0;
}
