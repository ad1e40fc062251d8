// The interpreter's state, and what the files that run ops share.
//
// A fault jumps straight out of the run, so nothing here holds memory in a local variable: the
// machine knows all it has allocated.
#pragma once
#include "backend/interpret/interpret.h"
#include "ir/dialects/dialects.h"
#include <setjmp.h>

typedef struct Machine Machine;
typedef int64_t Index[DATUM_MAX_RANK];

// Why a value is not defined: one of these, or else the number of an Origin.
typedef uint8_t Taint;
enum { DEFINED, NEVER_WRITTEN, IN_FLIGHT, FIRST_ORIGIN, MAX_TAINT = UINT8_MAX };

// An op that gave an undefined value and, if it read that from memory, where it last did.
typedef struct {
  Op *op, *allocation;
  Taint cause; // DEFINED for poison
  int rank;
  Index index, sizes;
} Origin;

typedef enum {
  BUFFER_VALUE, // of a tensor or vector
  BUFFER_HEAP,
  BUFFER_STACK,
  BUFFER_GLOBAL,
  BUFFER_CONSTANT,
  BUFFER_CALLERS,
  BUFFER_OVERLAPPED, // by two arguments of a function that is marked `weft.disjoint`
} BufferKind;

typedef struct {
  int references;
  BufferKind kind;
  char *bytes;
  Taint *shadow; // one for each byte
  int64_t size;
  int64_t creation_step; // the step at which it was made
  Op *made_by, *freed_by;
  uint64_t address; // as the program sees it; 0 until it asks
} Buffer;

// A vector, tensor or memref. Only a memref's elements change while anything else can see them.
typedef struct {
  int references;
  Buffer *buffer;
  int64_t element_size;
  Datum d;
} View;

// What an SSA value holds.
typedef struct {
  union {
    Scalar bits;
    View *view;
    Op *function;
  };
  Taint taint;
  bool is_view;
} RuntimeValue;

// An op with what is looked up just once.
typedef struct Instruction Instruction;
typedef void Handler(Machine *m, Op *op, Instruction *decoded);
struct Instruction {
  Handler *run;
  Op *op;
  Values dead_after; // the views that nothing needs afterwards
  union {
    ScalarOp scalar;
    RuntimeValue constant;
    AppliedMap applied;
    AffineAccess access;
    Op *callee;
  };
};

typedef struct {
  SPAN(Instruction) instructions;
  Op *terminator; // which the op around the block looks after
} Code;

// Each file has a table of these, which ends with an empty one.
typedef struct {
  const OpDef *def;
  Handler *run, *decode;
} OpSemantics;
extern const OpSemantics scalar_semantics[], control_semantics[], call_semantics[],
    parallel_semantics[], memref_semantics[], dma_semantics[], view_semantics[], tensor_semantics[],
    linalg_semantics[], vector_shape_semantics[], vector_memory_semantics[],
    vector_math_semantics[], relayout_semantics[], ml_program_semantics[];

typedef struct {
  int slot;      // in its function's frame
  Op *last_user; // the op that may take the value over, as nothing else needs it by then
} ValueInfo;

typedef struct Allocation {
  struct Allocation *previous, *next;
} Allocation;

typedef struct Caller {
  Op *call;
  struct Caller *outer;
} Caller;

typedef struct {
  View *source, *snapshot, *target;
  char *tag;
  int64_t source_start, target_start, source_stride, target_stride, run;
} PendingDma;

// A memref that is the element of another. Memory holds its index among these.
typedef struct {
  RuntimeValue value;
  int64_t step; // at which it was first stored
} StoredMemref;

struct Machine {
  RuntimeValue *frame;
  ValueInfo *values; // by id
  Op *op;            // that is running
  int64_t steps, max_steps;
  VEC(View *) temporaries; // released when the op that made them ends
  const InterpretOptions *options;
  Context *ctx;
  Arena arena;
  Allocation allocations;
  Map semantics, codes, frame_sizes, globals, symbols, taints;
  VEC(Origin) origins;
  VEC(PendingDma) dmas; // DMAs that nothing has waited for
  VEC(StoredMemref) stored_memrefs;
  Map stored_indices;   // View -> one more than its index in `stored_memrefs`
  const int64_t *point; // of the innermost linalg op
  View *mask;           // of the vector.mask around the running op
  Caller *caller;
  Op *leaked;
  uint64_t random;
  uint64_t end_address; // of the buffers that have one
  uintptr_t stack_base;
  RunStatus status;
  jmp_buf exit;
};

