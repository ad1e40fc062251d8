// Calls out of the module: to the run-time library, and to C functions as MLIR's lowering makes
// them.
#include "backend/emit/emitter.h"
#include "backend/runtime/datum.h"
#include "backend/runtime/runtime.h"
#include "backend/target/target.h"
#include <string.h>

static Rvalue *call_runtime(Emitter *e, int function, Rvalues words) {
  Rvalue *buffer = words.count ? new_buffer(e, (int64_t)words.count * WORD_BYTES, WORD_BYTES)
                               : new_null_pointer(e);
  FOR_EACH (value, words) store_at(e, value, buffer, (int64_t)value_index * WORD_BYTES);
  Rvalue *entry = declare_pointer_variable(e, RUNTIME_VARIABLE, LINKAGE_EXPORTED, nullptr);
  return assign_temporary(
      e, call_pointer(e, entry, e->word, RVALUES(e->frame->state, new_word(e, function), buffer)));
}

// As a Scalar.
static Rvalue *scalar_to_word(Emitter *e, LoweredValue scalar) {
  Rvalue *value = scalar.parts.items[0];
  if (!type_is_float(scalar.type)) return new_cast(e, as_signed(e, scalar.type, value), e->word);
  return new_cast(e, new_bitcast(e, value, get_unsigned_type(e, scalar.type->width / 8)), e->word);
}

void append_rank_and_descriptor(Emitter *e, LoweredValue memref, RvalueVec *words) {
  if (memref.type->unranked) {
    Rvalue *copy = spill_unranked(e, memref);
    vec_append(words, RVALUES(load_at(e, e->word, copy, 0),
                              advance_pointer(e, copy, new_word(e, WORD_BYTES))));
    return;
  }
  Rvalue *descriptor = new_buffer(e, type_get_storage_size(memref.type), WORD_BYTES);
  store_value(e, memref, descriptor);
  vec_append(words, RVALUES(new_word(e, type_get_rank(memref.type)), descriptor));
}

static void call_declared_runtime(Emitter *e, int function, Type *type,
                                  const LoweredValue *arguments) {
  SCOPED RvalueVec words = {};
  FOR_EACH (input, type->inputs)
    if (type_is_scalar(input))
      vec_push(&words, scalar_to_word(e, arguments[input_index]));
    else
      append_rank_and_descriptor(e, arguments[input_index], &words);
  Rvalue *bits = call_runtime(e, function, words.span);
  FOR_EACH (result, type->results)
    store_at(e, wrap_to_width(e, type_get_int(e->ctx, result->width), bits), e->frame->results, 0);
}

// Faults if nothing defines it.
static Rvalue *load_foreign_address(Emitter *e, Location loc, const char *name,
                                    bool has_c_interface) {
  SCOPED_TEXT variable = {};
  SCOPED_TEXT symbol = {};
  text_add_symbol(&variable, CALLEE_PREFIX, name);
  text_add_symbol(&symbol, has_c_interface ? C_INTERFACE_PREFIX : *name >= 'A' ? "" : "_", name);
  bool is_loaded = e->options->is_for_loader;
  if (!is_loaded) e->gcc.libraries |= LIBRARY_MATH | LIBRARY_C;
  Rvalue *address = declare_pointer_variable(e, text_get_string(&variable),
                                             is_loaded ? LINKAGE_EXPORTED : LINKAGE_LOCAL,
                                             is_loaded ? nullptr : text_get_string(&symbol));
  emit_fault_if(e, COMPARE(EQ, address, new_null_pointer(e)), loc,
                intern_printf(e->ctx, "call to @%s, which is not defined", name), NO_RVALUES);
  return address;
}

