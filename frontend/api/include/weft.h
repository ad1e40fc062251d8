// Weft's C API: read or build MLIR, optimize it, compile it and call it. See docs/c-api.md.
//
// A call that fails returns NULL or false and leaves a diagnostic in the context. One thread at a
// time may use a context and what was made in it, except that any number may call a WeftFunction.
// What `_new`, `weft_parse`, `weft_module_clone` and `weft_compile` return is the caller's to free,
// before its context; so is a `char *`, with weft_free. Everything else is borrowed.
#ifndef WEFT_H
#define WEFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
#define WEFT_API extern "C" __attribute__((visibility("default")))
#else
#define WEFT_API __attribute__((visibility("default")))
#endif

// Changes whenever a plugin must be rebuilt.
#define WEFT_API_VERSION 1

typedef struct WeftContext WeftContext;
typedef struct WeftModule WeftModule;
typedef struct WeftExecutable WeftExecutable;
typedef struct WeftFunction WeftFunction;
typedef struct WeftBuilder WeftBuilder;
typedef struct WeftPass WeftPass;
// These live as long as their module.
typedef struct WeftOp WeftOp;
typedef struct WeftBlock WeftBlock;
typedef struct WeftValue WeftValue;
typedef struct WeftUse WeftUse;
typedef const struct WeftExprNode WeftExpr;
// These live as long as their context. Equal ones are the same pointer.
typedef const struct WeftTypeNode WeftType;
typedef const struct WeftAttrNode WeftAttr;

// ---- Contexts and diagnostics

WEFT_API const char *weft_version(void);
WEFT_API void weft_free(void *text);

WEFT_API WeftContext *weft_context_new(void);
WEFT_API void weft_context_free(WeftContext *context);
// Keeps ops, types and attributes of unknown dialects instead of refusing them.
WEFT_API void weft_allow_unregistered(WeftContext *context, bool allow);
// Has passes say what they did and declined to do.
WEFT_API void weft_want_remarks(WeftContext *context, bool want);

typedef struct {
  const char *file; // NULL if unknown
  int line, column;
} WeftLocation;

typedef enum { WEFT_ERROR, WEFT_WARNING, WEFT_REMARK, WEFT_NOTE } WeftSeverity;

typedef struct {
  WeftSeverity severity;
  WeftLocation location;
  const char *message;
} WeftDiagnostic;

// Returns false past the last one.
WEFT_API bool weft_diagnostic(WeftContext *context, int index, WeftDiagnostic *diagnostic);
// Returns all diagnostics as text, with their source lines, and forgets them.
WEFT_API char *weft_take_diagnostics(WeftContext *context, bool color);
// Registers a copy of a file's text, so that diagnostics located in `file` show their source line.
WEFT_API void weft_add_source(WeftContext *context, const char *file, const char *text,
                              size_t size);

// ---- Modules

// Reads and verifies MLIR text. `file` is what diagnostics call it.
WEFT_API WeftModule *weft_parse(WeftContext *context, const char *file, const char *text,
                                size_t size);
WEFT_API WeftModule *weft_module_new(WeftContext *context);
WEFT_API WeftModule *weft_module_clone(WeftModule *module);
WEFT_API void weft_module_free(WeftModule *module);
WEFT_API bool weft_module_verify(WeftModule *module);
WEFT_API WeftOp *weft_module_op(WeftModule *module);
// Locates each op that has a `loc("file":line:column)` there, instead of in the MLIR text.
WEFT_API void weft_use_written_locations(WeftModule *module);

enum { WEFT_PRINT_GENERIC = 1, WEFT_PRINT_LOCATIONS = 2 };
// IR that is not valid is printed in generic form.
WEFT_API char *weft_print(WeftModule *module, unsigned flags);

