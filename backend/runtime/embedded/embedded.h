// The run-time support that is part of generated code, so that an object needs no library of
// Weft's. The build compiles each file of this directory to assembly, and the emitter appends those
// that a module calls. They share its symbol table, so even static names start with `weft_`.
#pragma once
#include "backend/emit/abi.h"

// Objects that were compiled separately share one copy of each.
#define EMBEDDED [[gnu::weak, gnu::visibility("hidden")]]

// buffers.c. Inside compiled code, the `allocated` field of a memref is a handle: the address of a
// BufferRecord, with the record's generation in the top 16 bits. If those are 0, it is a plain
// pointer, to storage that is proven to be used correctly or that belongs to foreign code.
typedef enum {
  BUFFER_ON_STACK = 1 << 0,
  BUFFER_STATIC = 1 << 1,
  BUFFER_READ_ONLY = 1 << 2,
  BUFFER_BORROWED = 1 << 3, // from a checked call's caller, so never freed
  BUFFER_EXPORTED = 1 << 4, // foreign code may own it, so a fault does not free it
  BUFFER_ALIASED = 1 << 5,  // plain pointers to it may be in use, so it lasts until the call ends
} BufferFlag;

enum { GENERATION_SHIFT = 48 };

struct BufferRecord {
  uint64_t generation; // grows when the buffer is freed
  uint64_t flags;
  void *block; // to free; null once it is
  char *begin, *end;
  BufferRecord *next;      // of the call's records
  BufferRecord *successor; // in the free list, or in an alloca's scope
};

// The extent counts bytes from the memref's aligned pointer.
typedef struct {
  int64_t is_live, is_writable, begin, end;
} BufferInfo;

typedef enum { FREE_DONE, FREE_REPEATED, FREE_OF_STACK, FREE_OF_GLOBAL } FreeStatus;

// Returns a handle, or null after freeing `block` if memory is exhausted. An alloca also joins the
// list at `scope`, which is null for other buffers.
EMBEDDED void *weft_track_allocation(CallState *state, void *block, char *begin, char *end,
                                     BufferRecord **scope);
// Returns a handle for the elements of a memref argument, or null if memory is exhausted.
EMBEDDED void *weft_track_argument(CallState *state, int64_t rank, const int64_t *descriptor,
                                   int64_t element_bytes, uint64_t flags);
// With `defers`, a plain pointer is freed when the call ends, and only once.
EMBEDDED int64_t weft_free_buffer(CallState *state, void *handle, uint64_t defers);
// Frees the allocas that have joined `scope` since it was `mark`.
EMBEDDED void weft_release_scope(CallState *state, BufferRecord **scope, BufferRecord *mark);
// Adds `flags` to the buffer, and returns the `allocated` field that foreign code expects.
EMBEDDED void *weft_export_buffer(void *handle, uint64_t flags);
EMBEDDED void weft_query_buffer(void *handle, char *aligned, BufferInfo *info);

// environment.c. Compiled code runs in the default floating-point environment.
EMBEDDED void weft_enter_call(void *saved_environment);
EMBEDDED void weft_leave_call(const void *saved_environment);
enum { SAVED_ENVIRONMENT_BYTES = 64 };

// faults.c. Only the first fault of a call is recorded. `format` is printf's, and takes `words`.
enum { MAX_FAULT_WORDS = 16 };
EMBEDDED void weft_record_fault(CallState *state, const char *file, int line, int column,
                                const char *format, const int64_t words[MAX_FAULT_WORDS]);
// Replaces the op index that a kernel has recorded as the line by that row of `table`.
EMBEDDED void weft_locate_fault(CallState *state, const KernelLocation *table);
// Prints the fault if `handler` is null.
EMBEDDED void weft_report_fault(const CallState *state,
                                void (*handler)(const char *, int, int, const char *));

// heap.c: returns a block for `free`, or null. One of half a huge page or more gets huge pages.
enum { HUGE_PAGE = 2 << 20 };
EMBEDDED void *weft_allocate(uint64_t bytes, uint64_t alignment);

// stack.c: whether the calling thread's stack has `bytes` left.
EMBEDDED int64_t weft_has_stack(uint64_t bytes);

// threads.c: calls `body(shared)` on each thread of one of libgomp's teams.
EMBEDDED void weft_run_parallel(void (*body)(void *), void *shared);
// The same for a loop of `count` iterations under work stealing. The first word of `shared` is set
// to the `queues` for weft_take_iterations.
EMBEDDED void weft_run_work_stealing(void (*body)(void *), void *shared, int64_t count);
// Returns the first of the calling thread's next iterations, and sets `*end`. The two are equal
// once all iterations have been taken.
EMBEDDED int64_t weft_take_iterations(void *queues, int64_t *end);
// Between these, the calling thread's loops share one parallel region, in which the other threads
// spin. Either does nothing if it is repeated.
EMBEDDED void weft_open_region();
EMBEDDED void weft_close_region();
// How many threads these would ask for.
EMBEDDED int64_t weft_get_thread_count();

// processor.c: how many of the architecture's instruction sets the processor supports.
EMBEDDED extern int weft_instruction_set_count;
// An entry point jumps here in place of its body. The result is 0 in either kind of register.
typedef struct {
  int64_t integer;
  double real;
} ZeroResult;
EMBEDDED ZeroResult weft_report_missing_instructions(const char *file, int line, int column,
                                                     const char *message);
