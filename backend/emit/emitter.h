// What the files of the emitter share. It walks each function once, and records for libgccjit a few
// statements for each op.
#pragma once
#include "backend/emit/gcc.h"
#include "backend/runtime/embedded/embedded.h"
#include "backend/target/target.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/mixed.h"
#include "ir/dialects/weft/tracking.h"
#include "ir/dialects/weft/weft.h"

typedef SPAN(Rvalue *) Rvalues;
typedef VEC_OF(Rvalue *, Rvalues) RvalueVec;

typedef SPAN(GccType *) GccTypes;
typedef VEC_OF(GccType *, GccTypes) GccTypeVec;
#define RVALUES(...) SPAN_LITERAL(Rvalues, Rvalue *, __VA_ARGS__)
#define GCC_TYPES(...) SPAN_LITERAL(GccTypes, GccType *, __VA_ARGS__)
#define NO_RVALUES ((Rvalues){})

// How a value is held in GCC's.
//   A scalar is one part. An integer is unsigned and zero-extended, and f16 and bf16 are their
//   bits. A vector is its lanes in row-major order, cut into registers; the last may have idle
//   lanes. Each
//     lane of an i1 vector is all ones or all zeros, and as wide as what was compared.
//   A ranked memref is the fields of its descriptor.
//   An unranked memref is one struct with its rank and its descriptor.
typedef struct {
  Type *type;
  Rvalues parts;
  int lane_bytes;
} LoweredValue;

enum { FIELD_ALLOCATED, FIELD_ALIGNED, FIELD_OFFSET, FIELD_SIZES };
enum { WORD_BYTES = 8, MASK_LANE_BYTES = 4, BUFFER_ALIGNMENT = 64 };
enum { MAX_STACK_BYTES = 64 << 10 }; // for the allocas of one function

// A value that is assigned more than once.
typedef struct {
  LoweredValue lowered;
  Lvalue **locals;
} Variable;
typedef SPAN(Variable) Variables;

// The GCC function that is being filled.
typedef struct {
  GccFunction *function;
  GccBlock *block;            // where the next statement goes
  GccBlock *prologue, *body;  // the prologue stays open until the end
  GccBlock *cancelled;        // records that fault for all cancellation points; may be null
  GccBlock *exit;             // releases what the function owns, and returns
  Rvalue *state;              // points to the CallState
  Rvalue *results;            // points to where they go
  Op *outlined;               // the loop that this function was made for, if any
  Rvalue *owners;             // of heap blocks, which are freed at the exit
  Lvalue *scope;              // the list of the BufferRecords of its allocas
  Rvalue *saved_environment;  // in an entry point, the caller's floating-point environment
  Rvalue *cancellation_slots; // see emit_cancellation_point; null until the first
  Rvalue *fault_words;        // room for the numbers in a message
  int64_t stack_bytes;
  bool reports_faults; // at the exit, to the handler
  bool has_streamed;
  bool outlines_loops; // set outside the loops of a large function
} Frame;

typedef struct {
  Gcc gcc;
  Context *ctx;
  Module *module;
  const EmitOptions *options;
  Arena arena;
  Frame *frame;
  gcc_jit_location *loc;
  LoweredValue *lowered_values; // by the ids of values
  Map handlers;                 // OpDef -> OpHandler
  Map symbols;                  // for symbol_resolve
  Map named;        // interned name -> the GCC type, function or variable that was made for it
  Map made;         // function, global or block of the IR, or a local allocation -> its GCC object
  OpVec pending;    // functions that are declared and not yet filled
  Map stack_usages; // of functions; see stack.c
  int num_names, num_allocations;
  int data_file; // that the assembler includes large initializers from; -1 until there is one
  bool has_failed;
  bool exposes_descriptors; // foreign code may read the memrefs that are stored in memory
  GccType *void_type, *word, *pointer;
} Emitter;

// Calls libgccjit, and makes one of its objects at the current location. Both use `e`.
#define GCC(name, ...) e->gcc.name(__VA_ARGS__)
#define NEW(name, ...) e->gcc.context_new_##name(e->gcc.jit, e->loc, __VA_ARGS__)

