/* suggest.h: finds the word that a mistyped one was meant to be. Start with (Suggestion){typed}, and offer each. */
#pragma once

#include <stddef.h>

enum { SUGGESTION_SIZE = 48 };

typedef struct {
    const char *typed;
    char best[SUGGESTION_SIZE]; /* Empty while nothing is near. */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *word, size_t size);
