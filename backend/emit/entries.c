// The entry points of a public function: MLIR's C ABI, and a PackedEntry for the loader.
#include "backend/emit/emitter.h"
#include "backend/target/target.h"
#include <ctype.h>

void text_add_symbol(Text *text, const char *prefix, const char *name) {
  text_add(text, prefix);
  for (const unsigned char *c = (const unsigned char *)name; *c; c++)
    if (*c == '_' || (isascii(*c) && isalnum(*c)))
      text_add_char(text, (char)*c);
    else
      text_printf(text, "_%02x", *c);
}

bool passes_by_value(Type *type) { return !type_is_shaped(type); }

bool returns_through_pointer(Type *function) {
  Types results = function->results;
  return results.count > 1 || (results.count && !passes_by_value(results.items[0]));
}

int64_t append_member(Type *type, int64_t *size) {
  int64_t alignment = type->kind == TYPE_MEMREF
                          ? WORD_BYTES
                          : type_get_storage_size(type_get_element_or_self(type));
  int64_t offset = ceil_div(*size, alignment) * alignment;
  *size = offset + type_get_storage_size(type);
  return offset;
}

// An f16 or bf16 is passed in the low bits of a float register.
static bool is_half(Type *type) { return type_is_float(type) && type->width == 16; }

GccType *get_c_type(Emitter *e, Type *type) {
  if (!type_is_scalar(type)) return e->pointer;
  if (type_is_float(type))
    return get_scalar_type(e, is_half(type) ? type_get_float(e->ctx, TYPE_F32) : type);
  return get_signed_type(e, (int)type_get_storage_size(type));
}

Rvalue *to_c(Emitter *e, LoweredValue scalar) {
  Rvalue *value = scalar.parts.items[0];
  Type *type = scalar.type;
  if (is_half(type))
    return new_bitcast(e, new_cast(e, value, get_unsigned_type(e, 4)), get_c_type(e, type));
  if (type_is_int_or_index(type) && !type_is_bool(type)) return as_signed(e, type, value);
  return new_cast(e, value, get_c_type(e, type));
}

LoweredValue from_c(Emitter *e, Type *type, Rvalue *value) {
  if (is_half(type)) value = new_bitcast(e, value, get_unsigned_type(e, 4));
  return new_single_lowered(e, type, type_is_scalar(type) ? wrap_to_width(e, type, value) : value);
}

static const char *reserve_symbol(Emitter *e, const char *prefix, Op *function) {
  SCOPED_TEXT symbol = {};
  text_add_symbol(&symbol, prefix, symbol_get_name(function));
  const char *name = intern(e->ctx, text_get_string(&symbol));
  if (!map_add(&e->named, name))
    report_unsupported(e, function, "needs the symbol %s, as another function does", name);
  return name;
}

// Code that is loaded here is known to run on this processor. Any other may run elsewhere, so its
// symbol is a guard, written for the baseline, in front of the function that GCC compiles.
static const char *guard_c_entry(Emitter *e, Op *function) {
  const Target *target = &e->options->target;
  const char *symbol = reserve_symbol(e, C_INTERFACE_PREFIX, function);
  if (e->options->is_for_loader || target_is_baseline(target)) return symbol;
  const char *message =
      intern_printf(e->ctx, "this processor lacks instructions of the target '%s'", target->name);
  Location loc = function->loc;
  EntryGuard guard = {symbol,
                      intern_printf(e->ctx, "weft%s", symbol),
                      define_assembly_string(e, loc.file ?: ""),
                      define_assembly_string(e, message),
                      loc.line,
                      loc.column};
  SCOPED_TEXT assembly = {};
  target_write_entry_guard(target, &guard, &assembly);
  embed_runtime_unit(e, RUNTIME_PROCESSOR);
  add_assembly(e, text_get_string(&assembly));
  return guard.body;
}

// end_frame undoes this.
static void begin_call(Emitter *e, Rvalue *state) {
  Frame *frame = e->frame;
  frame->state = state;
  frame->saved_environment = new_buffer(e, SAVED_ENVIRONMENT_BYTES, WORD_BYTES);
  call_embedded(e, RUNTIME_ENVIRONMENT, "weft_enter_call", e->void_type,
                RVALUES(frame->saved_environment));
  init_buffer_table(e);
}