// Zeroed options, like NULL, mean -O3 for this machine, strict, checked and cached.
typedef enum { WEFT_O3, WEFT_O2, WEFT_O1, WEFT_O0 } WeftLevel;
typedef struct {
  WeftLevel level;
  bool fast_math;
  bool unchecked;  // leaves out the checks of accesses and divisions
  bool debug_info; // lets gdb and perf show the lines of the source
  bool no_cache;
  bool raw_pointers;  // for weft_function_address
  const char *target; // as for `weft build --target`
} WeftOptions;

// Runs a pipeline such as "canonicalize,func.func(affine-loop-tile{tile-size=8})" or, for NULL,
// the passes of the options' level.
WEFT_API bool weft_optimize(WeftModule *module, const char *pipeline, const WeftOptions *options);

// Makes the optimizer follow the schedule in `text` for all modules of the context, at -O2 and -O3.
// NULL removes it. `file` (or NULL) names it in diagnostics. After an error the earlier one stays.
WEFT_API bool weft_set_schedule(WeftContext *context, const char *file, const char *text,
                                size_t size);
// Returns the complete schedule that the optimizer uses for the module, which stays as it is.
WEFT_API char *weft_get_schedule(WeftModule *module, const WeftOptions *options);

typedef enum { WEFT_SAME, WEFT_DIFFERENT, WEFT_TROUBLE } WeftVerdict;
// Runs the functions of two modules of one context on the same seeded inputs, as `weft diff` does.
// `report`, unless NULL, receives what that would print.
WEFT_API WeftVerdict weft_compare(WeftModule *before, WeftModule *after, char **report);

// ---- Compiling

// Makes `address` the body of functions that are only declared under this name. It is called as
// MLIR would: by the C ABI if the declaration has `llvm.emit_c_interface`, else with each memref
// spread into its fields.
WEFT_API void weft_add_callee(WeftContext *context, const char *name, void (*address)(void));

// Compiles the public functions. The module stays as it is, and may be freed first.
WEFT_API WeftExecutable *weft_compile(WeftModule *module, const WeftOptions *options);
// weft_parse and weft_compile in one step. Text that has been compiled before is not parsed.
WEFT_API WeftExecutable *weft_compile_text(WeftContext *context, const char *file, const char *text,
                                           size_t size, const WeftOptions *options);
// The same for an open regular file, whose text then takes no memory during the compile.
WEFT_API WeftExecutable *weft_compile_descriptor(WeftContext *context, const char *file,
                                                 int descriptor, const WeftOptions *options);
// Returns a copy of the module that holds the function `name`, in which only that one is public.
// NULL names `main` or the only public function. The caller frees the copy.
WEFT_API WeftModule *weft_extract_function(WeftModule *module, const char *name);
WEFT_API void weft_executable_free(WeftExecutable *executable);
// These return NULL if there is no such function.
WEFT_API const WeftFunction *weft_function(const WeftExecutable *executable, const char *name);
WEFT_API const WeftFunction *weft_function_at(const WeftExecutable *executable, int index);
WEFT_API const char *weft_function_name(const WeftFunction *function);
WEFT_API int weft_function_num_results(const WeftFunction *function);
// Its function type, as the source has it.
WEFT_API WeftType *weft_function_signature(const WeftFunction *function);
// Without the `%`; empty if the parameter has no name, and NULL if there is no such parameter.
WEFT_API const char *weft_function_parameter_name(const WeftFunction *function, int parameter);
// Whether a call may write to the array that is given for this parameter.
WEFT_API bool weft_function_may_write(const WeftFunction *function, int parameter);

typedef enum { WEFT_SHARED_LIBRARY, WEFT_OBJECT, WEFT_ASSEMBLY, WEFT_HEADER } WeftFileKind;
// Returns the `size` bytes of a file that `weft build` would write.
WEFT_API char *weft_compile_file(WeftModule *module, const WeftOptions *options, WeftFileKind kind,
                                 size_t *size);

// ---- Calling

