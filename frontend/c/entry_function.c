// Writes the C around a kernel. The call site copies the region's variables into an array of slots,
// and the entry function tests the kernel's assumptions and calls it by MLIR's C ABI:
//
//   { union weft_slot weft_slots[2]; weft_slots[0].i = n; weft_slots[1].i = (long)a;
//     if (weft_region_0(weft_slots)) { sum = weft_slots[0].d; } else { ...the original... } }
#include "backend/emit/abi.h"
#include "frontend/c/translator.h"

const char c_call_prelude[] = "union weft_slot { long i; float f; double d; };";

// Ranges are inclusive, and empty if min > max. They saturate at 2^63, so products do not overflow.
const char c_entry_prelude[] =
    "typedef __int128 weft_int;\n"
    "typedef struct { weft_int min, max; } weft_range;\n"
    "static weft_int weft_min(weft_int a, weft_int b) { return a < b ? a : b; }\n"
    "static weft_int weft_max(weft_int a, weft_int b) { return a > b ? a : b; }\n"
    "static weft_int weft_floor(weft_int a, weft_int b) { return a / b - (a % b < 0); }\n"
    "static weft_int weft_nonzero(weft_int a) { return a ? a : 1; }\n"
    "static weft_int weft_unsigned(weft_int a, int bits) { return a & (((weft_int)1 << bits) - 1); "
    "}\n"
    "static long weft_divide_exactly(long a, long b) { return a % b ? 1L << 62 : a / b; }\n"
    "static weft_range weft_span(weft_int min, weft_int max) { weft_range r = {min, max}; return "
    "r; }\n"
    "static weft_int weft_saturate(weft_int a) {\n"
    "  return weft_max(-((weft_int)1 << 63), weft_min(a, (weft_int)1 << 63)); }\n"
    "static weft_range weft_type_range(int bits, int is_signed) {\n"
    "  weft_int end = (weft_int)1 << (bits - is_signed); return weft_span(is_signed ? -end : 0, "
    "end - 1); }\n"
    "static int weft_is_within(weft_range a, weft_int min, weft_int max) { return min <= a.min && "
    "a.max <= max; }\n"
    "static weft_range weft_hull(weft_range a, weft_range b) {\n"
    "  return a.min > a.max ? b : b.min > b.max ? a : weft_span(weft_min(a.min, b.min), "
    "weft_max(a.max, b.max)); }\n"
    "static weft_range weft_add(weft_range a, weft_range b) { return weft_span(a.min + b.min, "
    "a.max + b.max); }\n"
    "static weft_range weft_subtract(weft_range a, weft_range b) { return weft_span(a.min - b.max, "
    "a.max - b.min); }\n"
    "static weft_range weft_scale(weft_range a, weft_int b) {\n"
    "  weft_int x = weft_saturate(weft_saturate(a.min) * weft_saturate(b));\n"
    "  weft_int y = weft_saturate(weft_saturate(a.max) * weft_saturate(b));\n"
    "  return weft_span(weft_min(x, y), weft_max(x, y)); }\n"
    "static weft_range weft_multiply(weft_range a, weft_range b) {\n"
    "  return weft_hull(weft_scale(a, b.min), weft_scale(a, b.max)); }\n"
    "static weft_range weft_wrap(weft_range a, int bits) {\n"
    "  weft_range all = weft_type_range(bits, 1); return weft_is_within(a, all.min + 1, all.max) ? "
    "a : all; }\n"
    "static weft_range weft_zero_extend(weft_range a, int bits) { return a.min >= 0 ? a : "
    "weft_type_range(bits, 0); }\n"
    "static weft_range weft_remainder(weft_range a, weft_range b) {\n"
    "  weft_int max = weft_max(weft_max(b.max, -b.min) - 1, 0); return weft_span(a.min < 0 ? -max "
    ": 0, max); }\n"
    "static weft_range weft_below(weft_range a, weft_range b, int is_strict) {\n"
    "  return weft_span(a.min, weft_min(a.max, b.max - is_strict)); }\n"
    "static weft_range weft_above(weft_range a, weft_range b, int is_strict) {\n"
    "  return weft_span(weft_max(a.min, b.min + is_strict), a.max); }\n"
    "static weft_range weft_bytes(weft_int base, weft_range rows, weft_int stride, weft_int "
    "row_size) {\n"
    "  return rows.min > rows.max ? rows : weft_add(weft_scale(rows, stride), weft_span(base, base "
    "+ row_size - 1)); }\n"
    "static int weft_overlaps(weft_range a, weft_range b) { return weft_max(a.min, b.min) <= "
    "weft_min(a.max, b.max); }\n"
    // rt_sigprocmask reads its set before it rejects an invalid `how`, and fails with EFAULT if it
    // cannot.
    "static int weft_is_readable(long address, int is_valid, long *readable_page) {\n"
    "  long status = 14;\n"
    "  if (!is_valid && address >> 12 != *readable_page) {\n"
    "    register long size __asm__(\"r10\") = 8;\n"
    "    if (address < 4096) return 0;\n"
    "    __asm__ __volatile__(\"syscall\" : \"+a\"(status) : \"D\"(-1L), \"S\"(address & -8L), "
    "\"d\"(0L), \"r\"(size)\n"
    "                         : \"rcx\", \"r11\", \"memory\");\n"
    "    if (status == -14) return 0; }\n"
    "  *readable_page = address >> 12; return 1; }\n"
    // For row_tables.c. Returns whether the rows are `pitch` apart, and so form a matrix.
    "typedef struct { weft_range pointers; weft_int base, pitch, length, row_size; } weft_table;\n"
    "static int weft_read_table(weft_table *table, weft_int address, long stride, weft_range "
    "rows,\n"
    "    weft_range columns, long element_size, long alignment, long *readable_page) {\n"
    "  weft_int i, first = 0;\n"
    "  table->pointers = weft_bytes(address, rows, stride, 8);\n"
    "  table->length = columns.max + 1;\n"
    "  table->pitch = table->row_size = table->length * element_size;\n"
    "  for (i = 0; i <= rows.max - rows.min; i++) {\n"
    "    long element = address + (rows.min + i) * stride, row;\n"
    "    if (!weft_is_readable(element, 0, readable_page)) return 0;\n"
    "    row = *(long *)element;\n"
    "    if (i == 0) first = row;\n"
    "    if (i == 1) table->pitch = row - first;\n"
    "    if (row != first + i * table->pitch || table->pitch < table->row_size) return 0; }\n"
    "  table->base = first - rows.min * table->pitch;\n"
    "  return columns.min >= 0 && table->pitch % alignment == 0; }\n"
    "static int weft_interleaves(const weft_table *a, const weft_table *b) {\n"
    "  weft_int pitch = weft_nonzero(a->pitch), distance = b->base - a->base;\n"
    "  distance -= weft_floor(distance, pitch) * pitch;\n"
    "  return a->pitch == b->pitch && distance >= a->row_size && pitch - distance >= b->row_size; "
    "}\n";

