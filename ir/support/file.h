// Reading and writing whole files. A call that returns false leaves the cause in errno.
#pragma once
#include "ir/support/text.h"
#include "ir/support/vec.h"

// Borrowed memory.
typedef struct {
  const char *bytes;
  size_t size;
} Bytes;
typedef SPAN(const Bytes) BytesSpan;
typedef VEC_OF(Bytes, BytesSpan) BytesVec;
#define BYTES_SPAN(...) SPAN_LITERAL(BytesSpan, Bytes, __VA_ARGS__)

// Closes a descriptor, unless it is negative, when it leaves scope.
void descriptor_close(const int *descriptor);
#define SCOPED_DESCRIPTOR [[gnu::cleanup(descriptor_close)]] int

// A new file in memory, or -1. Its descriptor is never that of a closed standard stream.
int create_memory_file(const char *name);
// Appends all that is left to read.
bool descriptor_read(int descriptor, Text *contents);
bool descriptor_write(int descriptor, const void *bytes, size_t size);
// Maps a whole regular file that is not empty, for reading.
bool descriptor_map(int descriptor, Bytes *mapping);
// Does nothing for a zeroed `mapping`.
void bytes_unmap(Bytes *mapping);
// Asks for huge pages in a range that is about to be filled: page faults would take most of the
// time.
void advise_huge_pages(void *start, size_t size);