typedef enum {
  WEFT_INTEGER, // one number, for a parameter of any scalar type
  WEFT_REAL,    // one number, for a parameter of any float type
  WEFT_I1,      // the rest are arrays of this element; an i1 takes a byte
  WEFT_I8,
  WEFT_I16,
  WEFT_I32,
  WEFT_I64, // or index
  WEFT_F16,
  WEFT_BF16,
  WEFT_F32,
  WEFT_F64,
} WeftKind;

#define WEFT_MAX_RANK 16

// An argument or a result. A row-major matrix is `{WEFT_F32, 2, {rows, columns}, pointer}`. An
// array stands for a memref, tensor or vector; the shape of an element that is a vector comes last.
typedef struct {
  WeftKind kind;
  int rank;
  int64_t sizes[WEFT_MAX_RANK];
  void *data;       // the first element
  bool read_only;   // refuses a function that may write to it
  bool has_strides; // else it is row-major
  int64_t byte_strides[WEFT_MAX_RANK];
  int64_t integer;
  double real;
  void *allocation; // of a result; NULL if it lies in an argument, a global or an earlier result
  bool is_unsigned; // of a result whose type is ui8 or the like
} WeftData;

WEFT_API WeftData weft_integer(int64_t value);
WEFT_API WeftData weft_real(double value);

typedef struct {
  WeftLocation location;
  int argument; // the position of the one that was refused; -1 for any other failure
  char message[256];
} WeftCallError;

// Checks the arguments' number, types, ranks, shapes, strides and overlap, and calls the function.
// If they do not fit, or the function faults, returns false and fills in `error`, unless that is
// NULL. Otherwise the caller releases each result that is an array.
WEFT_API bool weft_call(const WeftFunction *function, int num_arguments, const WeftData *arguments,
                        int num_results, WeftData *results, WeftCallError *error);
WEFT_API void weft_release(WeftData *result);

// A flag that running calls poll. It starts zeroed, and may be reset while no call uses it.
typedef struct {
  bool is_cancelled;
} WeftCancellation;
// Makes the calls that use it fail promptly. Safe in any thread and in a signal handler.
WEFT_API void weft_cancel(WeftCancellation *cancellation);
// Makes SIGINT cancel it, and then run the handler that is installed now, if there is one.
// `cancellation` must stay valid until the next call of this function.
WEFT_API void weft_cancel_on_interrupt(WeftCancellation *cancellation);

// Zeroed options, like NULL, are those of weft_call.
typedef struct {
  int num_threads; // 0 for the calling thread's OpenMP setting
  FILE *output;    // receives what the function prints, and is flushed; NULL for stdout
  const WeftCancellation *cancellation;
} WeftCallOptions;
WEFT_API bool weft_call_with(const WeftFunction *function, const WeftCallOptions *options,
                             int num_arguments, const WeftData *arguments, int num_results,
                             WeftData *results, WeftCallError *error);

// The function with MLIR's C ABI, to be cast to its type; NULL without the option `raw_pointers`.
// A memref that it allocates and returns is the caller's to `free`.
typedef void WeftRawFunction(void);
WEFT_API WeftRawFunction *weft_function_address(const WeftFunction *function);
// Is told of a fault under a raw call, which then returns no result. By default it is printed.
typedef void WeftFaultHandler(const char *file, int line, int column, const char *message);
WEFT_API void weft_set_fault_handler(WeftExecutable *executable, WeftFaultHandler *handler);

// ---- Tuning

typedef struct {
  double elapsed_seconds;
  int candidate_count;                  // that have been timed
  double default_seconds, best_seconds; // of one call
  const char *schedule;                 // the best so far; lives as long as the context
} WeftTuneProgress;

typedef struct {
  double seconds; // for the search
  uint64_t seed;
  const WeftCancellation *cancellation; // ends the search early; may be NULL
  void (*report)(void *data, const WeftTuneProgress *progress); // may be NULL
  void *data;
} WeftTuneOptions;