static void append_c_argument(Emitter *e, LoweredValue lowered, bool has_c_interface,
                              RvalueVec *arguments) {
  SCOPED RvalueVec fields = {};
  if (passes_by_value(lowered.type)) {
    vec_push(arguments, to_c(e, lowered));
    return;
  }
  if (lowered.type->unranked)
    append_rank_and_descriptor(e, lowered, &fields);
  else if (lowered.type->kind == TYPE_MEMREF)
    vec_append(&fields, lowered.parts);
  if (!has_c_interface && fields.count) {
    vec_append(arguments, fields.span);
    return;
  }
  Rvalue *buffer = new_buffer(e, type_get_storage_size(lowered.type), BUFFER_ALIGNMENT);
  if (!fields.count) store_value(e, lowered, buffer);
  FOR_EACH (field, fields) store_at(e, field, buffer, (int64_t)field_index * WORD_BYTES);
  vec_push(arguments, buffer);
}

// The members of the struct that MLIR's lowering returns. Returns false if a result is a vector.
static bool collect_result_members(Emitter *e, Types results, TypeVec *members) {
  FOR_EACH (result, results) {
    if (result->kind == TYPE_VECTOR) return false;
    int64_t count = passes_by_value(result) ? 1 : type_get_storage_size(result) / WORD_BYTES;
    while (count--) vec_push(members, type_is_scalar(result) ? result : type_get_index(e->ctx));
  }
  return true;
}

// LLVM returns a small struct in more registers than C does, so a thunk stores them, one word for
// each member. Returns false if the results go through a leading pointer instead.
static bool call_with_results_in_registers(Emitter *e, Type *type, Rvalue *callee,
                                           RvalueVec *arguments) {
  SCOPED TypeVec members = {};
  if (!collect_result_members(e, type->results, &members)) return false;
  ResultThunk thunk = {make_unique_name(e, "weft_thunk"), members.span};
  FOR_EACH (input, type->inputs) thunk.float_count += type_is_float(input);
  thunk.integer_count = arguments->count - thunk.float_count;
  SCOPED_TEXT assembly = {};
  int padding_count = target_write_result_thunk(&thunk, &assembly);
  if (padding_count < 0) return false;
  add_assembly(e, text_get_string(&assembly));
  Rvalue *words = new_buffer(e, (int64_t)members.count * WORD_BYTES, WORD_BYTES);
  while (padding_count--) vec_push(arguments, new_word(e, 0));
  vec_append(arguments, RVALUES(callee, words));
  add_evaluation(e, call_library(e, thunk.symbol, e->void_type, arguments->span));
  int64_t from = 0, to = 0;
  FOR_EACH (result, type->results) {
    pack_value(e, load_value(e, result, advance_pointer(e, words, new_word(e, from))),
               e->frame->results, &to);
    from += MAX(type_get_storage_size(result), WORD_BYTES);
  }
  return true;
}

void emit_foreign_call(Emitter *e, Op *declaration, const LoweredValue *arguments) {
  const char *name = symbol_get_name(declaration);
  Type *type = func_get_type(declaration);
  if (e->options->is_for_loader && !map_get(e->options->host_callees, name) &&
      runtime_find(name, type) >= 0)
    return call_declared_runtime(e, runtime_find(name, type), type, arguments);
  bool has_c_interface = op_get_attr(declaration, "llvm.emit_c_interface");
  Rvalue *address = load_foreign_address(e, declaration->loc, name, has_c_interface);
  SCOPED RvalueVec passed = {};
  int64_t size = 0, offset = 0;
  FOR_EACH (result, type->results) append_member(result, &size);
  for (int i = 0; i < type->inputs.count; i++)
    append_c_argument(e, export_value(e, arguments[i], BUFFER_EXPORTED), has_c_interface, &passed);
  if (type->results.count && !returns_through_pointer(type)) {
    Type *result = type->results.items[0];
    Rvalue *value =
        assign_temporary(e, call_pointer(e, address, get_c_type(e, result), passed.span));
    return pack_value(e, from_c(e, result, value), e->frame->results, &offset);
  }
  if (type->results.count && !has_c_interface &&
      call_with_results_in_registers(e, type, address, &passed))
    return;
  SCOPED RvalueVec all = {};
  if (type->results.count) vec_push(&all, new_buffer(e, size, BUFFER_ALIGNMENT));
  vec_append(&all, passed);
  add_evaluation(e, call_pointer(e, address, e->void_type, all.span));
  size = 0;
  FOR_EACH (result, type->results) {
    Rvalue *member = advance_pointer(e, all.items[0], new_word(e, append_member(result, &size)));
    pack_value(e, load_value(e, result, member), e->frame->results, &offset);
  }
}

