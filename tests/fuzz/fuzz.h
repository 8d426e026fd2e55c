/* fuzz.h: what the targets share. A refusal is a right answer; a finding is a crash, a leak, a hang or a broken ASSERT.
 */
#pragma once

#include "source/options.h"
#include "store/store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* For a call that no input can make fail. It uses a variable named `error`. */
#define MUST(call) fuzz_must((call), &error)
void fuzz_must(Status status, const Error *error);

/* Takes the input's first byte, which picks the kernels. Returns six further bits of it, for choosing options. */
unsigned fuzz_take_choices(Bytes *input);
/* One thread, and the same for every input. */
Job *fuzz_job(void);
/* A store in memory with this one file. */
Store *fuzz_store(const char *path, Bytes content);

/* Reads a file whose name gives its format: once for the evidence, and once with the columns that this calls for. */
void fuzz_read_twice(const char *path, Bytes content, const ReadOptions *options);