// Returns the fastest schedule that it finds for the function `name` (as for
// weft_extract_function), by calling it on the arguments, which get their contents back. Starts
// from the context's schedule.
WEFT_API char *weft_tune(WeftModule *module, const char *name, const WeftOptions *options,
                         const WeftTuneOptions *tune_options, int num_arguments,
                         const WeftData *arguments);

// ---- Specializing

// The variants of one function, each compiled for the shapes, strides and size arguments of a call.
typedef struct WeftVariants WeftVariants;
// Compiles nothing yet. `name` is as for weft_extract_function. Fails if the function uses a
// mutable global. The module may be freed before the variants, but not the context.
WEFT_API WeftVariants *weft_variants_new(WeftModule *module, const char *name,
                                         const WeftOptions *options);
// Chooses whether later variants have the value of a scalar parameter compiled in.
WEFT_API bool weft_variants_set_constant(WeftVariants *variants, int parameter, bool is_constant);
// Returns the variant for these arguments, for weft_call; NULL if compiling it fails. Any threads
// may call this at once, while no other function uses the context. A variant refuses arguments that
// it was not compiled for, and lives as long as `variants`.
WEFT_API const WeftFunction *weft_variants_get(WeftVariants *variants, int num_arguments,
                                               const WeftData *arguments);
WEFT_API void weft_variants_free(WeftVariants *variants);

// ---- Types and attributes

#define WEFT_DYNAMIC INT64_MIN // a size of `?`

// From text, as in "memref<?x4xf32>".
WEFT_API WeftType *weft_type(WeftContext *context, const char *text);
WEFT_API WeftType *weft_memref_type(WeftType *element, int rank, const int64_t *sizes);
WEFT_API const char *weft_type_text(WeftType *type);
// Of a memref, tensor or vector; for other types NULL and -1. An unranked one has rank -1.
WEFT_API WeftType *weft_type_element(WeftType *type);
WEFT_API int weft_type_rank(WeftType *type);
WEFT_API int64_t weft_type_size(WeftType *type, int dim);
// Of a function type; NULL past the last one.
WEFT_API WeftType *weft_type_input(WeftType *type, int index);
WEFT_API WeftType *weft_type_result(WeftType *type, int index);
// "poly.ring" and the attributes `f32` and `8` for `!poly.ring<f32, 8>`; NULL for a builtin type.
WEFT_API const char *weft_type_name(WeftType *type);
WEFT_API WeftAttr *weft_type_parameter(WeftType *type, int index);
WEFT_API WeftContext *weft_type_context(WeftType *type);

// From text, as in "{predicate = 2 : i64}".
WEFT_API WeftAttr *weft_attr(WeftContext *context, const char *text);
// A number of a scalar type, or in each element of a vector or tensor type.
WEFT_API WeftAttr *weft_integer_attr(WeftType *type, int64_t value);
WEFT_API WeftAttr *weft_real_attr(WeftType *type, double value);
WEFT_API const char *weft_attr_text(WeftAttr *attr);
// These return false or NULL, with no diagnostic, for NULL or another kind of attribute.
WEFT_API bool weft_attr_integer(WeftAttr *attr, int64_t *value);
WEFT_API bool weft_attr_real(WeftAttr *attr, double *value);
WEFT_API const char *weft_attr_string(WeftAttr *attr);
// The type that a type attribute holds, or the type of a number or of dense elements.
WEFT_API WeftType *weft_attr_type(WeftAttr *attr);
// Of an array attribute; NULL past the last one.
WEFT_API WeftAttr *weft_attr_element(WeftAttr *attr, int index);

// ---- Walking and changing IR. An index that is out of range gives NULL.