// `argument` is a Scalar's word, a string or null; `for_c` is what the C function takes for it.
static void call_printer(Emitter *e, Op *op, const char *name, Rvalue *argument, Rvalue *for_c) {
  if (e->options->is_for_loader)
    call_runtime(e, runtime_find(name, nullptr), (Rvalues){&argument, argument != nullptr});
  else
    add_evaluation(e, call_pointer(e, load_foreign_address(e, op->loc, name, false), e->void_type,
                                   (Rvalues){&for_c, for_c != nullptr}));
}

static void print_scalar(Emitter *e, Op *op, Type *type, Rvalue *value) {
  const char *name = runtime_get_printer(type);
  Rvalue *bits = !strcmp(name, "printU64") ? new_cast(e, value, e->word)
                                           : scalar_to_word(e, new_single_lowered(e, type, value));
  call_printer(e, op, name, bits, type_is_float(type) ? value : bits);
}

// In loops, from a copy in memory: GCC would take milliseconds for each unrolled lane.
static void print_stored_lanes(Emitter *e, Op *op, Type *vector, Ints shape, Rvalue *address) {
  if (!shape.count)
    return print_scalar(e, op, vector->element,
                        load_value(e, vector->element, address).parts.items[0]);
  int64_t inner_lanes = 1;
  FOR_EACH (size, DROP(shape, 1)) inner_lanes *= size;
  int64_t stride = shape.items[0] > 1 ? get_lane_byte_offset(vector, inner_lanes) : 0;
  call_printer(e, op, "printOpen", nullptr, nullptr);
  Loop loop = begin_loop(e, new_word(e, 0), new_word(e, shape.items[0]));
  GccBlock *item = begin_if(e, is_nonzero(e, loop.index));
  call_printer(e, op, "printComma", nullptr, nullptr);
  continue_at(e, item);
  print_stored_lanes(
      e, op, vector, DROP(shape, 1),
      assign_temporary(e,
                       advance_pointer(e, address, BINARY(MULT, loop.index, new_word(e, stride)))));
  end_loop(e, loop, new_word(e, 1));
  call_printer(e, op, "printClose", nullptr, nullptr);
}

static void print_vector(Emitter *e, Op *op, LoweredValue vector) {
  Type *type = vector.type;
  Ints shape = type_get_rank(type) ? type->shape : INTS(1);
  // One buffer for each type and function bounds the frame.
  const void *key =
      intern_bytes(e->ctx, (const void *[]){e->frame->function, type}, 2 * sizeof(void *));
  Rvalue *copy = map_get(&e->made, key) ?: new_buffer(e, type_get_storage_size(type), WORD_BYTES);
  map_set(&e->made, key, copy);
  store_value(e, vector, copy);
  print_stored_lanes(e, op, type, shape, copy);
}

void emit_print(Emitter *e, Op *op) {
  static const char *const punctuation[] = {nullptr, "printNewline", "printComma", "printOpen",
                                            "printClose"};
  Attr *literal = op_get_attr(op, "stringLiteral");
  if (literal)
    return call_printer(e, op, "printString", new_string(e, literal->bytes),
                        new_string(e, literal->bytes));
  FOR_EACH (source, op->operands) {
    Type *type = source->type;
    if (type->kind == TYPE_VECTOR)
      print_vector(e, op, get_lowered(e, source));
    else if (type_is_scalar(type))
      print_scalar(e, op, type, get_scalar(e, source));
    else
      report_unsupported(e, op, "cannot be compiled for this type");
  }
  const char *end = punctuation[op_get_attr(op, "punctuation") ? op_get_int(op, "punctuation") : 1];
  if (end) call_printer(e, op, end, nullptr, nullptr);
}
