#include "ir/support/spelling.h"

#include <string.h>

#include "ir/support/vec.h"

enum { MAX_WORD = 96 };

// Damerau-Levenshtein distance: insertions, deletions, substitutions and transpositions cost 1.
static size_t compute_edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  size_t rows[3][MAX_WORD + 1] = {};
  for (size_t j = 0; j <= b_size; j++) rows[0][j] = j;
  for (size_t i = 1; i <= a_size; i++) {
    size_t *row = rows[i % 3], *previous_row = rows[(i + 2) % 3],
           *second_previous_row = rows[(i + 1) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b_size; j++) {
      row[j] =
          MIN(MIN(previous_row[j], row[j - 1]) + 1, previous_row[j - 1] + (a[i - 1] != b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = MIN(row[j], second_previous_row[j - 2] + 1);
    }
  }
  return rows[a_size % 3][b_size];
}

void spelling_consider(Spelling *spelling, const char *candidate) {
  size_t word_size = strlen(spelling->word), size = strlen(candidate);
  if (word_size > MAX_WORD || size > MAX_WORD) return;
  size_t distance = compute_edit_distance(spelling->word, word_size, candidate, size);
  if (distance > MIN(1 + word_size / 5, 4) || distance >= word_size) return;
  if (spelling->best && distance >= spelling->distance) return;
  spelling->best = candidate;
  spelling->distance = distance;
}