// The op after `op` in a walk of `root`, outer ops first; NULL after the last.
WEFT_API WeftOp *weft_walk(WeftOp *op, WeftOp *root);
WEFT_API WeftOp *weft_op_next(WeftOp *op);
WEFT_API WeftOp *weft_op_parent(WeftOp *op);
WEFT_API WeftContext *weft_op_context(WeftOp *op);
WEFT_API const char *weft_op_name(WeftOp *op);
WEFT_API WeftLocation weft_op_location(WeftOp *op);
WEFT_API WeftValue *weft_op_operand(WeftOp *op, int index);
WEFT_API WeftValue *weft_op_result(WeftOp *op, int index);
WEFT_API WeftAttr *weft_op_attr(WeftOp *op, const char *name);
// Lists the attributes, sorted by name; NULL past the last one.
WEFT_API const char *weft_op_attr_name(WeftOp *op, int index);
// The first block of a region.
WEFT_API WeftBlock *weft_op_block(WeftOp *op, int region);
WEFT_API WeftBlock *weft_block_next(WeftBlock *block);
WEFT_API WeftOp *weft_block_first(WeftBlock *block);
WEFT_API WeftOp *weft_block_last(WeftBlock *block);
WEFT_API WeftValue *weft_block_argument(WeftBlock *block, int index);
WEFT_API WeftType *weft_value_type(WeftValue *value);
// NULL for a block's argument.
WEFT_API WeftOp *weft_value_op(WeftValue *value);
// NULL unless an arith.constant defines it.
WEFT_API WeftAttr *weft_value_constant(WeftValue *value);
// As in the source, without `%`; NULL if it has none. Argument errors and debug info show it.
WEFT_API const char *weft_value_name(WeftValue *value);
WEFT_API void weft_value_set_name(WeftValue *value, const char *name);
// A use is one operand of one op. Changing that operand takes the use off the value's list.
WEFT_API WeftUse *weft_value_first_use(WeftValue *value);
WEFT_API WeftUse *weft_use_next(WeftUse *use);
WEFT_API WeftOp *weft_use_op(WeftUse *use);
WEFT_API int weft_use_index(WeftUse *use);

// NULL removes the attribute.
WEFT_API void weft_op_set_attr(WeftOp *op, const char *name, WeftAttr *value);
WEFT_API bool weft_op_set_operand(WeftOp *op, int index, WeftValue *value);
// Gives the uses of the op's results to `values` and erases it. With no values, it must be unused.
WEFT_API bool weft_op_replace(WeftOp *op, int count, WeftValue *const *values);
// Redirects all uses, except those by the op that defines `replacement`.
WEFT_API bool weft_value_replace_uses(WeftValue *value, WeftValue *replacement);
// Appends the blocks of a region of `from` to a region of `to`, leaving the first empty.
WEFT_API bool weft_move_region(WeftOp *from, int from_region, WeftOp *to, int to_region);
// Records an error at the op and returns false.
WEFT_API bool weft_op_error(WeftOp *op, const char *message);

// ---- Building IR. A call that is given NULL by a failed one fails too, so check once, at the end.

// Returns a builder at the end of the module, which must not be NULL.
WEFT_API WeftBuilder *weft_builder_new(WeftModule *module);
// Frees it. Returns whether all that was built since weft_builder_new succeeded and verifies.
WEFT_API bool weft_builder_finish(WeftBuilder *builder);
// Errors, remarks, faults and debug info of the ops that follow point here.
WEFT_API void weft_builder_locate(WeftBuilder *builder, WeftLocation location);
WEFT_API void weft_builder_before(WeftBuilder *builder, WeftOp *op);
// At the end of the block, but before its terminator.
WEFT_API void weft_builder_in(WeftBuilder *builder, WeftBlock *block);

