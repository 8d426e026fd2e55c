/* archive.h: a zip file as a Store that can only be listed and read. Borrows the store and the object that it is in.
 * Reading a member from start to end is quick; going back starts it again. Its checksum is checked as its end is read.
 * Threads: one at a time. Failures name no file, and SILT_CHANGED passes through. */
#pragma once

#include "store/store.h"

/* SILT_CORRUPT if it is no zip; SILT_LIMIT if it claims to hold past the limits; SILT_UNSUPPORTED if encrypted. */
MUST_USE Status archive_store_open(Store *outer, const StoreObject *object, Store **out, Error *error);
