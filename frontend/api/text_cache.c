#include "frontend/api/text_cache.h"
#include "frontend/compile/key.h"
#include "frontend/parse/parse.h"
#include "ir/dialects/builtin/builtin.h"
#include "ir/dialects/func/func.h"
#include "ir/syntax/printer.h"
#include <errno.h>
#include <string.h>

enum { PART_CODE_KEY, PART_SUMMARY, PART_MESSAGES, PART_COUNT };

// A key cannot tell what a text means to a dialect that the host has added.
static bool may_cache_text(const WeftContext *context, const WeftOptions *options) {
  return !(options && options->no_cache) && !context->ctx->emits_remarks &&
         !context->plugins.count && !context->dialects.count && !context->types.count;
}

TextQuery create_text_query(WeftContext *context, const char *file, Bytes text,
                            const WeftOptions *options, const char *purpose) {
  Context *ctx = context->ctx;
  TextQuery query = {context};
  EmitOptions emit;
  int diagnostic_count = ctx->diagnostics.count;
  if (!may_cache_text(context, options) || !unwrap_options(ctx, options, &query.options) ||
      !read_options(ctx, &query.options, &emit)) {
    context_truncate_diagnostics(ctx, diagnostic_count); // compiling will report them
    return (TextQuery){};
  }
  SCOPED_TEXT use = {};
  text_printf(&use, "%s%c%s%c%d", file, 0, purpose, 0, ctx->allow_unregistered);
  query.key = compute_text_key(text, &use, &query.options, &emit);
  return query;
}

void text_entry_free(TextEntry *entry) {
  cache_entry_free(&entry->own);
  cache_entry_free(&entry->code);
}

bool load_text_entry(const TextQuery *query, TextEntry *entry) {
  if (!query->context || !cache_load(query->key, &entry->own) ||
      entry->own.parts.count != PART_COUNT)
    return false;
  const Bytes *parts = entry->own.parts.items;
  CacheKey code_key = {};
  memcpy(code_key.name, parts[PART_CODE_KEY].bytes,
         MIN(parts[PART_CODE_KEY].size, sizeof code_key.name - 1));
  entry->summary = parts[PART_SUMMARY];
  entry->messages = parts[PART_MESSAGES];
  return cache_load(code_key, &entry->code);
}

void store_text_entry(const TextQuery *query, Bytes summary, Bytes messages) {
  const char *code_key = query->context ? query->context->last_code_key.name : "";
  if (*code_key)
    cache_store(query->key, BYTES_SPAN({code_key, strlen(code_key)}, summary, messages));
}

// The summary of an executable is an array of these dictionaries. `compiled` is null for a
// declaration.
static Attr *summarize_function(Op *op, const WeftFunction *compiled, Ints index_limits) {
  Context *ctx = op_get_context(op);
  SCOPED AttrVec names = {};
  SCOPED IntVec writes = {};
  for (int i = 0; compiled && i < compiled->num_parameters; i++) {
    vec_push(&names, attr_get_string(ctx, compiled->parameters[i].value_name ?: ""));
    vec_push(&writes, compiled->parameters[i].may_be_written);
  }
  return attr_get_dict(
      ctx,
      NAMED_ATTRS({"name", op_get_attr(op, "sym_name")}, {"type", attr_get_type(func_get_type(op))},
                  {"is_entry", attr_get_i64(ctx, compiled != nullptr)},
                  {"file", attr_get_string(ctx, op->loc.file ?: "")},
                  {"position", attr_get_i64_array(ctx, INTS(op->loc.line, op->loc.column))},
                  {"parameters", attr_get_array(ctx, names.span)},
                  {"writes", attr_get_i64_array(ctx, writes.span)},
                  {"index_limits", attr_get_i64_array(ctx, index_limits)}));
}

