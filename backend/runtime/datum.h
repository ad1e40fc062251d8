// A value at run time: an argument, a result or a global.
#pragma once
#include "ir/ir.h"
#include "ir/support/index.h"

enum { DATUM_MAX_RANK = 32 };

// A strided view of memory that it does not own. A scalar has rank 0; a vector is a dense array of
// its lanes.
typedef struct {
  Type *type;    // as declared: sizes may be `?`
  Type *element; // a scalar, or a vector in a memref or tensor of vectors
  char *data;
  int64_t offset; // like the strides, in elements
  int rank;
  int64_t sizes[DATUM_MAX_RANK], strides[DATUM_MAX_RANK];
} Datum;
typedef SPAN(Datum) Data;

// Whether a Datum can hold a value of this type.
bool datum_supports(Type *type);
// Whether no size is negative, and MAX_ELEMENT_COUNT is respected.
bool is_shape_within_limit(Ints sizes);
// Gives it these sizes, row-major strides and no offset. Returns the bytes that takes, or DYNAMIC
// unless they are within the limit.
int64_t datum_set_shape(Datum *datum, Ints sizes);
// Makes a value of a supported type, laid out as the type says, but for its memory. Returns how
// many bytes that needs, of which `before` come before `data`; DYNAMIC as above.
int64_t datum_lay_out(Datum *datum, Type *type, Ints sizes, int64_t *before);
// The same with zeroed memory that is aligned to 64 bytes.
// Returns false if it is larger than the machine's memory.
bool datum_new(Arena *arena, Type *type, Ints sizes, Datum *datum);
// A row-major copy.
Datum datum_copy(Arena *arena, const Datum *datum);
// Copies the elements between two values of one shape.
void datum_assign(const Datum *to, const Datum *from);

static inline Ints datum_get_shape(const Datum *datum) { return (Ints){datum->sizes, datum->rank}; }
static inline Type *datum_get_scalar_type(const Datum *d) {
  return type_get_element_or_self(d->element);
}
int64_t datum_count_elements(const Datum *datum);
// Whether the elements follow one another in row-major order.
bool datum_is_dense(const Datum *datum);
// How many elements from `data` the one at a row-major position is.
int64_t datum_get_element_offset(const Datum *datum, int64_t position);
// How many bytes into an element that is a vector one of its lanes is.
int64_t get_lane_byte_offset(Type *element, int64_t lane);

// These count scalars in row-major order, each lane of an element that is a vector as one.
int64_t datum_count_scalars(const Datum *datum);
char *datum_get_address(const Datum *datum, int64_t position);
Scalar datum_get(const Datum *datum, int64_t position);
void datum_set(const Datum *datum, int64_t position, Scalar value);

// The bytes from its lowest element to the end of its highest; none if it is empty.
typedef struct {
  char *begin, *end;
} Extent;
Extent datum_get_extent(const Datum *datum);
bool datum_overlaps(const Datum *a, const Datum *b);

// MLIR's memref descriptor, of 3 + 2 * rank words.
void datum_to_descriptor(const Datum *datum, int64_t *words);
Datum datum_from_descriptor(Type *element, int rank, const int64_t *words);

// The index of a row-major position.
void delinearize_position(int64_t position, Ints sizes, int64_t *index);
// Appends "[1, 2]".
void text_add_index(Text *text, Ints index);
