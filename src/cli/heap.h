/* heap.h: how this process's allocator takes memory from the system. A library has no business choosing that. */
#pragma once

/* Call it before any thread starts. */
void heap_set_up(void);
