#include "ir/core/attr.h"
#include "ir/core/op_def.h"
#include <stdlib.h>
#include <string.h>

Context *context_new() { return must_calloc(1, sizeof(Context)); }

void context_free(Context *ctx) {
  if (!ctx) return;
  Map *maps[] = {&ctx->interned, &ctx->ops,     &ctx->enums,
                 &ctx->dialects, &ctx->sources, &ctx->op_cache};
  for (int i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  vec_free(&ctx->diagnostics);
  arena_free(&ctx->arena);
  free(ctx);
}

static void set_named(Map *map, const char *name, const void *value) {
  map_entry_bytes(map, name, strlen(name))->value = (void *)value;
}

bool context_add_dialect(Context *ctx, const Dialect *dialect) {
  for (const OpDef *const *def = dialect->ops; *def; def++)
    if (context_find_op(ctx, (*def)->name, strlen((*def)->name)))
      return report_error_at(ctx, (Location){}, "the op '%s' is already registered", (*def)->name);
  for (const OpDef *const *def = dialect->ops; *def; def++)
    set_named(&ctx->ops, (*def)->name, *def);
  for (const EnumDef *const *def = dialect->enums; def && *def; def++)
    set_named(&ctx->enums, (*def)->name, *def);
  set_named(&ctx->dialects, dialect->name, dialect);
  return true;
}

const OpDef *context_find_op(Context *ctx, const char *name, size_t size) {
  const OpDef *def = map_get_bytes(&ctx->ops, name, size);
  return def && !(def->traits & TRAIT_UNREGISTERED) ? def : nullptr;
}

const EnumDef *context_find_enum(Context *ctx, const char *name, size_t size) {
  return map_get_bytes(&ctx->enums, name, size);
}

const OpDef *context_get_unregistered_op(Context *ctx, const char *name, size_t size) {
  OpDef def;
  memset(&def, 0, sizeof def);
  def.name = intern_bytes(ctx, name, size);
  def.traits = TRAIT_UNREGISTERED;
  return intern_bytes(ctx, &def, sizeof def);
}

const void *intern_bytes(Context *ctx, const void *bytes, size_t size) {
  MapEntry *entry = map_entry_bytes(&ctx->interned, bytes, size);
  if (!entry->value) entry->key = entry->value = arena_copy(&ctx->arena, bytes, size);
  return entry->value;
}

const char *intern(Context *ctx, const char *string) {
  return intern_bytes(ctx, string, strlen(string));
}

const char *intern_printf(Context *ctx, const char *format, ...) {
  SCOPED_TEXT text = {};
  TEXT_ADD_ARGUMENTS(&text, format);
  return intern_bytes(ctx, text.bytes, text.size);
}

#define REPORT(severity) \
  SCOPED_TEXT text = {}; \
  TEXT_ADD_ARGUMENTS(&text, format); \
  vec_push(&ctx->diagnostics, (Diagnostic){severity, loc, intern_bytes(ctx, text.bytes, text.size)})

bool report_error_at(Context *ctx, Location loc, const char *format, ...) {
  REPORT(SEVERITY_ERROR);
  ctx->num_errors++;
  return false;
}

void note_at(Context *ctx, Location loc, const char *format, ...) { REPORT(SEVERITY_NOTE); }

void warn_once_at(Context *ctx, Location loc, const char *format, ...) {
  REPORT(SEVERITY_WARNING);
  const char *message = LAST(ctx->diagnostics).message;
  for (int i = 0; i < ctx->diagnostics.count - 1; i++)
    if (ctx->diagnostics.items[i].message == message) ctx->diagnostics.count--;
}

void report_remark_at(Context *ctx, Location loc, const char *format, ...) {
  if (!ctx->emits_remarks) return;
  REPORT(SEVERITY_REMARK);
}

void context_truncate_diagnostics(Context *ctx, int count) {
  while (ctx->diagnostics.count > count)
    ctx->num_errors -= vec_pop(&ctx->diagnostics).severity == SEVERITY_ERROR;
}