typedef struct {
  const OpDef *def;
  void (*emit)(Emitter *e, Op *op);
} OpHandler;
// Each ends with an empty row.
extern const OpHandler control_handlers[], call_handlers[], memory_handlers[],
    allocation_handlers[], lane_handlers[];

// statements.c: expressions and statements.
GccType *get_unsigned_type(Emitter *e, int bytes);
GccType *get_signed_type(Emitter *e, int bytes);
GccType *get_rvalue_type(Emitter *e, Rvalue *value);
Rvalue *new_integer(Emitter *e, GccType *type, int64_t value);
Rvalue *new_word(Emitter *e, int64_t value);
Rvalue *new_null_pointer(Emitter *e);
Rvalue *new_string(Emitter *e, const char *text);
Rvalue *new_cast(Emitter *e, Rvalue *value, GccType *type);
Rvalue *new_bitcast(Emitter *e, Rvalue *value, GccType *type);
#define BINARY(op, a, b) new_binary(e, GCC_JIT_BINARY_OP_##op, a, b)
Rvalue *new_binary(Emitter *e, enum gcc_jit_binary_op op, Rvalue *a, Rvalue *b);
#define COMPARE(op, a, b) NEW(comparison, GCC_JIT_COMPARISON_##op, a, b)
Rvalue *is_nonzero(Emitter *e, Rvalue *value);
// `pointer` plus a number of bytes.
Rvalue *advance_pointer(Emitter *e, Rvalue *pointer, Rvalue *bytes);
// The memory at a constant number of bytes from `pointer`, which need not be aligned.
Lvalue *dereference_at(Emitter *e, GccType *type, Rvalue *pointer, int64_t bytes);
Rvalue *load_at(Emitter *e, GccType *type, Rvalue *pointer, int64_t bytes);
void store_at(Emitter *e, Rvalue *value, Rvalue *pointer, int64_t bytes);
Rvalue *take_address(Emitter *e, Lvalue *lvalue);
Rvalue *read_lvalue(Emitter *e, Lvalue *lvalue);
const char *make_unique_name(Emitter *e, const char *stem);
Lvalue *new_local(Emitter *e, GccType *type);
// The address of new stack memory.
Rvalue *new_buffer(Emitter *e, int64_t bytes, int alignment);
void add_assignment(Emitter *e, Lvalue *lvalue, Rvalue *value);
// Evaluates it here, into a local.
Rvalue *assign_temporary(Emitter *e, Rvalue *value);
void add_evaluation(Emitter *e, Rvalue *value);
Rvalue *emit_conditional(Emitter *e, Rvalue *condition, Rvalue *if_true, Rvalue *if_false);
GccBlock *new_block(Emitter *e);
// These end the current block.
void add_jump(Emitter *e, GccBlock *to);
void add_branch(Emitter *e, Rvalue *condition, GccBlock *if_true, GccBlock *if_false);
// Ends it with a jump to `to`, and goes on there.
void continue_at(Emitter *e, GccBlock *to);
// Goes on in a block that runs if the condition holds. Returns the block for the other case.
GccBlock *begin_if(Emitter *e, Rvalue *condition);
GccBlock *begin_unlikely(Emitter *e, Rvalue *condition);
GccFunction *new_function(Emitter *e, enum gcc_jit_function_kind kind, const char *name,
                          GccType *result, GccTypes parameters);
Rvalue *get_parameter(Emitter *e, int position);
Rvalue *new_call(Emitter *e, GccFunction *function, Rvalues arguments);
// Calls a function of a system library, whose parameters have the types of the arguments.
Rvalue *call_library(Emitter *e, const char *name, GccType *result, Rvalues arguments);
Rvalue *new_function_pointer(Emitter *e, GccFunction *function);
Rvalue *call_pointer(Emitter *e, Rvalue *function, GccType *result, Rvalues arguments);
// Casts the arguments as the builtin needs.
Rvalue *call_builtin(Emitter *e, const char *name, Rvalues arguments);
// Atomically replaces an integer if it is `expected`. Returns what was there.
Rvalue *compare_exchange(Emitter *e, Rvalue *address, int bytes, Rvalue *expected, Rvalue *desired);
// Adds the instruction. `result` may be null.
void add_instruction(Emitter *e, const Instruction *instruction, Lvalue *result, Rvalues operands);

