// The state of translating one region of C into one function, shared by this directory's files.
//
// Besides its IR value, an integer may have an affine form over loop counters and entry values.
// Bounds, conditions and subscripts use the form where its assumptions are proven or can be tested
// at the entry. Variables are rank-0 allocas until promote_allocas.c makes them SSA
// values.
//
// The translation is optimistic. Where it finds a decision to be wrong it records a fact and
// restarts. Both that and a refusal leave by longjmp, so only the translator may own memory.
#pragma once
#include "frontend/c/kernel.h"
#include "ir/dialects/dialects.h"
#include <isl/set.h>
#include <setjmp.h>

enum { C_MAX_RANK = 8 };
// The entry test bounds each 64-bit symbol by this, so that affine expressions do not overflow.
constexpr int64_t C_MAX_SYMBOL = (int64_t)1 << 48;
// Followed by its index, it names an entry value in both C and isl's syntax.
#define ENTRY_VALUE_PREFIX "weft_v"

// The result of an entry function that leaves the region to the original code.
#define FALL_BACK(reason) "weft_fall_back(__func__, \"" reason "\")"
#define FAILED_RANGE_TEST FALL_BACK("a size or a subscript is out of range")

// A scalar that is known when the region starts. Its index is its position as an affine symbol.
typedef struct {
  int index;
  const char *name, *c_type, *definition; // in the C of the entry function
  Value *value;                           // null if the kernel does not use it
  Value *symbol;                          // `value` as an index; null unless it is a symbol
  int64_t min, max;                       // of a symbol
  bool is_affine_operand, is_declared;
} EntryValue;

// That `min <= expr <= max`.
typedef const struct Assumption {
  AffineExpr *expr;
  int64_t min, max;
  const struct Assumption *next;
} Assumption;

typedef struct {
  AffineExprs exprs; // none if the integer has no form; several for their minimum or maximum
  bool is_max;
  bool may_wrap; // then it equals the integer only modulo 2^width
  Assumption *assumptions;
} AffineForm;

// A conjunction of `expr >= 0`, or of `expr == 0` for the bits of `equality_mask`.
typedef struct {
  AffineExprs exprs;
  uint64_t equality_mask;
  bool is_negated;
  bool is_partial; // the condition implies it, but is not implied by it
  Assumption *assumptions;
} AffineCondition;

// A loop's counter. Its position, which is its nesting depth, is its position as an affine dim.
typedef struct Counter {
  struct Counter *outer;
  int position;
  const void *loop; // distinguishes loops of equal depth
  Value *value;
  bool is_affine; // `value` is a valid dim of affine ops
} Counter;

// The iterations in which the current statement runs.
typedef struct {
  const char *constraints; // in isl's syntax
  Counter *counter;        // the innermost, or null
  bool is_uncertain;       // the constraints are necessary, but not sufficient
} Domain;

// A block of storage: a variable, or what a pointer points into.
typedef struct Storage {
  const char *key;              // the same in each restart
  const char *name;             // for diagnostics
  const char *address;          // in the C of the entry function; null if the kernel allocates it
  const CVariable *variable;    // the object, or the pointer to it; may be null
  bool is_object, is_derived;   // derived: `variable` is accessed with another type or origin
  Op *anchor;                   // where allocas are inserted; null for the heap
  const struct View *row_table; // if set, the storage is the rows that these pointers point to
} Storage;

typedef struct {
  int64_t size, stride;                // in elements and in bytes; either may be DYNAMIC
  const char *size_text, *stride_text; // in C; the size is null if it is unbounded
} Dimension;

// The objects that one chain of subscripts and members selects. Views of one storage that differ
// are disjoint. A view of scalars becomes a memref.
typedef struct View {
  const char *key;
  int index;
  Storage *storage;
  int64_t offset; // in bytes
  int rank;
  Dimension dimensions[C_MAX_RANK];
  CType *element; // null until it is accessed
  Value *memref;
  bool is_written;
  EntryValue *shift; // added to the first subscript, which could else be negative
} View;

typedef struct Operand {
  CType *type;
  Value *value; // an i1 stands for the integer 0 or 1
  AffineForm form;
  AffineCondition condition; // of an i1
  View *view;                // of a pointer or an aggregate; null for a null pointer constant
  const struct Operand *subscripts;
} Operand;

typedef struct {
  View *view;
  Op *op;
  Domain domain;
  AffineExpr *subscripts[C_MAX_RANK]; // null where there is no affine form
  bool is_write;
} MemoryAccess;

