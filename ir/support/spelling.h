// "Did you mean": the candidate with the minimum edit distance to a misspelled word.
#pragma once
#include <stddef.h>

// Start with `Spelling spelling = {word};`, then offer each candidate.
typedef struct {
  const char *word;
  const char *best; // null while nothing is near enough
  size_t distance;
} Spelling;

void spelling_consider(Spelling *spelling, const char *candidate);