// values.c: values of the IR.
GccType *get_scalar_type(Emitter *e, Type *scalar);
bool type_is_compilable(Type *type);
void append_part_types(Emitter *e, Type *type, GccTypeVec *types);
// The parts that the type determines are set, and the others are null. `part_types` must be empty,
// and receives the types of all.
LoweredValue lower_static_parts(Emitter *e, Type *type, GccTypeVec *part_types);
// The parts are still to be set.
LoweredValue new_lowered(Emitter *e, Type *type, int num_parts);
LoweredValue new_single_lowered(Emitter *e, Type *type, Rvalue *part);
// Takes its parts off the front of `parts`, which have the types of append_part_types.
LoweredValue take_lowered(Emitter *e, Type *type, Rvalues *parts);
void append_parts(Emitter *e, LoweredValue lowered, RvalueVec *parts);
LoweredValue get_lowered(Emitter *e, Value *value);
// Whether it is a constant, which needs no definition.
bool is_inline_constant(Value *value);
// The only part.
Rvalue *get_scalar(Emitter *e, Value *value);
void define_value(Emitter *e, Value *value, LoweredValue lowered);
void define_scalar(Emitter *e, Value *value, Rvalue *scalar);
Rvalue *new_scalar_constant(Emitter *e, Type *type, Scalar value);
Variable new_variable(Emitter *e, Type *type);
void set_variable(Emitter *e, Variable variable, LoweredValue lowered);
// Defines each value as a new variable.
Variables define_variables(Emitter *e, Values values);
// Reads all values before it assigns any.
void set_variables(Emitter *e, Variables variables, Values values);
// These pass parts through memory, in a private layout. The address moves past them.
int64_t get_packed_size(Emitter *e, Types types);
// Leaves the slot of a null part unwritten.
void pack_value(Emitter *e, LoweredValue lowered, Rvalue *buffer, int64_t *offset);
LoweredValue unpack_value(Emitter *e, Type *type, Rvalue *buffer, int64_t *offset);

// scalars.c
// An elementwise op on one lane. Returns null if the op is not in the core.
Rvalue *emit_scalar_op(Emitter *e, Op *op, Rvalue **operands);
// The scalar's integer in a signed type of its storage size.
Rvalue *as_signed(Emitter *e, Type *type, Rvalue *value);
// An integer of any GCC type, cut to `type`.
Rvalue *wrap_to_width(Emitter *e, Type *type, Rvalue *value);
static inline bool fills_storage(Type *scalar) {
  return scalar->width == 8 * type_get_storage_size(scalar);
}
// GCC's operator for an op whose operands need no preparation but `is_signed`.
bool find_operator(const OpDef *def, enum gcc_jit_binary_op *op, bool *is_signed);
// The libm function for an op on f64 that has no instruction, or null.
const char *get_math_function(const OpDef *def);

// lanes.c: moving the lanes of vectors.
int get_lane_count(Type *vector);
int register_bytes(Emitter *e, LoweredValue vector);
// The parts are still to be set.
LoweredValue new_vector(Emitter *e, Type *type, int lane_bytes);
int get_default_lane_bytes(Type *vector);
GccType *register_type(Emitter *e, GccType *lane, int lane_bytes, int bytes);
GccType *get_part_type(Emitter *e, LoweredValue vector);
// One of the `count` pieces of a register.
Rvalue *extract_subregister(Emitter *e, Rvalue *whole, GccType *subregister_type, int count,
                            int position);
// A copy that GCC cannot see through. It would else follow each lane through a network of shuffles,
// and move it on its own.
Rvalue *emit_opaque_copy(Emitter *e, Rvalue *value);
Rvalue *emit_lane(Emitter *e, LoweredValue vector, int lane);
// With one scalar, that fills all lanes.
LoweredValue vector_from_lanes(Emitter *e, Type *type, int lane_bytes, Rvalues lanes);
// Lane i of the result is lane picks[i] of all the sources in a row, or anything if negative.
LoweredValue shuffle_lanes(Emitter *e, Type *type, const LoweredValue *sources, Ints picks);
LoweredValue shuffle_strided(Emitter *e, Type *type, const LoweredValue *sources, int first,
                             int stride);
