// A context owns what is interned, the registered ops and the diagnostics. One thread uses it at
// a time.
#pragma once
#include "ir/core/handles.h"
#include "ir/support/arena.h"
#include "ir/support/map.h"
#include "ir/support/text.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_REMARK, SEVERITY_NOTE } Severity;

// A note belongs to the diagnostic before it.
typedef struct {
  Severity severity;
  Location loc;
  const char *message;
} Diagnostic;

struct Context {
  Arena arena;
  Map interned;
  Map ops;      // name -> OpDef
  Map enums;    // name -> EnumDef
  Map dialects; // name -> Dialect
  Map sources;  // interned file name -> its text, for showing a diagnostic's line
  Map op_cache; // OpDef -> its compiled format
  VEC(Diagnostic) diagnostics;
  int num_errors;
  bool allow_unregistered;
  bool emits_remarks;
  void *owner; // what the C API keeps beside the context
};

// Returns a context with no dialects; see context_add_standard_dialects.
Context *context_new();
void context_free(Context *ctx);

// The dialect is borrowed. Returns false, with an error, if one of its ops already exists.
bool context_add_dialect(Context *ctx, const Dialect *dialect);
// These return null for a name that is not registered.
const OpDef *context_find_op(Context *ctx, const char *name, size_t size);
const EnumDef *context_find_enum(Context *ctx, const char *name, size_t size);
// The descriptor that stands for an unregistered op of this name.
const OpDef *context_get_unregistered_op(Context *ctx, const char *name, size_t size);

// Returns the context's one copy of these bytes, with a NUL after them. A struct must have no
// padding, or have been zeroed with memset.
const void *intern_bytes(Context *ctx, const void *bytes, size_t size);
const char *intern(Context *ctx, const char *string);
PRINTF_LIKE(2) const char *intern_printf(Context *ctx, const char *format, ...);
// A span with the same items that lives as long as the context.
#define INTERN_SPAN(ctx, span) \
  ({ \
    auto interned_ = (span); \
    interned_.items = \
        intern_bytes(ctx, interned_.items, sizeof *interned_.items * interned_.count); \
    interned_; \
  })

// Records an error and returns false, so that `return report_error_at(...)` reports a failure.
PRINTF_LIKE(3) bool report_error_at(Context *ctx, Location loc, const char *format, ...);
PRINTF_LIKE(3) void note_at(Context *ctx, Location loc, const char *format, ...);
// Does nothing if the context has a warning with this message already.
PRINTF_LIKE(3) void warn_once_at(Context *ctx, Location loc, const char *format, ...);
// Does nothing unless the context wants remarks.
PRINTF_LIKE(3) void report_remark_at(Context *ctx, Location loc, const char *format, ...);
// Forgets all diagnostics but the first `count`.
void context_truncate_diagnostics(Context *ctx, int count);
// Interns a span's items into another span, leaving that one's padding as it is.
#define INTERN_INTO(ctx, to, from) \
  ((to).count = (from).count, \
   (to).items = (from).count \
                    ? intern_bytes(ctx, (from).items, sizeof *(from).items * (from).count) \
                    : nullptr)
