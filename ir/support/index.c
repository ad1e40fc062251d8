#include "ir/support/index.h"

bool index_increment(int64_t *index, Ints sizes) {
  for (int d = sizes.count - 1; d >= 0; d--) {
    if (++index[d] < sizes.items[d]) return true;
    index[d] = 0;
  }
  return false;
}