// A scalar in memory that the kernel holds in a value, or a table of row pointers that it does not
// read. Nothing in the kernel may store there.
typedef struct {
  View *view;
  CType *type;
  const char *address; // null for a table
  EntryValue *content; // null for a variable or a table
  bool is_written;
} CachedLocation;

// That `min <= expr <= max` throughout `domain`; `max_text`, if set, replaces `max`.
typedef struct {
  Domain domain;
  AffineExpr *expr;
  int64_t min, max;
  const char *max_text;
} Requirement;

// What is known of a variable at the current statement. A scalar has one component, and a pointer
// one for each subscript. A component's value is kept only if it is an entry value.
typedef struct {
  View *view; // null if the pointer may point into several
  bool is_initialized;
  Operand components[C_MAX_RANK];
} Binding;

typedef struct {
  const CVariable *variable;
  Binding binding;
  Value *allocas[C_MAX_RANK];
  Storage *storage; // if set, the variable is in memory, and the rest is unused
} Slot;
typedef SPAN(Slot *) Slots;

// A loop or an inlined function. The allocas hold an i1.
typedef struct JumpTarget {
  struct JumpTarget *outer;
  Value *skips_rest, *exits;
  bool has_continue;
  const CFunction *function; // null for a loop
  Slot *result;
} JumpTarget;

typedef struct {
  CFile *file;
  Context *ctx;
  const CRegion *region;
  const COptions *options;
  CKernel *kernel;
  isl_ctx *isl;
  jmp_buf exit;
  Map facts; // interned strings

  // The rest is reset by a restart.
  Arena arena;
  Op *function, *prologue_end; // entry values and allocas are defined before the latter
  Builder b;
  Domain domain;
  JumpTarget *target;
  bool is_probing; // the code will be discarded, and assumptions are taken to hold
  bool has_exited; // `break` or `return` has left the current path
  int loop_count, node_count, local_count;
  Map memo;                  // interned question to isl -> its answer
  Map slots;                 // CVariable -> Slot
  Map views;                 // key -> View
  Map storages;              // key -> Storage
  Map definitions;           // interned C -> EntryValue
  Map entry_values;          // Value -> EntryValue
  Map exprs;                 // Value -> the AffineExpr that it was built from
  VEC(EntryValue *) symbols; // all entry values, by index
  VEC(MemoryAccess) accesses;
  VEC(CachedLocation) cached_locations;
  VEC(Requirement) requirements;
  VEC(const char *) inputs; // the C expression that the call site stores in each slot
  ValueVec allocas, heap_buffers;
  Text code; // of the entry function
} Translator;

extern CType c_int_type, c_long_type;

// kernel.c
// Abandons the region, with a reason at the current location.
[[noreturn]] PRINTF_LIKE(2) void reject_region(Translator *t, const char *format, ...);
[[noreturn]] void restart_with_fact(Translator *t, const char *kind, const char *subject);
bool has_fact(Translator *t, const char *kind, const char *subject);
#define FORMAT(t, ...) intern_printf((t)->ctx, __VA_ARGS__)

// entry_values.c
Type *get_ir_type(Translator *t, CType *type);
const char *get_c_type_name(Type *type);
char get_slot_member(CType *type);
Builder get_prologue_builder(Translator *t);
EntryValue *define_entry_value(Translator *t, const char *c_type, const char *definition);
// Defines an entry value that the kernel receives as an argument.
EntryValue *define_kernel_argument(Translator *t, CType *type, const char *definition,
                                   const char *name);
// The C by which the entry function gets `expression`, which names `variable`. `member` is the
// member of the slot's union.
const char *capture_expression(Translator *t, const CVariable *variable, const char *expression,
                               char member);
Value *get_constant(Translator *t, Type *type, Scalar value);
// Builds an arith or math op. One on integer entry values is folded, or is an entry value itself.
Value *build_scalar_op(Translator *t, const OpDef *def, Values operands, Type *type, int predicate);
// The symbol that equals the entry value `value`, read as signed or unsigned.
AffineExpr *get_symbol(Translator *t, Value *value, bool is_signed);

// affine_forms.c
AffineForm make_affine_form(Translator *t, AffineExpr *expr);
static inline AffineExpr *get_single_expr(AffineForm form) {
  return form.exprs.count == 1 ? form.exprs.items[0] : nullptr;
}
AffineExprs concatenate_exprs(Translator *t, AffineExprs first, AffineExprs second);
Assumption *add_assumption(Translator *t, Assumption *list, AffineExpr *expr, int64_t min,
                           int64_t max);
