#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "store/memory.h"

void fuzz_must(Status status, const Error *error) {
    if (status == SILT_OK) return;
    fprintf(stderr, "this should not have failed: %s\n", error->message);
    abort();
}

unsigned fuzz_take_choices(Bytes *input) {
    unsigned choices = input->size ? input->data[0] : 0;
    *input = bytes_from(*input, MIN(input->size, 1));
    if (!cpu_force_isa((Isa)(choices % ISA_COUNT))) cpu_force_isa(ISA_PLAIN);
    return choices / ISA_COUNT;
}

Job *fuzz_job(void) {
    static Job *job;
    Error error;
    if (!job) MUST(job_open(&(JobSettings){.thread_count = 1, .seed = 1}, &job, &error));
    return job;
}

Store *fuzz_store(const char *path, Bytes content) {
    Store *store;
    Error error;
    MUST(memory_store_open(NULL, &store, &error));
    MUST(memory_store_put(store, path, content, &error));
    return store;
}
