// The irregular syntax of the memref dialect.
#include "ir/dialects/memref/syntax.h"
#include "ir/dialects/control.h"
#include "ir/dialects/memref/hooks.h"

static bool parse_choice(Parser *p, ParsedOp *op, const char *name, const char *yes,
                         const char *no) {
  bool chosen = accept_token(p, yes);
  parsed_set_attr(op, name, attr_get_bool(parser_get_context(p), chosen));
  return chosen || accept_token(p, no) || parser_report_error(p, "expected '%s' or '%s'", yes, no);
}

static bool parse_prefetch(Parser *p, ParsedOp *op, const char *const *args) {
  int64_t locality;
  if (!parse_choice(p, op, "isWrite", "write", "read") || !parse_token(p, ",") ||
      !parse_token(p, "locality") || !parse_token(p, "<") || !parse_integer(p, &locality))
    return false;
  parsed_set_attr(op, "localityHint",
                  attr_get_scalar(type_get_int(parser_get_context(p), 32), locality));
  return parse_token(p, ">") && parse_token(p, ",") &&
         parse_choice(p, op, "isDataCache", "data", "instr");
}

static void print_prefetch(Printer *p, Op *op, const char *const *args) {
  print_text(p, op_get_int(op, "isWrite") ? "write, locality<" : "read, locality<");
  print_integer(p, op_get_int(op, "localityHint"));
  print_text(p, op_get_int(op, "isDataCache") ? ">, data" : ">, instr");
}

const Directive prefetch_directive = {"prefetch", parse_prefetch, print_prefetch};

static bool parse_global(Parser *p, ParsedOp *op, const char *const *args) {
  Context *ctx = parser_get_context(p);
  Attr *visibility = nullptr, *initial = attr_get_unit(ctx);
  const char *name;
  Type *type;
  if (is_next(p, NEXT_STRING) && !parse_attr(p, nullptr, &visibility)) return false;
  if (visibility) parsed_set_attr(op, "sym_visibility", visibility);
  if (accept_token(p, "constant")) parsed_set_attr(op, "constant", attr_get_unit(ctx));
  if (!parse_symbol_name(p, &name) || !parse_token(p, ":") || !parse_type(p, &type)) return false;
  parsed_set_attr(op, "sym_name", attr_get_string(ctx, name));
  parsed_set_attr(op, "type", attr_get_type(type));
  if (type->kind != TYPE_MEMREF || !type_has_static_shape(type))
    return parser_report_error(p, "expected a memref with a static shape, but got '%s'",
                               type_to_text(type));
  if (!accept_token(p, "=")) return true;
  if (!accept_token(p, "uninitialized") &&
      !parse_attr(p, type_get_tensor(type->shape, type->element), &initial))
    return false;
  parsed_set_attr(op, "initial_value", initial);
  return true;
}

static void print_global(Printer *p, Op *op, const char *const *args) {
  Attr *visibility = op_get_attr(op, "sym_visibility"), *initial = op_get_attr(op, "initial_value");
  if (visibility) {
    print_attr(p, visibility);
    print_text(p, " ");
  }
  if (op_get_attr(op, "constant")) print_text(p, "constant ");
  print_symbol_name(p, symbol_get_name(op));
  print_text(p, " : ");
  print_type(p, op_get_attr(op, "type")->type);
  if (initial) print_text(p, initial->kind == ATTR_UNIT ? " = uninitialized" : " = ");
  if (initial && initial->kind != ATTR_UNIT) print_attr_without_type(p, initial);
}

const Directive global_directive = {"global", parse_global, print_global};

// `%memref[%i, %j]`. Records where the memref stands among the operands.
static bool parse_indexed(Parser *p, OperandRefVec *refs, IntVec *memrefs) {
  OperandRef memref;
  if (!parse_operand(p, &memref)) return false;
  vec_push(memrefs, refs->count);
  vec_push(refs, memref);
  return parse_token(p, "[") && parse_operands(p, refs) && parse_token(p, "]");
}

bool parse_dma_types(Parser *p, ParsedOp *op, const char *group, Ints memrefs) {
  SCOPED TypeVec written = {};
  if (!parse_token(p, ":") || !parse_types(p, &written)) return false;
  if (written.count != memrefs.count)
    return parser_report_error(p, "expected %d memref types, but got %d", memrefs.count,
                               written.count);
  for (int i = 0; i < parsed_get_operands(op, group)->count; i++) {
    int at = INDEX_OF(memrefs, i);
    vec_push(parsed_get_types(op, group),
             at < 0 ? type_get_index(parser_get_context(p)) : written.items[at]);
  }
  return true;
}

static bool parse_dma(Parser *p, ParsedOp *op, const char *const *args) {
  OperandRefVec *refs = parsed_get_operands(op, args[0]);
  SCOPED IntVec memrefs = {};
  OperandRef count;
  if (!parse_indexed(p, refs, &memrefs) || !parse_token(p, ",") ||
      !parse_indexed(p, refs, &memrefs) || !parse_token(p, ",") || !parse_operand(p, &count))
    return false;
  vec_push(refs, count);
  return parse_token(p, ",") && parse_indexed(p, refs, &memrefs) &&
         (!accept_token(p, ",") || parse_operands(p, refs)) &&
         parse_optional_attr_dict(p, parsed_get_attrs(op)) &&
         parse_dma_types(p, op, args[0], memrefs.span);
}

static void print_indexed(Printer *p, Value *memref, Values indices, const char *close) {
  print_value(p, memref);
  print_text(p, "[");
  print_values(p, indices);
  print_text(p, close);
}

static void print_dma(Printer *p, Op *op, const char *const *args) {
  DmaOperands dma = get_dma_operands(op);
  print_indexed(p, dma.source, dma.source_indices, "], ");
  print_indexed(p, dma.destination, dma.destination_indices, "], ");
  print_value(p, dma.num_elements);
  print_text(p, ", ");
  print_indexed(p, dma.tag, dma.tag_indices, dma.stride ? "], " : "]");
  if (dma.stride) print_values(p, VALUES(dma.stride, dma.run_length));
  print_attr_dict(p, op->attrs, false, HIDDEN(nullptr));
  print_text(p, " : ");
  print_types(p, TYPES(dma.source->type, dma.destination->type, dma.tag->type));
}

const Directive dma_directive = {"dma", parse_dma, print_dma};

static bool parse_permutation(Parser *p, ParsedOp *op, const char *const *args) {
  AffineMap *map;
  if (!parse_bare_affine_map(p, &map)) return false;
  parsed_set_attr(op, args[0], attr_get_map(map));
  return true;
}

static void print_permutation(Printer *p, Op *op, const char *const *args) {
  AffineMap *map = op_get_attr(op, args[0])->map;
  for (int side = 0; side < 2; side++) {
    print_text(p, side ? " -> (" : "(");
    FOR_EACH (dim, map->results) {
      print_text(p, dim_index ? ", d" : "d");
      print_integer(p, side ? dim->value : dim_index);
    }
    print_text(p, ")");
  }
}

const Directive permutation_directive = {"permutation", parse_permutation, print_permutation};

static bool parse_scope(Parser *p, ParsedOp *op, const char *const *args) {
  return parse_optional_arrow_types(p, parsed_get_types(op, "results")) &&
         parse_body(p, parsed_get_region(op, args[0]), nullptr);
}

static void print_scope(Printer *p, Op *op, const char *const *args) {
  if (op->results.count) print_result_list(p, op);
  print_text(p, " ");
  print_region(p, op->regions.items[0], false, op->results.count > 0);
}

const Directive alloca_scope_directive = {"scope", parse_scope, print_scope};
