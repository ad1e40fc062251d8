// Typed spans (borrowed) and vectors (growable). Both have `items` and `count`.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define SPAN(T) \
  struct { \
    T *items; \
    int count; \
  }

// A zeroed vector is empty and ready. `span` views it as the span type S.
#define VEC_OF(T, S) \
  struct { \
    union { \
      struct { \
        T *items; \
        int count; \
      }; \
      S span; \
    }; \
    int capacity; \
  }
#define VEC(T) \
  struct { \
    T *items; \
    int count, unused, capacity; \
  }

// Frees a vector when it leaves scope: `SCOPED OpVec ops = {};`
#define SCOPED [[gnu::cleanup(vec_free)]]

// Frees the items of the vector that `vec` points to, and empties it.
void vec_free(void *vec);
void vec_reserve_bytes(void *vec, int count, size_t item_size);

#define vec_reserve(vec, n) \
  ((n) > (vec)->capacity ? vec_reserve_bytes(vec, n, sizeof *(vec)->items) : (void)0)
#define vec_push(vec, ...) \
  do { \
    typeof(*(vec)->items) pushed_ = (__VA_ARGS__); \
    vec_reserve(vec, (vec)->count + 1); \
    (vec)->items[(vec)->count++] = pushed_; \
  } while (0)
#define vec_append(vec, span) \
  do { \
    auto appended_ = (span); \
    for (int n_ = 0; n_ < appended_.count; n_++) vec_push(vec, appended_.items[n_]); \
  } while (0)
#define vec_pop(vec) ((vec)->items[--(vec)->count])
#define LAST(span) ((span).items[(span).count - 1])

// The `n` items of a span from `first` on, and all its items from `first` on.
#define SLICE(span, first, n) ((typeof(span)){(span).items + (first), (n)})
#define DROP(span, first) SLICE(span, first, (span).count - (first))

// The position of the first item that equals `expected`, or -1.
#define INDEX_OF(span, expected) \
  ({ \
    auto searched_ = (span); \
    int at_ = 0; \
    while (at_ < searched_.count && searched_.items[at_] != (expected)) at_++; \
    at_ < searched_.count ? at_ : -1; \
  })
#define CONTAINS(span, expected) (INDEX_OF(span, expected) >= 0)

// Binds `item` to a copy of each item, and `item##_index` to its position. The span is evaluated
// once, so the body must not grow it. `break` and `continue` work as usual.
#define FOR_EACH(item, span) \
  for (int item##_index = 0, item##_live = 1; item##_live; item##_live = 0) \
    for (auto item##_span = (span); item##_live; item##_live = 0) \
      for (typeof_unqual(*item##_span.items) item; \
           item##_index < item##_span.count && (item = item##_span.items[item##_index], 1); \
           item##_index++)

// A span of the listed items that lives as long as the enclosing block.
#define SPAN_LITERAL(S, T, ...) ((S){(T[]){__VA_ARGS__}, COUNT_OF(((T[]){__VA_ARGS__}))})

typedef SPAN(const int64_t) Ints;
typedef VEC_OF(int64_t, Ints) IntVec;
#define INTS(...) SPAN_LITERAL(Ints, int64_t, __VA_ARGS__)
#define NO_INTS ((Ints){})

bool ints_equal(Ints a, Ints b);