// faults.c. These report at the running op, and end the run.
PRINTF_LIKE(3)
[[noreturn]] void stop_machine(Machine *m, RunStatus status, const char *format, ...);
#define fault(m, ...) stop_machine(m, RUN_FAULTED, __VA_ARGS__)
[[noreturn]] void report_undefined(Machine *m, Taint taint, const char *reaches);
[[noreturn]] void report_out_of_bounds(Machine *m, const View *view, const int64_t *index);
[[noreturn]] void report_freed(Machine *m, const Buffer *buffer, const char *what);
// The taint of poison that the running op makes.
Taint make_poison_taint(Machine *m);
// The taint of what it reads from memory that is NEVER_WRITTEN or IN_FLIGHT.
Taint taint_of_read(Machine *m, Taint cause, const View *view, const int64_t *index);
// These give interned text.
const char *format_index(Machine *m, Ints index);
const char *format_shape(Machine *m, const View *view);
void require_same_shape(Machine *m, const View *a, const View *b);
void require_rank(Machine *m, int rank);

// memory.c. Zeroed memory that lasts until it is given back or the run ends.
void *machine_allocate(Machine *m, int64_t size);
void machine_release(void *memory);
void view_release(Machine *m, View *view);
// Every view that is returned is a temporary: it lasts until the running op ends, unless a
// runtime_value holds it.
View *view_new(Machine *m, Type *type, Ints sizes, BufferKind kind, Taint taint);
View *view_of_buffer(Machine *m, Buffer *buffer, const Datum *datum);
// A defined value of a type with a static shape.
View *view_for_type(Machine *m, Type *type);
// Another view of the same elements, for the caller to adjust.
View *view_alias(Machine *m, const View *view);
// A row-major value with the same elements.
View *view_clone(Machine *m, const View *view);
// The value's elements in a view that `user` may change: a copy, unless nothing else can see them.
View *view_make_writable(Machine *m, Op *user, Value *value);
View *view_of_constant(Machine *m, Type *type, Attr *elements, BufferKind kind);
void buffer_free(Machine *m, Buffer *buffer);
void release_temporaries(Machine *m, int keep);

// access.c. Offsets are in elements, positions row-major. An element that is a vector or a
// memref is a view.
int64_t view_offset(Machine *m, const View *view, const int64_t *index);
// A vector op or a DMA needs this of its buffers even if it moves no element.
void require_accessible(Machine *m, const View *view, bool is_write);
char *view_address(Machine *m, const View *view, int64_t offset);
RuntimeValue view_load_at(Machine *m, const View *view, int64_t offset, const int64_t *index);
void view_store_at(Machine *m, const View *view, int64_t offset, RuntimeValue element_value);
RuntimeValue view_load(Machine *m, const View *view, const int64_t *index);
void view_store(Machine *m, const View *view, const int64_t *index, RuntimeValue element_value);
RuntimeValue view_get(Machine *m, const View *view, int64_t position);
void view_set(Machine *m, const View *view, int64_t position, RuntimeValue element_value);
void view_fill(Machine *m, const View *view, RuntimeValue element_value);
// Copies `count` adjacent elements, defined or not.
void view_move(Machine *m, const View *to, int64_t to_offset, const View *from, int64_t from_offset,
               int64_t count);
void view_copy(Machine *m, const View *to, const View *from);
// The taint of the first element that is not defined.
Taint view_taint(Machine *m, const View *view);

// views.c
// The box of these sizes from `offsets` on, which must lie within the view.
View *view_box(Machine *m, const View *view, const int64_t *offsets, const int64_t *sizes);
// What a slice op's offsets, sizes and strides select; these follow operand number `after`.
View *view_slice(Machine *m, Op *op, int after, const View *view, Type *slice_type);
View *view_permuted(Machine *m, const View *view, Ints permutation);
View *view_reshaped(Machine *m, View *view, Ints sizes);
// What is left after indexing the leading dims: a scalar if `type` is one.
RuntimeValue view_get_part(Machine *m, const View *view, Ints position, Type *type);
void view_set_part(Machine *m, const View *view, Ints position, RuntimeValue part);

// For a view whose sizes need not be those that the result's type states.
void set_checked_result(Machine *m, Op *op, View *view);

// decode.c
void register_semantics(Machine *m);
// Numbers the function's values, and returns how many there are.
int get_frame_size(Machine *m, Op *function);
const Code *get_block_code(Machine *m, Block *block);