// Any op, as its generic form shows it. Its regions start without blocks, except that a named
// linalg op gets its body. WEFT_INFER_RESULTS as `num_results` derives the result types.
#define WEFT_INFER_RESULTS (-1)
typedef struct {
  const char *name;
  int num_operands;
  WeftValue *const *operands;
  int num_results;
  WeftType *const *results;
  const char *attributes; // a dictionary as text, or NULL
  int num_regions;
  int num_successors;
  WeftBlock *const *successors;
} WeftOpState;
WEFT_API WeftOp *weft_build(WeftBuilder *builder, const WeftOpState *state);
WEFT_API WeftBlock *weft_add_block(WeftOp *op, int region, int count, WeftType *const *arguments);
// Copies the op with its regions. The copy has the same operands.
WEFT_API WeftOp *weft_build_clone(WeftBuilder *builder, WeftOp *op);
// Moves the op to the builder's position.
WEFT_API bool weft_build_move(WeftBuilder *builder, WeftOp *op);
// Copies the ops of a block, with `arguments` for the block's. The terminator is not copied:
// `results` receives the values that correspond to its operands.
WEFT_API bool weft_build_inline(WeftBuilder *builder, WeftBlock *block, int num_arguments,
                                WeftValue *const *arguments, int num_results, WeftValue **results);
// A builtin.unrealized_conversion_cast, which type conversion erases once both types are equal.
WEFT_API WeftValue *weft_build_cast(WeftBuilder *builder, WeftValue *value, WeftType *type);

// These two move the builder into the op's body and return that. Its arguments are the function's
// parameters, or the loop's index and then its carried values. weft_build_end closes the body.
WEFT_API WeftBlock *weft_build_function(WeftBuilder *builder, const char *name, int num_inputs,
                                        WeftType *const *inputs, int num_results,
                                        WeftType *const *results);
WEFT_API WeftBlock *weft_build_for(WeftBuilder *builder, WeftExpr *lower, WeftExpr *upper,
                                   int64_t step, int num_carried, WeftValue *const *carried);
// Returns or yields the values, and moves the builder behind the function or loop, which it
// returns.
WEFT_API WeftOp *weft_build_end(WeftBuilder *builder, int count, WeftValue *const *values);

WEFT_API WeftValue *weft_build_constant(WeftBuilder *builder, WeftAttr *value);
// An op such as "math.sqrt" or "arith.addf", whose result has the type of its operands.
WEFT_API WeftValue *weft_build_unary(WeftBuilder *builder, const char *name, WeftValue *operand);
WEFT_API WeftValue *weft_build_binary(WeftBuilder *builder, const char *name, WeftValue *left,
                                      WeftValue *right);
WEFT_API WeftValue *weft_build_dim(WeftBuilder *builder, WeftValue *shaped, int dim);
WEFT_API WeftValue *weft_build_apply(WeftBuilder *builder, WeftExpr *expr);
WEFT_API WeftValue *weft_build_load(WeftBuilder *builder, WeftValue *memref, int rank,
                                    WeftExpr *const *indices);
WEFT_API WeftOp *weft_build_store(WeftBuilder *builder, WeftValue *value, WeftValue *memref,
                                  int rank, WeftExpr *const *indices);

// Affine expressions over values of type index.
typedef enum { WEFT_ADD, WEFT_MUL, WEFT_MOD, WEFT_FLOORDIV, WEFT_CEILDIV, WEFT_SUB } WeftOperator;
WEFT_API WeftExpr *weft_expr_constant(WeftBuilder *builder, int64_t value);
WEFT_API WeftExpr *weft_expr_value(WeftBuilder *builder, WeftValue *value);
WEFT_API WeftExpr *weft_expr(WeftBuilder *builder, WeftExpr *left, WeftOperator sign,
                             WeftExpr *right);

// ---- New ops and passes. Rows are borrowed for the life of the context. A list of rows ends with
// one whose first field is NULL, and may itself be NULL.

// Rewrites `op` with the builder just before it. Returns whether it changed anything.
typedef bool WeftRewrite(WeftBuilder *builder, WeftOp *op);

typedef enum { WEFT_ONE, WEFT_OPTIONAL, WEFT_VARIADIC } WeftArity;
enum { WEFT_READS = 1, WEFT_WRITES = 2 };

