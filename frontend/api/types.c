// The types of plugins, and type conversion. A plugin's type is an opaque type in canonical
// spelling, whose parameters are attributes.
#include <string.h>

#include "frontend/api/handles.h"
#include "frontend/parse/parse.h"
#include "ir/syntax/printer.h"
#include "passes/lower/custom.h"
#include "passes/rewrite/retype.h"

static const char *get_type_name(Type *type) {
  return intern_bytes(type->ctx, type->text + 1, strcspn(type->text + 1, "<"));
}

static const WeftTypeRow *find_type_row(Type *type) {
  const WeftContext *context = type->ctx->owner;
  return type->kind == TYPE_OPAQUE ? map_get(&context->types, get_type_name(type)) : nullptr;
}

// Returns the parameters as an array, or null if they are no attributes.
static Attr *parse_type_parameters(Type *type) {
  Context *ctx = type->ctx;
  WeftContext *context = ctx->owner;
  Attr *parameters = map_get(&context->type_parameters, type);
  if (parameters) return parameters;
  const char *open = strchr(type->text, '<');
  int num_diagnostics = ctx->diagnostics.count;
  parameters =
      open ? parse_attr_text(ctx, intern_printf(ctx, "[%.*s]", (int)strlen(open) - 2, open + 1))
           : attr_get_array(ctx, (Attrs){});
  context_truncate_diagnostics(ctx, num_diagnostics);
  map_set(&context->type_parameters, type, parameters);
  return parameters;
}

static Type *resolve_plugin_type(Type *written, Location loc) {
  Context *ctx = written->ctx;
  const WeftTypeRow *row = find_type_row(written);
  Attr *parameters = row ? parse_type_parameters(written) : nullptr;
  if (!parameters) {
    report_error_at(ctx, loc,
                    row ? "the parameters of '%s' must be attributes or types, without aliases"
                        : "unknown type '%s'",
                    written->text);
    return nullptr;
  }
  const char *list = attr_to_text(parameters);
  const char *text = parameters->elements.count ? intern_printf(ctx, "!%s<%.*s>", row->name,
                                                                (int)strlen(list) - 2, list + 1)
                                                : intern_printf(ctx, "!%s", row->name);
  Type *type = type_get((struct Type){ctx, TYPE_OPAQUE, .text = text});
  const char *problem = row->verify ? row->verify(WRAP(type)) : nullptr;
  if (!problem) return type;
  report_error_at(ctx, loc, "invalid type '%s': %s", text, problem);
  return nullptr;
}

static Type *lower_plugin_type(Type *type) {
  const WeftTypeRow *row = find_type_row(type);
  WeftType *lowered = row && row->lower ? row->lower(WRAP(type)) : nullptr;
  return UNWRAP(lowered);
}

bool weft_add_types(WeftContext *context, const WeftTypeRow *types) {
  Context *ctx = context->ctx;
  for (const WeftTypeRow *row = types; row && row->name; row++) {
    size_t prefix_size = strcspn(row->name, ".");
    Dialect *dialect = map_get_bytes(&ctx->dialects, row->name, prefix_size);
    if (!row->name[prefix_size] || !map_get(&context->dialects, dialect))
      return report_error_at(
          ctx, (Location){},
          "the type '%s' must start with a name given to weft_add_dialect, and a dot", row->name);
    if (map_get(&context->types, intern(ctx, row->name)))
      return report_error_at(ctx, (Location){}, "the type '%s' already exists", row->name);
    map_set(&context->types, intern(ctx, row->name), row);
    dialect->resolve_type = resolve_plugin_type;
    dialect->lower_type = lower_plugin_type;
  }
  return true;
}

WeftContext *weft_type_context(WeftType *type) { return type ? UNWRAP(type)->ctx->owner : nullptr; }

const char *weft_type_name(WeftType *type) {
  return type && UNWRAP(type)->kind == TYPE_OPAQUE ? get_type_name(UNWRAP(type)) : nullptr;
}

WeftAttr *weft_type_parameter(WeftType *type, int index) {
  if (!weft_type_name(type)) return nullptr;
  return weft_attr_element(WRAP(parse_type_parameters(UNWRAP(type))), index);
}

WeftType *weft_type_lowered(WeftType *type) {
  return type ? WRAP(get_lowered_type(UNWRAP(type))) : nullptr;
}

typedef struct {
  WeftTypeConverter *convert;
  void *user;
} UserConverter;

static Type *call_user_converter(const TypeConverter *self, Type *type) {
  const UserConverter *converter = self->data;
  WeftType *converted = converter->convert(WRAP(type), converter->user);
  return UNWRAP(converted);
}

bool weft_convert_types(WeftOp *root, WeftTypeConverter *convert, void *user) {
  TypeConverter converter = {call_user_converter, &(UserConverter){convert, user}};
  return root && convert_all_types(UNWRAP(root), &converter);
}
