#include "ir/support/vec.h"
#include "ir/support/arena.h"
#include <stdlib.h>
#include <string.h>

typedef VEC(void) __attribute__((may_alias)) AnyVec;

void vec_free(void *vec) {
  free(((AnyVec *)vec)->items);
  memset(vec, 0, sizeof(AnyVec));
}

void vec_reserve_bytes(void *vec, int count, size_t item_size) {
  AnyVec *any = vec;
  any->capacity = (int)MIN(MAX(MAX(count, 8), 2 * (int64_t)any->capacity), INT32_MAX);
  any->items = must_realloc(any->items, (size_t)any->capacity * item_size);
}

bool ints_equal(Ints a, Ints b) {
  return a.count == b.count && (!a.count || !memcmp(a.items, b.items, sizeof *a.items * a.count));
}