// A named group of operands or results, or an attribute or a region.
typedef struct {
  const char *name;
  WeftArity arity;
  unsigned effects;    // on the memrefs of a group of operands
  const char *same_as; // another group, whose type this one has
} WeftPart;

// An op with none of the first three traits and no effects on its operands may do anything.
enum {
  WEFT_PURE = 1 << 0,
  WEFT_MAY_TRAP = 1 << 1,       // pure, but undefined for some operands
  WEFT_NESTED_EFFECTS = 1 << 2, // does what the ops in its regions do
  WEFT_TERMINATOR = 1 << 3,
  WEFT_NO_TERMINATOR = 1 << 4,
  WEFT_COMMUTATIVE = 1 << 9,
  WEFT_SAME_TYPES = 1 << 11,
};

typedef struct {
  const char *name; // "dialect.op"
  const char *summary;
  const char *format; // what follows the name, as in " $x, $y@attrs : @type(x)"
  const WeftPart *operands, *results, *attributes, *regions;
  unsigned traits;
  bool (*verify)(WeftOp *op);
  // Returns an existing value that the only result equals, or sets `constant`, or does neither.
  WeftValue *(*fold)(WeftOp *op, WeftAttr **constant);
  WeftRewrite *canonicalize;
  WeftRewrite *lower; // into other ops, before it is compiled or interpreted
} WeftOpRow;
WEFT_API bool weft_add_dialect(WeftContext *context, const char *name, const WeftOpRow *ops);

// A type `!dialect.name` or `!dialect.name<attribute, ...>`, of a dialect that has been added.
typedef struct {
  const char *name; // "dialect.name"
  const char *summary;
  // Returns NULL, or what is wrong with the parameters.
  const char *(*verify)(WeftType *type);
  // The type that replaces it everywhere, after the ops have been lowered.
  WeftType *(*lower)(WeftType *type);
} WeftTypeRow;
WEFT_API bool weft_add_types(WeftContext *context, const WeftTypeRow *types);
// Applies the rows' `lower` to the type, or to its element or members.
WEFT_API WeftType *weft_type_lowered(WeftType *type);

// Returns the replacement, or NULL to keep the type and convert only its element or members.
typedef WeftType *WeftTypeConverter(WeftType *type, void *user);
// Converts the types of all values and signatures within `root`, and erases the casts that thereby
// become identities. Rewrite the ops that depend on the old types first.
WEFT_API bool weft_convert_types(WeftOp *root, WeftTypeConverter *convert, void *user);

typedef struct {
  const char *name, *initial, *help;
} WeftOptionRow;

typedef struct {
  const char *name;
  const char *summary;
  // Returns false after recording an error.
  bool (*run)(WeftPass *pass, WeftOp *op);
  bool per_function; // else it runs on the module
  const WeftOptionRow *options;
} WeftPassRow;
WEFT_API bool weft_add_pass(WeftContext *context, const WeftPassRow *pass);
// NULL if the pass has no such option.
WEFT_API const char *weft_pass_option(WeftPass *pass, const char *name);
WEFT_API void weft_pass_remark(WeftPass *pass, WeftOp *op, const char *message);

typedef struct {
  const char *op_name;
  WeftRewrite *rewrite;
} WeftPatternRow;
// Folds and rewrites the ops within `root` until nothing changes. Returns whether anything did.
WEFT_API bool weft_apply_patterns(WeftOp *root, const WeftPatternRow *patterns);

// A plugin is a shared library that says WEFT_PLUGIN(setup), where `setup` adds its ops and passes.
typedef struct {
  int api_version;
  bool (*setup)(WeftContext *context);
} WeftPlugin;
#define WEFT_PLUGIN(setup) WEFT_API const WeftPlugin weft_plugin = {WEFT_API_VERSION, setup}
// Loading one twice does no harm.
WEFT_API bool weft_load_plugin(WeftContext *context, const char *path);

#endif