// The same bits as a vector of another type and the same size.
LoweredValue reinterpret_vector(Emitter *e, LoweredValue vector, Type *type);

// The same, for lanes that may be picked: GCC would look for them in the old type.
LoweredValue regroup_lanes(Emitter *e, LoweredValue vector, Type *type);

// vectors.c
void emit_elementwise(Emitter *e, Op *op);
// An i1 vector with lanes of that size. Any other value stays as it is.
LoweredValue resize_mask(Emitter *e, LoweredValue mask, int lane_bytes);

// memory.c
// Puts in the constants that the type states.
LoweredValue lower_memref(Emitter *e, Type *type, Rvalues fields);
GccType *get_unranked_type(Emitter *e);
enum { UNRANKED_BYTES = WORD_BYTES * (1 + FIELD_SIZES + 2 * 32) };
// The address of a copy of an unranked memref: its rank, then its descriptor.
Rvalue *spill_unranked(Emitter *e, LoweredValue memref);
static inline Rvalue *get_memref_size(LoweredValue memref, int dim) {
  return memref.parts.items[FIELD_SIZES + dim];
}
static inline Rvalue **get_memref_stride(LoweredValue memref, int dim) {
  return &memref.parts.items[FIELD_SIZES + type_get_rank(memref.type) + dim];
}
// FIELD_ALLOCATED or FIELD_ALIGNED, also of an unranked memref.
Rvalue *emit_memref_pointer(Emitter *e, LoweredValue memref, int field);
// Its pointers are null, and what else the type leaves open is as for a new buffer.
LoweredValue create_row_major_memref(Emitter *e, Type *type, Values dynamic_sizes);
// These take values as buffers and MLIR's C ABI hold them. The descriptor of a stored unranked
// memref is on the heap.
LoweredValue load_value(Emitter *e, Type *type, Rvalue *address);
void store_value(Emitter *e, LoweredValue lowered, Rvalue *address);

// allocation.c
// The bytes that a new buffer of this type needs; DYNAMIC unless that is a constant.
int64_t get_static_bytes(Type *memref);
void free_owned_memory(Emitter *e);

// embedded.c
typedef enum {
  RUNTIME_BUFFERS,
  RUNTIME_ENVIRONMENT,
  RUNTIME_FAULTS,
  RUNTIME_HEAP,
  RUNTIME_PROCESSOR,
  RUNTIME_STACK,
  RUNTIME_THREADS
} RuntimeUnit;
// Adds lines outside of any function.
void add_assembly(Emitter *e, const char *lines);
void embed_runtime_unit(Emitter *e, RuntimeUnit unit);
// Calls a function of `unit` here. Returns null for a void result.
Rvalue *call_embedded(Emitter *e, RuntimeUnit unit, const char *name, GccType *result,
                      Rvalues arguments);

// roots.c
GccFunction *new_entry_function(Emitter *e, const char *name, GccType *result, GccTypes parameters);
// `function` was made of `loop`, and another process may compile it. Returns what to call instead.
GccFunction *add_outlined_root(Emitter *e, Op *loop, GccFunction *function, const char *name);

// handles.c
// Whether arguments and globals need records.
bool tracks_buffers(Emitter *e);
bool module_exposes_descriptors(Module *module);
// Loads an argument of an entry point. `flags` are BufferFlags.
LoweredValue import_argument(Emitter *e, Op *function, Type *type, Rvalue *address, unsigned flags);
// The value as foreign code must see it.
LoweredValue export_value(Emitter *e, LoweredValue value, unsigned flags);
void check_result_is_live(Emitter *e, Op *function, LoweredValue result);
void emit_buffer_info(Emitter *e, Op *op);
void free_handle(Emitter *e, Op *dealloc);
// For the start and the exit of an entry point.
void init_buffer_table(Emitter *e);
void finish_buffer_table(Emitter *e);