static const View *find_view(Translator *t, const Value *memref) {
  FOR_EACH (entry, t->views)
    if (((View *)entry.value)->memref == memref) return entry.value;
  return nullptr;
}

static void write_descriptor(Translator *t, const View *view, Text *code) {
  const char *base = FORMAT(t, "%s + %ld", view->storage->address, (long)view->offset);
  const char *shift = view->shift ? view->shift->name : "0";
  if (view->shift) base = FORMAT(t, "%s - (%s) * %s", base, shift, view->dimensions[0].stride_text);
  text_printf(code, "  long weft_d%d[] = {%s, %s, 0", view->index, base, base);
  for (int i = 0; i < view->rank; i++) {
    const char *size = view->dimensions[i].size_text;
    text_printf(code, ", %s", size ? size : FORMAT(t, "weft_r%d.max + 1 + %s", view->index, shift));
  }
  for (int i = 0; i < view->rank; i++)
    text_printf(code, ", %s / %ld", view->dimensions[i].stride_text, (long)view->element->size);
  text_add(code, "};\n");
}

// Returns the kernel's prototype.
static const char *write_call(Translator *t, Text *code) {
  Block *body = op_get_body(t->function);
  Values results = body->last->operands;
  const char *name = FORMAT(t, C_INTERFACE_PREFIX "%s", t->kernel->name);
  const char *types = results.count > 1 ? ", void *" : "",
             *arguments = results.count > 1 ? ", &weft_results" : "";
  FOR_EACH (argument, body->args) {
    if (!argument->first_use) continue;
    const EntryValue *entry = map_get(&t->entry_values, argument);
    const View *view = entry ? nullptr : find_view(t, argument);
    if (view) write_descriptor(t, view, code);
    types = FORMAT(t, "%s, %s", types, view ? "void *" : get_c_type_name(argument->type));
    arguments =
        FORMAT(t, "%s, %s", arguments, view ? FORMAT(t, "weft_d%d", view->index) : entry->name);
  }
  text_add(code, "  struct {");
  FOR_EACH (result, results)
    text_printf(code, " %s r%d;", get_c_type_name(result->type), result_index);
  text_printf(code, " } weft_results = {0};\n  %s%s(%s);\n",
              results.count == 1 ? "weft_results.r0 = " : "", name,
              *arguments ? arguments + 2 : "");
  // The kernel has reported its fault, and may have changed memory.
  if (t->options->reports_completion)
    text_printf(code, "  if (!weft_results.r%d) __builtin_abort();\n", results.count - 1);
  return FORMAT(t, "__attribute__((visibility(\"hidden\"))) %s %s(%s);\n",
                results.count == 1 ? get_c_type_name(results.items[0]->type) : "void", name,
                *types ? types + 2 : "void");
}

