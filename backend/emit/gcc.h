// libgccjit, loaded when it is first needed: that takes longer than all else in a short run.
#pragma once
#include "backend/emit/emit.h"
#include <libgccjit.h>

// clang-format off
#define GCC_FUNCTIONS(X) \
  X(context_acquire) X(context_release) X(context_set_int_option) X(context_set_bool_option) \
  X(context_set_str_option) X(context_set_bool_allow_unreachable_blocks) \
  X(context_set_bool_print_errors_to_stderr) X(context_add_command_line_option) \
  X(context_add_driver_option) X(context_compile_to_file) X(context_get_first_error) \
  X(context_add_top_level_asm) X(context_get_type) X(context_get_int_type) \
  X(context_get_builtin_function) X(context_new_location) X(context_new_array_type) \
  X(context_new_field) X(context_new_struct_type) X(context_new_function_ptr_type) \
  X(context_new_param) X(context_new_function) X(context_new_global) \
  X(context_new_rvalue_from_long) X(context_new_rvalue_from_vector) X(context_null) \
  X(context_new_string_literal) X(context_new_unary_op) X(context_new_binary_op) \
  X(context_new_comparison) X(context_new_call) X(context_new_call_through_ptr) \
  X(context_new_cast) X(context_new_bitcast) X(context_new_array_access) X(struct_as_type) \
  X(type_get_pointer) X(type_get_aligned) X(type_get_vector) X(function_get_param) \
  X(function_get_param_count) X(function_get_address) X(function_new_block) X(function_new_local) \
  X(param_as_rvalue) X(lvalue_as_rvalue) X(lvalue_get_address) X(lvalue_set_alignment) \
  X(rvalue_get_type) X(rvalue_dereference) X(block_add_eval) X(block_add_assignment) \
  X(block_end_with_conditional) X(block_end_with_jump) X(block_end_with_return) \
  X(block_end_with_void_return) X(block_add_extended_asm) X(extended_asm_add_output_operand) \
  X(extended_asm_add_input_operand) X(extended_asm_add_clobber) X(version_major) \
  X(global_set_initializer_rvalue)
// clang-format on

typedef gcc_jit_rvalue Rvalue;
typedef gcc_jit_lvalue Lvalue;
typedef gcc_jit_type GccType;
typedef gcc_jit_block GccBlock;
typedef gcc_jit_function GccFunction;

typedef enum {
  LIBRARY_MATH = 1,
  LIBRARY_VECTOR_MATH = 2,
  LIBRARY_THREADS = 4,
  LIBRARY_C = 8
} Library;

// A function that is compiled, with all that it refers to, by one process; see partitions.h.
typedef struct {
  GccFunction *function;
  const char *name;
  int op_count; // 0 if it must stay in the main process
  int partition;
} GccRoot;

// The library's functions, without their prefix, and one of its contexts.
typedef struct {
#define GCC_FIELD(name) typeof(gcc_jit_##name) *(name);
  GCC_FUNCTIONS(GCC_FIELD)
  gcc_jit_context *jit;
  unsigned libraries; // that the code calls
  bool has_many_branches;
  Text assembly; // that precedes GCC's own
  VEC(GccRoot) roots;
  int op_count; // of the module
} Gcc;

// These return false with an error in `ctx`.
bool gcc_open(Gcc *gcc, Context *ctx);
// Appends the file that the recorded code compiles to.
bool gcc_compile(Gcc *gcc, Context *ctx, const EmitOptions *options, Text *file);
void gcc_close(Gcc *gcc);

// Appends `assembly` with `tag` and `number` in the names of its local labels.
void append_with_unique_labels(Text *text, const char *assembly, const char *tag, int number);
void gcc_set_compiler_options(Gcc *gcc, const EmitOptions *options);
