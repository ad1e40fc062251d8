// Ops, blocks and regions.
#include "ir/syntax/format_elements.h"
#include "ir/syntax/printer_state.h"
#include <stdlib.h>
#include <string.h>

enum { INDENT = 2 };

void print_text(Printer *p, const char *text) {
  if (p->out && *text) text_add(p->out, text);
}

void print_newline(Printer *p) {
  static const char spaces[] = "                                ";
  const int chunk = (int)sizeof spaces - 1;
  print_char(p, '\n');
  for (int left = p->indent; left > 0; left -= chunk) print_bytes(p, spaces, MIN(left, chunk));
}

void print_indent(Printer *p, int levels) { p->indent += levels * INDENT; }

static void print_value_name(Printer *p, const ValueName *name) {
  print_char(p, '%');
  print_text(p, name->stem ? name->stem : "<unknown>");
  if (name->stem && name->number >= 0) print_integer(p, name->number);
}

void print_value(Printer *p, Value *value) {
  if (!p->out) return;
  const ValueName *name = &p->values[value->id];
  print_value_name(p, name);
  if (name->group_size < 2) return;
  print_char(p, '#');
  print_integer(p, name->position);
}

void print_values(Printer *p, Values values) {
  FOR_EACH_LISTED (p, value, values) print_value(p, value);
}

static void print_result_names(Printer *p, Op *op) {
  if (!p->out || !op->results.count) return;
  FOR_EACH (result, op->results) {
    const ValueName *name = &p->values[result->id];
    if (name->position) continue;
    print_text(p, result_index ? ", " : "");
    print_value_name(p, name);
    if (name->group_size < 2) continue;
    print_char(p, ':');
    print_integer(p, name->group_size);
  }
  print_text(p, " = ");
}

static Attr *get_location_attr(Context *ctx, Location loc) {
  if (loc.written) return loc.written;
  if (!loc.file) return attr_get((struct Attr){ctx, ATTR_LOCATION, .scalar = LOCATION_UNKNOWN});
  return attr_get((struct Attr){ctx, ATTR_LOCATION, .scalar = LOCATION_FILE, .bytes = loc.file,
                                .size = strlen(loc.file), .ints = INTS(loc.line, loc.column)});
}

void print_argument(Printer *p, Value *argument, Attr *attrs) {
  print_value(p, argument);
  print_text(p, ": ");
  print_type(p, argument->type);
  // MLIR makes no aliases for these.
  if (attrs && p->out) print_attr_dict(p, attrs->entries, false, nullptr);
  if (!p->options.debug_info) return;
  Attr *location = get_location_attr(argument->type->ctx, value_get_location(argument));
  print_char(p, ' ');
  (p->out ? print_attr_in_full : print_attr)(p, location);
}

static void print_op_location(Printer *p, Op *op) {
  Attr *location = get_location_attr(op_get_context(op), op->loc);
  p->is_deferred = true;
  print_text(p, p->aliases.count ? " loc(" : " ");
  print_attr(p, location);
  print_text(p, p->aliases.count ? ")" : "");
  p->is_deferred = false;
}

void print_successor(Printer *p, Block *block) {
  const BlockName *name = map_get(&p->blocks, block);
  print_text(p, name ? "^bb" : "^<unknown>");
  if (name) print_integer(p, name->number);
}

static void print_predecessors(Printer *p, const BlockName *name) {
  print_text(p, "  // ");
  if (name->num_predecessors > 1) print_integer(p, name->num_predecessors);
  print_text(p, name->num_predecessors > 1 ? " preds: "
                : name->num_predecessors   ? "pred: "
                                           : "no predecessors");
  for (const Predecessor *from = name->predecessors; from; from = from->next) {
    print_text(p, "^bb");
    print_integer(p, from->number);
    print_text(p, from->next ? ", " : "");
  }
}

static void print_block_label(Printer *p, Block *block) {
  print_newline(p);
  print_successor(p, block);
  if (block->args.count) {
    print_char(p, '(');
    FOR_EACH_LISTED (p, argument, block->args) print_argument(p, argument, nullptr);
    print_char(p, ')');
  }
  print_char(p, ':');
  if (block->prev) print_predecessors(p, map_get(&p->blocks, block));
}

static void print_op(Printer *p, Op *op) {
  if (p->options.debug_info && !p->out) print_op_location(p, op); // MLIR numbers its alias first
  print_result_names(p, op);
  print_op_inline(p, op);
  if (p->options.debug_info) print_op_location(p, op);
}