Assumption *join_assumptions(Translator *t, Assumption *first, Assumption *second);
// A form that does not wrap, under the assumption that it is in the range of `type`.
AffineForm make_form_exact(Translator *t, AffineForm form, CType *type);
AffineForm convert_form(Translator *t, AffineForm form, CType *from, CType *to);
AffineForm combine_forms(Translator *t, COperation operation, Operand left, Operand right);
AffineCondition compare_forms(Translator *t, COperation comparison, Operand left, Operand right);
AffineCondition negate_affine_condition(Translator *t, AffineCondition condition);
AffineCondition conjoin_affine_conditions(Translator *t, AffineCondition a, AffineCondition b);
// The form of `condition ? yes : no`, if that is a minimum or maximum.
AffineForm select_forms(Translator *t, AffineCondition condition, Operand yes, Operand no);
// Returns whether affine ops accept the result as bounds, conditions or subscripts.
bool apply_exprs(Translator *t, AffineExprs exprs, AppliedMap *applied);
Value *build_expr(Translator *t, AffineExpr *expr);

// domains.c
Counter *push_counter(Translator *t, const void *loop);
const char *print_isl_expr(Translator *t, AffineExpr *expr);
const char *print_isl_condition(Translator *t, AffineCondition condition);
void restrict_domain(Translator *t, const char *constraints);
// Returns the next entry value that `*text` names, and advances `*text` past it; null at the end.
EntryValue *find_entry_value(Translator *t, const char **text);
// Parses `{ tuple : exists counters: domain and constraints }`.
isl_set *read_domain_set(Translator *t, Domain domain, const char *tuple, const char *constraints);
// Proves the assumptions for the current domain, or makes the entry test them. Returns false, and
// requires nothing, if one would fail for all large sizes.
bool require_assumptions(Translator *t, Assumption *assumptions);
// Makes the entry test that `subscript` is within `dimension`, unless that is proven.
void require_in_bounds(Translator *t, AffineExpr *subscript, Dimension dimension);
// Whether the current statement runs whenever the region does.
bool is_unconditional(const Translator *t);
// Whether `expr` is negative somewhere in `domain` for all large sizes.
bool is_typically_negative(Translator *t, Domain domain, AffineExpr *expr);
// Whether each element that is read from `view` has been written earlier in the region.
bool is_written_before_read(Translator *t, const View *view);

// arithmetic.c
Operand make_scalar(Translator *t, CType *type, Value *value, AffineForm form);
Operand make_integer(Translator *t, CType *type, int64_t value);
Value *get_scalar_value(Translator *t, Operand operand);
Operand convert_operand(Translator *t, Operand operand, CType *type);
// Compares it with zero. The result's value is an i1.
Operand make_truth_value(Translator *t, Operand operand);
Operand negate_truth_value(Translator *t, Operand truth);
// The operands have been converted as C requires.
Operand apply_binary_operation(Translator *t, COperation operation, Operand left, Operand right);
Operand apply_unary_operation(Translator *t, COperation operation, Operand operand);

// pointers.c
Storage *get_variable_storage(Translator *t, const CVariable *variable, bool is_object);
Storage *allocate_local_storage(Translator *t, const char *name, CType *type);
Storage *get_derived_storage(Translator *t, const char *address, const char *name,
                             const CVariable *variable);
// The address of the object that `storage` is.
Operand make_object_address(Translator *t, Storage *storage, CType *type);
// The value of a pointer of `type` to the start of `storage`.
Operand make_array_pointer(Translator *t, Storage *storage, CType *type);
// The same for the row `row` of a storage with two dimensions.
Operand make_row_pointer(Translator *t, Storage *storage, const Dimension *dimensions, Operand row,
                         CType *type);
Operand select_member(Translator *t, Operand address, int64_t offset, CType *type);
Operand decay_array(Translator *t, Operand address, CType *array);
Operand convert_pointer(Translator *t, Operand pointer, CType *type);
Operand apply_pointer_operation(Translator *t, COperation operation, Operand left, Operand right);
// The C for an address whose subscripts are entry values, or null.
const char *print_invariant_address(Translator *t, Operand address);
Operand compute_byte_offset(Translator *t, Operand pointer);