void store_executable(const TextQuery *query, Op *source, const WeftExecutable *executable,
                      Ints index_limits, Bytes messages) {
  if (!query->context) return;
  SCOPED AttrVec functions = {};
  FOR_OPS (op, op_get_body(source)) {
    if (op->def != &func_func) continue;
    const WeftFunction *compiled = weft_function(executable, symbol_get_name(op));
    // The lowering of complex numbers changes signatures.
    if (compiled && compiled_get_type(compiled->compiled) != func_get_type(op)) return;
    if (compiled || !op_get_body(op))
      vec_push(&functions, summarize_function(op, compiled, index_limits));
  }
  const char *summary = attr_to_text(attr_get_array(op_get_context(source), functions.span));
  store_text_entry(query, (Bytes){summary, strlen(summary)}, messages);
}

static Attr *get_field(Attr *summary, const char *name) {
  return attrs_find(summary->entries, name);
}

static void declare_function(Builder *b, Attr *summary) {
  Ints position = attr_read_ints(get_field(summary, "position"));
  b->loc = (Location){intern(b->ctx, get_field(summary, "file")->bytes), (int)position.items[0],
                      (int)position.items[1]};
  bool is_entry = get_field(summary, "is_entry")->scalar;
  Op *op = build_func(b, get_field(summary, "name")->bytes, get_field(summary, "type")->type,
                      is_entry, is_entry);
  FOR_EACH (name, get_field(summary, "parameters")->elements)
    if (name->size) op_get_body(op)->args.items[name_index]->name = intern(b->ctx, name->bytes);
  op_set_attr(op, INDEX_LIMITS, get_field(summary, "index_limits"));
}

WeftExecutable *restore_executable(const TextQuery *query, const TextEntry *entry,
                                   Module **interface) {
  Context *ctx = query->context->ctx;
  int diagnostic_count = ctx->diagnostics.count;
  Attr *functions =
      parse_attr_text(ctx, intern_bytes(ctx, entry->summary.bytes, entry->summary.size));
  Module *module = module_new_empty(ctx);
  Builder b = builder_at_end(op_get_body(module->root));
  FOR_EACH (summary, functions ? functions->elements : (Attrs){}) declare_function(&b, summary);
  Executable *code =
      functions ? load_executable(module, &query->options, entry->code.parts.span) : nullptr;
  if (!code) {
    context_truncate_diagnostics(ctx, diagnostic_count);
    module_free(module);
    return nullptr;
  }
  WeftExecutable *executable = describe_executable(module, module, code);
  FOR_EACH (summary, functions->elements) {
    const WeftFunction *function = weft_function(executable, get_field(summary, "name")->bytes);
    FOR_EACH (is_written, attr_read_ints(get_field(summary, "writes")))
      function->parameters[is_written_index].may_be_written = is_written;
  }
  *interface = module;
  return executable;
}

// With `is_mapping`, unmaps `*text` before compiling: a model's is twice as large as its weights.
static WeftExecutable *compile_text(WeftContext *context, const char *file, Bytes *text,
                                    bool is_mapping, const WeftOptions *options) {
  TextQuery query = create_text_query(context, file ?: "<text>", *text, options, "");
  SCOPED_TEXT_ENTRY entry = {};
  SCOPED_MODULE *module = nullptr;
  WeftExecutable *executable =
      load_text_entry(&query, &entry) ? restore_executable(&query, &entry, &module) : nullptr;
  if (executable) return executable;
  int diagnostic_count = context->ctx->diagnostics.count;
  module = UNWRAP(weft_parse(context, file, text->bytes, text->size));
  if (is_mapping) bytes_unmap(text);
  executable = weft_compile(WRAP(module), options);
  // A hit could not repeat the warnings.
  if (executable && context->ctx->diagnostics.count == diagnostic_count)
    store_executable(&query, module->root, executable, NO_INTS, (Bytes){});
  return executable;
}

WeftExecutable *weft_compile_text(WeftContext *context, const char *file, const char *text,
                                  size_t size, const WeftOptions *options) {
  return compile_text(context, file, &(Bytes){text, size}, false, options);
}

WeftExecutable *weft_compile_descriptor(WeftContext *context, const char *file, int descriptor,
                                        const WeftOptions *options) {
  [[gnu::cleanup(bytes_unmap)]] Bytes text = {};
  if (descriptor_map(descriptor, &text)) return compile_text(context, file, &text, true, options);
  report_error_at(context->ctx, (Location){}, "cannot map '%s' into memory: %s", file ?: "<text>",
                  strerror(errno));
  return nullptr;
}
