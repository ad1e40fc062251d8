// Variables of the file. Their data never passes through GCC: it is written for the assembler, and
// large data is included from a file or left to the loader.
#include "backend/emit/emitter.h"
#include "backend/emit/workspace.h"
#include "backend/runtime/datum.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BYTES_PER_LINE = 4096, ALIGNMENT_HEADER = 4, LARGE_GLOBAL_BYTES = 4096 };
// Code reaches its data by 32-bit offsets.
static const int64_t max_global_bytes = INT32_MAX;

static Rvalue *define_data(Emitter *e, const char *name, Linkage linkage, const char *section,
                           int64_t alignment, const char *directives) {
  SCOPED_TEXT text = {};
  text_printf(&text, ".pushsection %s\n.balign %ld\n", section, (long)alignment);
  if (linkage != LINKAGE_LOCAL)
    text_printf(&text, "%s %s\n", linkage == LINKAGE_SHARED ? ".weak" : ".globl", name);
  text_printf(&text, ".type %s, @object\n%s:\n", name, name);
  text_add(&text, directives);
  text_printf(&text, ".size %s, . - %s\n.popsection", name, name);
  add_assembly(e, text_get_string(&text));
  GccType *of_unknown_size = NEW(array_type, e->word, INT32_MAX / WORD_BYTES);
  return take_address(e, NEW(global, GCC_JIT_GLOBAL_IMPORTED, of_unknown_size, name));
}

Rvalue *declare_pointer_variable(Emitter *e, const char *name, Linkage linkage,
                                 const char *symbol) {
  name = intern(e->ctx, name);
  Rvalue *address = map_get(&e->named, name);
  if (!address) {
    // A library loads without the symbol; the user's linker reports one that an object lacks.
    bool is_weak = symbol && e->options->format == CODE_SHARED_LIBRARY;
    const char *directives = intern_printf(e->ctx, "%s%s\n.quad %s\n", is_weak ? ".weak " : "",
                                           is_weak ? symbol : "", symbol ? symbol : "0");
    address = define_data(e, name, linkage, ".data", WORD_BYTES, directives);
    map_set(&e->named, name, address);
  }
  return load_at(e, e->pointer, address, 0);
}

static void add_bytes(Text *directives, const char *bytes, size_t size) {
  for (size_t start = 0; start < size; start += BYTES_PER_LINE) {
    text_add(directives, ".ascii \"");
    for (size_t i = start; i < MIN(size, start + BYTES_PER_LINE); i++) {
      unsigned char byte = bytes[i];
      char escape[] = {'\\', (char)('0' + byte / 64), (char)('0' + byte / 8 % 8),
                       (char)('0' + byte % 8)};
      text_add_bytes(directives, escape, sizeof escape);
    }
    text_add(directives, "\"\n");
  }
}

Rvalue *define_zeroed_bytes(Emitter *e, int64_t size) {
  return define_data(e, make_unique_name(e, "weft_storage"), LINKAGE_LOCAL, ".bss",
                     BUFFER_ALIGNMENT, intern_printf(e->ctx, ".zero %ld\n", (long)size));
}

Rvalue *define_constant_bytes(Emitter *e, Bytes data) {
  SCOPED_TEXT directives = {};
  add_bytes(&directives, data.bytes, data.size);
  return define_data(e, make_unique_name(e, "weft_table"), LINKAGE_LOCAL, ".rodata", WORD_BYTES,
                     text_get_string(&directives));
}

const char *define_assembly_string(Emitter *e, const char *text) {
  SCOPED_TEXT directives = {};
  const char *name = make_unique_name(e, "weft_string");
  add_bytes(&directives, text, strlen(text) + 1);
  define_data(e, name, LINKAGE_LOCAL, ".rodata", 1, text_get_string(&directives));
  return name;
}

// The bytes that are repeated to fill a global of `size` bytes; null if they are missing.
static Bytes get_initial_bytes(Emitter *e, Attr *value, int64_t size) {
  if (value->kind != ATTR_RESOURCE) return (Bytes){value->bytes, value->size};
  Attr *all = e->module->resources, *blob = all ? attrs_find(all->entries, value->bytes) : nullptr;
  if (!blob || (int64_t)blob->size != size + ALIGNMENT_HEADER) return (Bytes){};
  return (Bytes){blob->bytes + ALIGNMENT_HEADER, (size_t)size};
}

static void include_bytes(Emitter *e, Op *global, Text *directives, Bytes data) {
  if (e->data_file < 0) e->data_file = create_memory_file("weft-data");
  off_t offset = e->data_file < 0 ? -1 : lseek(e->data_file, 0, SEEK_END);
  if (offset < 0 || !descriptor_write(e->data_file, data.bytes, data.size))
    report_unsupported(e, global, "cannot be passed to the assembler: %s", strerror(errno));
  text_printf(directives, ".incbin \"/proc/%d/fd/%d\", %ld, %zu\n", getpid(), e->data_file,
              (long)offset, data.size);
}

