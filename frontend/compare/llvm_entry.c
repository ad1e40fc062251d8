// MLIR's lowering spreads a memref parameter into the fields of its descriptor, or passes a bare
// pointer, and returns several results as a struct. The count of parameters tells which, and
// whether array results have become parameters.
#include "frontend/compare/llvm_entry.h"
#include "ir/dialects/func/func.h"
#include <string.h>

#define ENTRY_NAME "weft.entry"
#define BARE_POINTERS "weft.bare_pointers"

enum { HEADER_WORDS = 3, UNRANKED_WORDS = 2 };
typedef VEC(const char *) TypeNames;

// Returns the first of `stops` outside brackets and quotes, or the end of the line.
static const char *find_unnested(const char *text, const char *stops) {
  bool is_quoted = false;
  for (int depth = 0; *text && *text != '\n'; text++) {
    if (!depth && !is_quoted && strchr(stops, *text)) break;
    is_quoted ^= *text == '"';
    if (!is_quoted) depth += !!strchr("([{<", *text) - !!strchr(")]}>", *text);
  }
  return text;
}

// Appends the first word of each item of a list that ends with one of its brackets.
static void split_types(Context *ctx, const char *list, TypeNames *types) {
  for (list += strspn(list, " "); !strchr(")}\n", *list); list += strspn(list, ", ")) {
    vec_push(types, intern_bytes(ctx, list, (size_t)(find_unnested(list, " ,)}") - list)));
    list = find_unnested(list, ",)}");
  }
}

typedef struct {
  const char *result, *symbol;
  TypeNames parameters;
} Definition;

// A line `define [linkage] RESULT @name(TYPE [attributes] %0, ...)`.
static bool find_definition(Context *ctx, const char *llvm_ir, const char *name,
                            Definition *found) {
  const char *quoted = intern_printf(ctx, "@\"%s\"", name),
             *plain = intern_printf(ctx, "@%s", name);
  for (const char *line = llvm_ir; (line = strstr(line, "\ndefine ")); line++) {
    const char *at = find_unnested(line + 1, "@"), *open = find_unnested(at, "("), *word = line + 1;
    found->symbol = intern_bytes(ctx, at, (size_t)(open - at));
    if (found->symbol != plain && found->symbol != quoted) continue;
    while (find_unnested(word, " ") + 1 < at) word = find_unnested(word, " ") + 1;
    found->result = intern_bytes(ctx, word, (size_t)(at - 1 - word));
    split_types(ctx, open + 1, &found->parameters);
    return true;
  }
  return false;
}

static int count_parameters(Type *type, bool has_bare_pointers) {
  if (type->kind != TYPE_MEMREF) return 1;
  return type->unranked      ? UNRANKED_WORDS
         : has_bare_pointers ? 1
                             : HEADER_WORDS + 2 * type_get_rank(type);
}

// LLVM packs the lanes of a vector whose elements are narrower than their storage.
static bool has_same_layout(Type *type) {
  Type *element = type->kind == TYPE_MEMREF ? type->element : type;
  return datum_supports(type) &&
         (element->kind != TYPE_VECTOR ||
          element->element->width == 8 * type_get_storage_size(element->element));
}

static bool is_lowered_from(const Definition *definition, Type *function, bool has_bare_pointers) {
  int count = 0;
  FOR_EACH (input, function->inputs) {
    if (!has_same_layout(input)) return false;
    count += count_parameters(input, has_bare_pointers);
  }
  bool returns_memref = false;
  FOR_EACH (result, function->results) {
    if (!has_same_layout(result)) return false;
    returns_memref |= result->kind == TYPE_MEMREF;
  }
  return count == definition->parameters.count &&
         !function->results.count == !strcmp(definition->result, "void") &&
         (!returns_memref || has_bare_pointers != !!strstr(definition->result, "ptr, i64"));
}

static Type *bufferize_signature(Type *function, bool has_output_parameters) {
  SCOPED TypeVec inputs = {}, results = {};
  for (int i = 0; i < function->inputs.count + function->results.count; i++) {
    bool is_input = i < function->inputs.count;
    struct Type type = is_input ? *function->inputs.items[i]
                                : *function->results.items[i - function->inputs.count];
    if (type.kind == TYPE_TENSOR) type.kind = TYPE_MEMREF, type.space = nullptr;
    bool is_parameter = is_input || (has_output_parameters && type.kind == TYPE_MEMREF);
    vec_push(is_parameter ? &inputs : &results, type_get(type));
  }
  return type_get_function(function->ctx, inputs.span, results.span);
}

static void print_pointer_load(Text *out, const char *array, int index) {
  text_printf(out, "  %%%s.slot%d = getelementptr ptr, ptr %%%s, i64 %d\n", array, index, array,
              index);
  text_printf(out, "  %%%s.address%d = load ptr, ptr %%%s.slot%d\n", array, index, array, index);
}