static void print_blocks(Printer *p, Region *region, bool entry_label, bool terminator) {
  const char *outer_dialect = p->default_dialect;
  p->default_dialect = region->op->def->default_dialect;
  print_char(p, '{');
  FOR_BLOCKS (block, region) {
    if (block->prev || entry_label) print_block_label(p, block);
    print_indent(p, 1);
    FOR_OPS (op, block) {
      if (!terminator && !block->prev && !op->next && op_has(op, TRAIT_TERMINATOR)) break;
      print_newline(p);
      print_op(p, op);
    }
    print_indent(p, -1);
  }
  print_newline(p);
  print_char(p, '}');
  p->default_dialect = outer_dialect;
}

void print_region(Printer *p, Region *region, bool entry_args, bool terminators) {
  print_blocks(p, region, entry_args && region->first && region->first->args.count, terminators);
}

static void print_generic_regions(Printer *p, Op *op) {
  if (!op->regions.count) return;
  print_text(p, " (");
  FOR_EACH_LISTED (p, region, op->regions) {
    Block *entry = region->first;
    print_blocks(p, region, entry && (entry->args.count || !entry->first), true);
  }
  print_char(p, ')');
}

static void print_generic_type(Printer *p, Op *op) {
  print_text(p, " : ");
  print_function_type(p, values_get_types(op->operands), values_get_types(op->results));
}

static bool is_inherent(Op *op, const char *name) {
  return op_def_find_attr(op->def, name) ||
         (op_has(op, TRAIT_SEGMENTED) && !strcmp(name, "operandSegmentSizes"));
}

static void print_generic(Printer *p, Op *op) {
  SCOPED NamedAttrVec inherent = {};
  SCOPED NamedAttrVec discardable = {};
  FOR_EACH (attr, op->attrs) vec_push(is_inherent(op, attr.name) ? &inherent : &discardable, attr);
  Attr *properties =
      inherent.count ? attr_get_dict(op_get_context(op), inherent.span) : op->properties;
  print_quoted(p, op->def->name, strlen(op->def->name));
  print_char(p, '(');
  print_values(p, op->operands);
  print_char(p, ')');
  if (op->successors.count) {
    print_char(p, '[');
    FOR_EACH_LISTED (p, successor, op->successors) print_successor(p, successor);
    print_char(p, ']');
  }
  if (properties) {
    print_text(p, " <");
    print_attr(p, properties);
    print_char(p, '>');
  }
  print_generic_regions(p, op);
  print_attr_dict(p, discardable.span, false, nullptr);
  print_generic_type(p, op);
}

// MLIR numbers the aliases of a generic op in this order, not in that of the text.
static void visit_generic(Printer *p, Op *op) {
  print_generic_regions(p, op);
  print_generic_type(p, op);
  print_attr_dict(p, op->attrs, false, nullptr);
}

static const char *get_short_name(const char *name, const char *dialect) {
  size_t size = dialect ? strlen(dialect) : 0;
  bool is_default = size && !strncmp(name, dialect, size) && strrchr(name, '.') == name + size;
  return is_default ? name + size + 1 : name;
}

void print_op_inline(Printer *p, Op *op) {
  if (p->options.generic || format_of(op_get_context(op), op->def)->mistake) {
    (p->out ? print_generic : visit_generic)(p, op);
    return;
  }
  print_text(p, get_short_name(op->def->name, p->default_dialect));
  format_print(p, op);
}

static void print_resources(Printer *p, Attr *resources) {
  int count = 0;
  FOR_EACH (used, p->resources) {
    Attr *blob = attrs_find(resources->entries, used.key);
    if (!blob) continue;
    print_text(p, count++ ? ",\n      " : "\n{-#\n  dialect_resources: {\n    builtin: {\n      ");
    print_name(p, used.key, strlen(used.key));
    print_text(p, ": \"0x");
    print_hex(p, blob->bytes, blob->size);
    print_char(p, '"');
  }
  if (count) print_text(p, "\n    }\n  }\n#-}\n");
}

void op_print(Op *op, PrintOptions options, Text *out) {
  Printer p = {.options = options, .default_dialect = "builtin"};
  Op *scope = op;
  while (op_get_parent(scope) && !op_has(scope, TRAIT_ISOLATED)) scope = op_get_parent(scope);
  name_values(&p, scope);
  bool is_file = op == op->module->root && !options.local_scope;
  if (is_file) {
    print_op(&p, op);
    number_aliases(&p);
  }
  p.out = out;
  print_alias_definitions(&p, false);
  print_op(&p, op);
  if (is_file) print_char(&p, '\n');
  print_alias_definitions(&p, true);
  if (is_file && op->module->resources) print_resources(&p, op->module->resources);
  free(p.values);
  map_free(&p.blocks);
  map_free(&p.aliases);
  map_free(&p.resources);
  arena_free(&p.arena);
}