static void add_initializer(Emitter *e, Op *global, Text *directives, Bytes data, int64_t size) {
  long repeat_count = size / (int64_t)data.size;
  if (data.size == 1 || data.size == 2 || data.size == 4) {
    uint32_t bits = 0;
    memcpy(&bits, data.bytes, data.size);
    text_printf(directives, ".fill %ld, %zu, %u\n", repeat_count, data.size, bits);
  } else if (data.size >= LARGE_GLOBAL_BYTES && repeat_count == 1 &&
             e->options->format != CODE_ASSEMBLY) {
    include_bytes(e, global, directives, data);
  } else {
    text_printf(directives, ".rept %ld\n", repeat_count);
    add_bytes(directives, data.bytes, data.size);
    text_add(directives, ".endr\n");
  }
}

static void defer_initializer(Emitter *e, const char *symbol, Bytes data, GlobalSize size) {
  SCOPED_TEXT header = {};
  text_add_bytes(&header, &size, sizeof size);
  text_add_bytes(&header, symbol, strlen(symbol) + 1);
  vec_append(e->options->initializers,
             BYTES_SPAN({intern_bytes(e->ctx, header.bytes, header.size), header.size}, data));
}

static Rvalue *define_global(Emitter *e, Op *global, Type *type) {
  Attr *value = op_get_attr(global, "initial_value");
  bool is_for_loader = e->options->is_for_loader;
  SCOPED_TEXT name = {};
  SCOPED_TEXT directives = {};
  text_add_symbol(&name, GLOBAL_PREFIX, symbol_get_name(global));
  int64_t size = size_mul(type_count_elements(type), type_get_storage_size(type->element));
  bool is_zero = value && (value->kind == ATTR_UNIT || !size ||
                           (attr_is_splat(value) && !attr_read_element(value, 0)));
  bool is_in_bss = is_zero || (is_for_loader && size >= LARGE_GLOBAL_BYTES);
  Bytes data = value ? get_initial_bytes(e, value, size) : (Bytes){};
  if (!value)
    report_unsupported(e, global, "is defined elsewhere, so it cannot be compiled");
  else if (size == DYNAMIC || size > max_global_bytes)
    report_unsupported(e, global, "is larger than the limit of 2 GB");
  else if (!is_zero && value->kind == ATTR_OPAQUE)
    report_unsupported(e, global, "has a kind of constant that cannot be compiled");
  else if (!is_zero && !data.size)
    e->has_failed = !report_error_at(e->ctx, global->loc,
                                     "the file has no data of %lld bytes for the resource '%s'",
                                     (long long)size, value->bytes);
  else if (!is_in_bss)
    add_initializer(e, global, &directives, data, size);
  else if (!is_zero)
    defer_initializer(e, text_get_string(&name), data, (GlobalSize)size);
  if (is_in_bss) text_printf(&directives, ".zero %ld\n", (long)MAX(size, 1));
  return define_data(e, text_get_string(&name), is_for_loader ? LINKAGE_EXPORTED : LINKAGE_LOCAL,
                     is_in_bss ? ".bss" : ".data",
                     MAX(op_get_int(global, "alignment"), BUFFER_ALIGNMENT),
                     text_get_string(&directives));
}

// A BufferRecord of the first generation.
static Rvalue *get_global_handle(Emitter *e, Op *global, Type *type) {
  SCOPED_TEXT symbol = {};
  text_add_symbol(&symbol, GLOBAL_PREFIX, symbol_get_name(global));
  const char *start = text_get_string(&symbol),
             *name = intern_printf(e->ctx, "weft_record_of_%s", start);
  Rvalue *record = map_get(&e->named, name);
  if (!record) {
    unsigned flags = BUFFER_STATIC | (op_get_attr(global, "constant") ? BUFFER_READ_ONLY : 0);
    record = define_data(e, name, LINKAGE_LOCAL, ".data", WORD_BYTES,
                         intern_printf(e->ctx, ".quad 1, %u, 0, %s, %s + %ld, 0, 0\n", flags, start,
                                       start, (long)MAX(get_static_bytes(type), 0)));
    map_set(&e->named, name, record);
  }
  Rvalue *handle = BINARY(BITWISE_OR, new_bitcast(e, record, e->word),
                          new_word(e, INT64_C(1) << GENERATION_SHIFT));
  return assign_temporary(e, new_bitcast(e, handle, e->pointer));
}

void emit_get_global(Emitter *e, Op *op) {
  Op *global = symbol_resolve(op, op_get_attr(op, "name"), &e->symbols);
  LoweredValue memref = create_row_major_memref(e, op_get_result(op)->type, NO_VALUES);
  if (!map_get(&e->made, global)) map_set(&e->made, global, define_global(e, global, memref.type));
  memref.parts.items[FIELD_ALIGNED] = assign_temporary(e, map_get(&e->made, global));
  if (tracks_buffers(e))
    memref.parts.items[FIELD_ALLOCATED] = get_global_handle(e, global, memref.type);
  define_value(e, op_get_result(op), memref);
}
