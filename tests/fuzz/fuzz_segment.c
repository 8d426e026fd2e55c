/* The input is a ledger's segment without its checksum, which the target adds. What decodes must survive a round trip.
 */
#include <stdlib.h>
#include <xxhash.h>

#include "fuzz.h"
#include "ingest/segment.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = malloc(size + sizeof(uint64_t)); /* A Buffer's padding would hide a read past the end. */
    ASSERT(bytes);
    memcpy(bytes, data, size);
    store_u64(bytes + size, XXH3_64bits(data, size));
    Buffer once = {0}, twice = {0};
    Arena arena = {0};
    Segment segment;
    Error error;
    if (segment_decode((Bytes){bytes, size + sizeof(uint64_t)}, &arena, &segment, &error) == SILT_OK) {
        segment_encode(&segment, &once);
        MUST(segment_decode(buffer_bytes(&once), &arena, &segment, &error));
        segment_encode(&segment, &twice);
        ASSERT(bytes_equal(buffer_bytes(&once), buffer_bytes(&twice)));
    }
    free(bytes);
    arena_free(&arena);
    buffer_free(&once);
    buffer_free(&twice);
    return 0;
}