static void print_entry(Context *ctx, const Definition *definition, const char *name,
                        int result_count, Text *out) {
  SCOPED_TEXT arguments = {};
  text_printf(out, "\ndefine void @%s(ptr %%parameters, ptr %%results) {\n", name);
  FOR_EACH (type, definition->parameters) {
    print_pointer_load(out, "parameters", type_index);
    text_printf(out, "  %%argument%d = load %s, ptr %%parameters.address%d, align 1\n", type_index,
                type, type_index);
    text_printf(&arguments, "%s%s %%argument%d", type_index ? ", " : "", type, type_index);
  }
  text_printf(out, "  %scall %s %s(%s)\n", result_count ? "%returned = " : "", definition->result,
              definition->symbol, text_get_string(&arguments));
  SCOPED TypeNames members = {};
  if (result_count > 1) split_types(ctx, definition->result + 1, &members);
  if (result_count == 1) {
    print_pointer_load(out, "results", 0);
    text_printf(out, "  store %s %%returned, ptr %%results.address0, align 1\n",
                definition->result);
  }
  FOR_EACH (type, SLICE(members, 0, MIN(members.count, result_count))) {
    print_pointer_load(out, "results", type_index);
    text_printf(out, "  %%result%d = extractvalue %s %%returned, %d\n", type_index,
                definition->result, type_index);
    text_printf(out, "  store %s %%result%d, ptr %%results.address%d, align 1\n", type, type_index,
                type_index);
  }
  text_add(out, "  ret void\n}\n");
}

EntryStatus add_llvm_entry(Op *function, const char *llvm_ir, Text *entries) {
  Context *ctx = op_get_context(function);
  Definition definition = {};
  if (!find_definition(ctx, llvm_ir, symbol_get_name(function), &definition))
    return ENTRY_UNDEFINED;
  EntryStatus status = ENTRY_UNKNOWN_SIGNATURE;
  for (int convention = 0; convention < 4 && status != ENTRY_ADDED; convention++) {
    bool has_bare_pointers = convention / 2;
    Type *type = bufferize_signature(func_get_type(function), convention % 2);
    if (!is_lowered_from(&definition, type, has_bare_pointers)) continue;
    const char *name = intern_printf(ctx, "weft_entry_%zu", entries->size);
    print_entry(ctx, &definition, name, type->results.count, entries);
    op_set_attr(function, "function_type", attr_get_type(type));
    op_set_attr(function, ENTRY_NAME, attr_get_string(ctx, name));
    op_set_attr(function, BARE_POINTERS, attr_get_bool(ctx, has_bare_pointers));
    status = ENTRY_ADDED;
  }
  vec_free(&definition.parameters);
  return status;
}

const char *get_llvm_entry_name(Op *function) {
  return op_get_attr(function, ENTRY_NAME) ? op_get_attr(function, ENTRY_NAME)->bytes : nullptr;
}

static int64_t *allocate_words(Arena *arena, Type *type) {
  return arena_alloc(arena, (size_t)MAX(type_get_storage_size(type), 8) +
                                sizeof(int64_t) * (HEADER_WORDS + 2 * DATUM_MAX_RANK));
}

static int64_t *store_argument(Arena *arena, Type *type, const Datum *value, bool is_bare) {
  int64_t *words = allocate_words(arena, type);
  if (type->kind != TYPE_MEMREF) {
    for (int64_t lane = 0; lane < datum_count_scalars(value); lane++)
      scalar_store(value->element,
                   (char *)words + (type->element ? get_lane_byte_offset(type, lane) : 0),
                   datum_get(value, lane));
  } else if (type->unranked) {
    words[0] = value->rank;
    words[1] = POINTER_TO_INT(words + UNRANKED_WORDS);
    datum_to_descriptor(value, words + UNRANKED_WORDS);
  } else if (is_bare) {
    words[0] = POINTER_TO_INT(value->data);
  } else {
    datum_to_descriptor(value, words);
  }
  return words;
}

static Datum load_result(Arena *arena, Type *type, const int64_t *words, bool is_bare) {
  Datum value;
  if (type->kind != TYPE_MEMREF) {
    datum_new(arena, type, type->shape, &value);
    for (int64_t lane = 0; lane < datum_count_scalars(&value); lane++)
      datum_set(
          &value, lane,
          scalar_load(value.element, (const char *)words +
                                         (type->element ? get_lane_byte_offset(type, lane) : 0)));
    return value;
  }
  if (type->unranked) {
    value = datum_from_descriptor(type->element, (int)MIN(words[0], DATUM_MAX_RANK),
                                  INT_TO_POINTER(words[1]));
  } else if (is_bare) {
    datum_lay_out(&value, type, type->shape, &(int64_t){});
    value.data = INT_TO_POINTER(words[0]);
  } else {
    value = datum_from_descriptor(type->element, type_get_rank(type), words);
  }
  value.type = type;
  return datum_copy(arena, &value);
}

void call_llvm_entry(LlvmEntry *entry, Op *function, Data arguments, Datum *results, Arena *arena) {
  Type *signature = func_get_type(function);
  bool is_bare = op_get_int(function, BARE_POINTERS);
  SCOPED VEC(void *) parameters = {}, returned = {};
  FOR_EACH (type, signature->inputs) {
    int64_t *words = store_argument(arena, type, &arguments.items[type_index], is_bare);
    for (int i = 0; i < count_parameters(type, is_bare); i++) vec_push(&parameters, words + i);
  }
  FOR_EACH (type, signature->results) vec_push(&returned, allocate_words(arena, type));
  entry(parameters.items, returned.items);
  FOR_EACH (type, signature->results)
    results[type_index] = load_result(arena, type, returned.items[type_index], is_bare);
}