// Leaves after a fault. Else returns the results, as the caller must see them.
static LoweredValue *call_entry(Emitter *e, Op *function, Rvalues parts) {
  Types types = func_get_type(function)->results;
  LoweredValue *results = ARENA_NEW(&e->arena, LoweredValue, types.count);
  check_stack_for_entry(e, function);
  Rvalue *packed = call_defined(e, function, parts);
  if (types.count) propagate_fault(e);
  int64_t offset = 0;
  FOR_EACH (type, types) {
    results[type_index] = unpack_value(e, type, packed, &offset);
    check_result_is_live(e, function, results[type_index]);
  }
  for (int i = 0; i < types.count; i++) results[i] = export_value(e, results[i], BUFFER_EXPORTED);
  return results;
}

static void emit_packed_entry(Emitter *e, Op *function) {
  Type *type = func_get_type(function);
  GccFunction *entry =
      new_entry_function(e, reserve_symbol(e, PACKED_ENTRY_PREFIX, function), e->void_type,
                         GCC_TYPES(e->pointer, e->pointer, e->pointer));
  Frame frame, *outer = begin_frame(e, &frame, entry);
  begin_call(e, get_parameter(e, 0));
  SCOPED RvalueVec parts = {};
  FOR_EACH (input, type->inputs) {
    Rvalue *address =
        load_at(e, e->pointer, get_parameter(e, 1), (int64_t)input_index * WORD_BYTES);
    append_parts(e, import_argument(e, function, input, address, BUFFER_BORROWED), &parts);
  }
  LoweredValue *results = call_entry(e, function, parts.span);
  for (int i = 0; i < type->results.count; i++)
    store_value(e, results[i],
                load_at(e, e->pointer, get_parameter(e, 2), (int64_t)i * WORD_BYTES));
  end_frame(e, outer, nullptr);
}

static Rvalue *new_call_state(Emitter *e) {
  Rvalue *state = new_buffer(e, sizeof(CallState), WORD_BYTES);
  store_at(e, new_null_pointer(e), state, offsetof(CallState, output));
  Rvalue *no = new_integer(e, get_unsigned_type(e, sizeof(bool)), false);
  store_at(e, no, state, offsetof(CallState, has_fault));
  store_at(e, advance_pointer(e, state, new_word(e, offsetof(CallState, has_fault))), state,
           offsetof(CallState, is_cancelled));
  return state;
}

static void emit_c_entry(Emitter *e, Op *function) {
  Type *type = func_get_type(function);
  bool has_pointer = returns_through_pointer(type), returns = type->results.count && !has_pointer;
  SCOPED GccTypeVec parameters = {};
  if (has_pointer) vec_push(&parameters, e->pointer);
  FOR_EACH (input, type->inputs) vec_push(&parameters, get_c_type(e, input));
  GccType *returned = returns ? get_c_type(e, type->results.items[0]) : e->void_type;
  GccFunction *entry = new_entry_function(e, guard_c_entry(e, function), returned, parameters.span);
  Frame frame, *outer = begin_frame(e, &frame, entry);
  begin_call(e, new_call_state(e));
  frame.reports_faults = true;
  Lvalue *value = returns ? new_local(e, returned) : nullptr;
  if (returns)
    add_assignment(e, value,
                   returned == e->pointer ? new_null_pointer(e) : new_integer(e, returned, 0));
  SCOPED RvalueVec parts = {};
  FOR_EACH (input, type->inputs) {
    Rvalue *given = get_parameter(e, has_pointer + input_index);
    // Two arguments may be one buffer.
    append_parts(e,
                 passes_by_value(input)
                     ? from_c(e, input, given)
                     : import_argument(e, function, input, given, BUFFER_ALIASED),
                 &parts);
  }
  LoweredValue *results = call_entry(e, function, parts.span);
  int64_t size = 0;
  FOR_EACH (result, type->results)
    if (returns)
      add_assignment(e, value, to_c(e, results[result_index]));
    else
      store_value(
          e, results[result_index],
          advance_pointer(e, get_parameter(e, 0), new_word(e, append_member(result, &size))));
  end_frame(e, outer, returns ? read_lvalue(e, value) : nullptr);
}

void emit_entries(Emitter *e, Op *function) {
  if (!check_signature(e, function)) return;
  set_location(e, function->loc);
  if (e->options->is_for_loader) emit_packed_entry(e, function);
  if (e->options->has_c_interface) emit_c_entry(e, function);
}