// memory.c
Value *get_memref(Translator *t, View *view, CType *element);
Operand load_object(Translator *t, Operand address, CType *type);
void store_object(Translator *t, Operand address, CType *type, Operand value);
// A null `initializer` stores zeros.
void initialize_object(Translator *t, Operand address, CType *type, const CNode *initializer);

// row_tables.c
// The value of the pointer at `address`, an element of an array of pointers.
Operand load_row_pointer(Translator *t, Operand address, CType *type);
// Appends the C that reads each table into `weft_tN`, where N is the index of its view.
void write_row_table_tests(Translator *t, Text *code);

// variables.c
Value *create_alloca(Translator *t, Type *type);
Value *load_alloca(Translator *t, Value *alloca);
void store_alloca(Translator *t, Value *alloca, Value *value);
Slot *get_slot(Translator *t, const CVariable *variable);
// Starts a new lifetime of the variable.
Slot *declare_slot(Translator *t, const CVariable *variable);
Slot *declare_unnamed_slot(Translator *t, CType *type);
int count_components(const Slot *slot);
Operand read_slot(Translator *t, Slot *slot);
void write_slot(Translator *t, Slot *slot, Operand value);
void write_component(Translator *t, Slot *slot, int index, Operand value);
// Forgets the components, but not the view.
void invalidate_slots(Slots slots);
// The variables, declared outside `nodes`, that they or their callees assign to, and `extra`.
Slots collect_assigned_slots(Translator *t, CNodes nodes, Slot *extra);
Binding *save_bindings(Translator *t, Slots slots);
void restore_bindings(Slots slots, const Binding *bindings);
// Keeps what holds both now and in `other`.
void merge_views(Binding *binding, const Binding *other);

// expressions.c, calls.c
Operand translate_expression(Translator *t, const CNode *node);
Operand translate_condition(Translator *t, const CNode *node);
Operand translate_call(Translator *t, const CNode *call);
// Returns null for a function without a result.
Slot *translate_function_body(Translator *t, const CFunction *function);
void enter_node(Translator *t, const CNode *node);

// statements.c, loops.c
// An `if` under construction: begin_branch, the first arm, begin_else, the second, end_branch.
typedef struct {
  Op *op;
  Builder outer_builder;
  Domain outer_domain;
  AffineCondition condition;
  bool is_swapped, has_first_arm_exited;
  Slots assigned;
  Binding *bindings; // before the branch; after begin_else, at the end of the first arm
} Branch;
Branch begin_branch(Translator *t, Operand truth, Slots assigned);
void begin_else(Translator *t, Branch *branch);
void end_branch(Translator *t, Branch *branch);
// Starts a branch whose first arm runs unless the alloca `flag` is set.
Branch begin_unless_flag(Translator *t, Value *flag, Slots assigned);
void store_flag(Translator *t, Value *flag, bool value);
// The slots that `statements` assign to, including the result of an inlined function.
Slots collect_statement_outputs(Translator *t, CNodes statements);
void translate_statements(Translator *t, CNodes statements);
void translate_statement(Translator *t, const CNode *statement);
void translate_loop(Translator *t, const CNode *node);

// promote_allocas.c, if_conversion.c
void promote_allocas(Op *function, Values allocas);
void convert_ifs_to_selects(Op *function);

// ranges.c. Each returns C, or null if there is no bound.
// A condition on the entry values that holds at least where `domain` is not empty.
const char *print_domain_condition(Translator *t, Domain domain);
// A `weft_range` that holds the values of `expr` in a nonempty `domain`.
const char *print_expr_range(Translator *t, Domain domain, AffineExpr *expr);
const char *print_value_range(Translator *t, Domain domain, Value *value);

// entry_tests.c, entry_function.c
// Whether C's rule on effective types keeps such objects apart. It is used only where the entry
// cannot test that.
bool have_incompatible_types(Translator *t, CType *a, CType *b);
// Appends the C that extends the range `name` by `range` if `domain` runs. Returns false, and
// appends nothing, if it has done so before.
bool write_range_update(Translator *t, Domain domain, const char *name, const char *range,
                        Text *code);
// Appends the tests of the requirements and of overlap. Where overlap cannot be tested, it restarts
// with fewer assumptions. `weft_rN` is then the range of the first subscript of the view with index
// N.
void write_entry_tests(Translator *t, Text *code);
// Fills in the C of the kernel, whose results are the final values of `outputs`.
void write_entry_function(Translator *t, Slots outputs);