// control.c
void run_code(Machine *m, const Code *code);
// Runs the blocks, whose entry arguments are bound. Returns the terminator that leaves the region.
Op *run_region(Machine *m, Region *region);
// Gives each runtime_value a reference, taking it from the value if `user` is the last to need
// that.
void take_values(Machine *m, Op *user, Values values, RuntimeValue *runtime_values);
// Hands those references over.
void bind_values(Machine *m, Values values, const RuntimeValue *runtime_values);
// Both at once, so the lists may share values.
void pass_values(Machine *m, Op *user, Values from, Values to);
// Runs a region on an index, and returns the one value that it yields.
RuntimeValue run_generator(Machine *m, Block *body, const int64_t *index);
// The iterations of a loop from `lower` up to `upper`, if it is not empty.
uint64_t count_iterations(Machine *m, int64_t lower, int64_t upper, int64_t step);

// calls.c. Takes over the arguments' references, and gives the results one each.
void call_function(Machine *m, Op *function, const RuntimeValue *arguments, RuntimeValue *results);
// Ends the life of stack memory made since `start_step`, where these values let it escape.
void close_stack_scope(Machine *m, int64_t start_step, const RuntimeValue *runtime_values,
                       int count);

// scalars.c
Handler run_elementwise, decode_elementwise;
// Applies an op with an evaluator and one result to scalars.
RuntimeValue compute_scalar(Machine *m, const OpDef *def, ScalarOp types, const RuntimeValue *in,
                            int count);
RuntimeValue combine_scalars(Machine *m, const OpDef *def, Type *type, RuntimeValue left,
                             RuntimeValue right);
void evaluate_map(Machine *m, AppliedMap applied, int64_t *results);
int64_t evaluate_expr(Machine *m, AffineExpr *expr, int num_dims, const int64_t *inputs);
// The greatest or least of the map's results.
int64_t evaluate_bound(Machine *m, AppliedMap applied, bool is_max);
void get_ints(Machine *m, Values values, int64_t *ints);
// Fills in each DYNAMIC from the next of `values`, and drops that from them.
void get_mixed(Machine *m, Ints statics, Values *values, int64_t *ints);

// vector_memory.c. Without a mask, every lane is on.
bool is_lane_enabled(Machine *m, const View *mask, int64_t lane);

// memref.c
View *get_global_view(Machine *m, Op *global);
// A new view of the op's result type, whose `?` sizes are its first operands.
View *view_for_result(Machine *m, Op *op, BufferKind kind, Taint taint);

static inline void count_steps(Machine *m, int64_t steps) {
  m->steps += steps;
  if (m->steps > m->max_steps) stop_machine(m, RUN_LIMIT_EXCEEDED, "the run takes too many steps");
}

static inline RuntimeValue wrap_scalar(Scalar bits) { return (RuntimeValue){.bits = bits}; }
static inline RuntimeValue wrap_view(View *view) {
  return (RuntimeValue){.view = view, .is_view = true};
}
static inline Ints view_shape(const View *view) { return datum_get_shape(&view->d); }
static inline int64_t view_count(const View *view) { return datum_count_elements(&view->d); }
static inline RuntimeValue *get_slot(Machine *m, Value *v) {
  return &m->frame[m->values[v->id].slot];
}
static inline RuntimeValue get_value(Machine *m, Value *value) { return *get_slot(m, value); }

static inline void release_value(Machine *m, RuntimeValue *runtime_value) {
  if (runtime_value->is_view) view_release(m, runtime_value->view);
  *runtime_value = (RuntimeValue){};
}

static inline void set_value(Machine *m, Value *value, RuntimeValue runtime_value) {
  RuntimeValue *slot = get_slot(m, value);
  if (runtime_value.is_view) runtime_value.view->references++;
  if (slot->is_view) view_release(m, slot->view);
  *slot = runtime_value;
}

static inline void set_result(Machine *m, Op *op, RuntimeValue runtime_value) {
  set_value(m, op_get_result(op), runtime_value);
}

static inline Scalar get_defined_bits(Machine *m, RuntimeValue runtime_value, const char *reaches) {
  if (runtime_value.taint) report_undefined(m, runtime_value.taint, reaches);
  return runtime_value.bits;
}

static inline int64_t get_int(Machine *m, Value *value) {
  return get_defined_bits(m, get_value(m, value), "an index, a size or a bound");
}

static inline Scalar get_condition(Machine *m, Value *value) {
  return get_defined_bits(m, get_value(m, value), "control flow");
}

static inline View *get_view(Machine *m, Value *value) {
  get_defined_bits(m, get_value(m, value), "an access");
  return get_value(m, value).view;
}

static inline View *get_operand_view(Machine *m, Op *op, int position) {
  return get_view(m, op_get_operand(op, position));
}