// Returns the assignments that the call site makes.
static const char *write_outputs(Translator *t, Slots outputs, Text *code) {
  const char *assignments = "";
  FOR_EACH (slot, outputs) {
    const CVariable *variable = slot->variable;
    const View *view = slot->binding.view;
    const char *value = FORMAT(t, "weft_results.r%d", slot_index);
    const char *element =
        FORMAT(t, "weft_slots[%d].%c", slot_index, get_slot_member(variable->type));
    text_printf(code, "  %s = %s%s%s;\n", element, view ? view->storage->address : "",
                view ? " + " : "", value);
    const char *assignment =
        FORMAT(t, " %s = %s%s;", variable->name, view ? "(void *)" : "", element);
    if (variable->function)
      assignments = FORMAT(t, "%s%s", assignments, assignment);
    else
      text_printf(code, " %s\n", assignment);
  }
  return assignments;
}

static void mark_declared(Translator *t, const char *text) {
  for (EntryValue *entry; (entry = find_entry_value(t, &text));) entry->is_declared = true;
}

// Defines the entry values that `body` needs, and bounds the 64-bit symbols.
static void write_entry_values(Translator *t, const char *body, Text *code) {
  FOR_EACH (entry, t->symbols)
    if (entry->is_affine_operand) mark_declared(t, entry->name);
  mark_declared(t, body);
  for (int i = t->symbols.count - 1; i >= 0; i--)
    if (t->symbols.items[i]->is_declared) mark_declared(t, t->symbols.items[i]->definition);
  FOR_EACH (entry, t->symbols) {
    if (!entry->is_declared) continue;
    text_printf(code, "  %s %s = %s;\n", entry->c_type, entry->name, entry->definition);
    if (entry->is_affine_operand && entry->max == C_MAX_SYMBOL)
      text_printf(code, "  if (%s < %ld || %s > %ld) return " FAILED_RANGE_TEST ";\n", entry->name,
                  (long)entry->min, entry->name, (long)entry->max);
  }
}

void write_entry_function(Translator *t, Slots outputs) {
  CKernel *kernel = t->kernel;
  FOR_EACH (location, t->cached_locations)
    FOR_EACH (slot, outputs)
      if (!location.content && location.view->storage->variable == slot->variable)
        t->cached_locations.items[location_index].is_written = true;
  write_entry_tests(t, &t->code);
  const char *prototype = write_call(t, &t->code),
             *assignments = write_outputs(t, outputs, &t->code);
  SCOPED_TEXT function = {};
  // The barrier keeps the compiler from reasoning about slots of uninitialized variables.
  text_printf(&function,
              "%s__attribute__((noinline)) static int %s(union weft_slot *weft_slots) {\n"
              "  long weft_page = -1;\n  if (!weft_is_supported()) return " FALL_BACK(
                  "the processor lacks instructions") ";\n"
                                                      "  __asm__ __volatile__(\"\" : : "
                                                      "\"r\"(weft_slots) : \"memory\");\n",
              prototype, kernel->name);
  write_entry_values(t, text_get_string(&t->code), &function);
  // MXCSR: kernels round to nearest and keep subnormals, whatever the caller has set.
  if (!t->options->has_fast_math)
    text_add(&function, "  if ((__builtin_ia32_stmxcsr() & ~0x3f) != 0x1f80) return " FALL_BACK(
                            "the floating-point environment is not the default") ";\n");
  text_printf(&function, "%s  return 1;\n}\n", text_get_string(&t->code));
  kernel->entry_function = intern(t->ctx, text_get_string(&function));
  SCOPED_TEXT call = {};
  text_printf(&call, " { union weft_slot weft_slots[%d];", MAX(t->inputs.count, outputs.count) + 1);
  FOR_EACH (input, t->inputs) text_printf(&call, " weft_slots[%d].%s;", input_index, input);
  text_printf(&call, " if (%s(weft_slots)) {%s } else {", kernel->name, assignments);
  kernel->call_prefix = intern(t->ctx, text_get_string(&call));
}