// stack.c
void check_stack_for_entry(Emitter *e, Op *function);
void check_stack_for_call(Emitter *e, Op *call_op);

// globals.c
void emit_get_global(Emitter *e, Op *op);
// Defines a string for the assembler, and returns its symbol.
const char *define_assembly_string(Emitter *e, const char *text);
// The address of a read-only copy of `data`.
Rvalue *define_constant_bytes(Emitter *e, Bytes data);
// Reads a pointer variable of the file, which starts out as the address of `symbol` (or as null).
typedef enum { LINKAGE_LOCAL, LINKAGE_EXPORTED, LINKAGE_SHARED } Linkage;
Rvalue *declare_pointer_variable(Emitter *e, const char *name, Linkage linkage, const char *symbol);

// control.c
// Emits all ops but the terminator.
void emit_ops(Emitter *e, Block *block);
void emit_execute_region(Emitter *e, Op *op);
void emit_function_body(Emitter *e, Region *body);
PRINTF_LIKE(3) void report_unsupported(Emitter *e, Op *op, const char *format, ...);
// Refuses the op unless all the types can be compiled. Returns whether all is well so far.
bool check_types(Emitter *e, Op *op, Types types);
void set_location(Emitter *e, Location loc);
// Starts a loop over a signed word, and returns it as an unsigned one.
typedef struct {
  Lvalue *counter;
  Rvalue *index;
  GccBlock *test, *after;
} Loop;
Loop begin_loop(Emitter *e, Rvalue *lower, Rvalue *upper);
void end_loop(Emitter *e, Loop loop, Rvalue *step);

// outline.c
// Has `emit` emit an op without results in a function of its own, and calls that.
void emit_outlined(Emitter *e, Op *op, void (*emit)(Emitter *, Op *));
void emit_parallel(Emitter *e, Op *op);

// calls.c
// Makes `frame` the current one, and returns the one that was.
Frame *begin_frame(Emitter *e, Frame *frame, GccFunction *function);
// Returns `result` (or nothing) from the exit block, and goes back to the outer frame.
void end_frame(Emitter *e, Frame *outer, Rvalue *result);
// Returns the address of the packed results.
Rvalue *call_defined(Emitter *e, Op *function, Rvalues parts);
void emit_pending_functions(Emitter *e);
bool check_signature(Emitter *e, Op *function);

// kernels.c
void emit_kernel(Emitter *e, Op *function);
void emit_kernel_call(Emitter *e, Op *call_op, const KernelLink *link);

// faults.c
// If `condition` holds, records a fault and leaves. Each {} of the message takes a word.
void emit_fault_if(Emitter *e, Rvalue *condition, Location loc, const char *message, Rvalues words);
// As begin_if, for the case that a callee has recorded a fault.
GccBlock *begin_if_faulted(Emitter *e);
// Leaves if a callee has.
void propagate_fault(Emitter *e);
void emit_assert(Emitter *e, Op *op);
void emit_cancellation_point(Emitter *e, Op *op);
// Hands a recorded fault to the handler.
void report_fault(Emitter *e);

// debug.c
// With debug info, copies those of the defined values that have names into variables of those
// names.
void describe_values(Emitter *e, Values values);
// As gcc_compile, for the recorded code.
bool compile_with_debug_info(Emitter *e, Text *file);

// foreign.c: functions that the module only declares.
void emit_foreign_call(Emitter *e, Op *declaration, const LoweredValue *arguments);
void emit_print(Emitter *e, Op *op);
// Appends the rank and the address of a descriptor on the stack.
void append_rank_and_descriptor(Emitter *e, LoweredValue memref, RvalueVec *words);

// entries.c
void emit_entries(Emitter *e, Op *function);
// The C type that MLIR's C ABI passes for a type, and the conversions of what passes by value.
GccType *get_c_type(Emitter *e, Type *type);
Rvalue *to_c(Emitter *e, LoweredValue scalar);
LoweredValue from_c(Emitter *e, Type *type, Rvalue *value);
// Where the next member of this type starts in a C struct; moves `size` past it.
int64_t append_member(Type *type, int64_t *size);
