// Narrowing a module to one function, and that to one call, whose sizes become constants.
#include "frontend/compile/compile.h"
#include "ir/dialects/dialects.h"
#include "passes/analysis/alias.h"

static bool is_referenced(Op *function) {
  Attr *reference = attr_get_symbol(op_get_context(function), symbol_get_name(function));
  WALK (op, function->module->root)
    FOR_EACH (attr, op->attrs)
      if (attr.value == reference) return true;
  return false;
}

static bool is_used_as_size(Value *value, int depth) {
  enum { MAX_DEPTH = 4 };
  FOR_USES (use, value) {
    Op *user = use->user;
    bool is_arithmetic = op_is(user, &arith_addi) || op_is(user, &arith_subi) ||
                         op_is(user, &arith_muli) || op_is(user, &arith_extsi);
    if (op_is(user, &arith_index_cast) || (op_is(user, &scf_for) && use->index < 3) ||
        (is_arithmetic && depth < MAX_DEPTH && is_used_as_size(op_get_result(user), depth + 1)))
      return true;
  }
  return false;
}

bool is_size_parameter(Value *parameter) {
  return parameter->type->kind == TYPE_INDEX ||
         (parameter->type->kind == TYPE_INT && is_used_as_size(parameter, 0));
}

static Ints get_strides(const Datum *datum) { return (Ints){datum->strides, datum->rank}; }

int find_identical_argument(Data arguments, int index) {
  const Datum *last = &arguments.items[index];
  if (!last->element || last->type->kind != TYPE_MEMREF || last->type->unranked) return index;
  for (const Datum *other = arguments.items; other != last; other++)
    if (other->type == last->type && other->data == last->data && other->offset == last->offset &&
        ints_equal(datum_get_shape(other), datum_get_shape(last)) &&
        ints_equal(get_strides(other), get_strides(last)))
      return (int)(other - arguments.items);
  return index;
}

static Type *get_exact_type(Type *type, const Datum *argument) {
  struct Type exact = *type;
  exact.shape = datum_get_shape(argument);
  exact.layout = nullptr;
  if (!type->layout) return type_get(exact);
  SCOPED IntVec row_major = {};
  int64_t offset;
  type_get_strides(type_get(exact), &row_major, &offset);
  if (argument->offset || !ints_equal(row_major.span, get_strides(argument)))
    exact.layout = attr_get_strided(type->ctx, get_strides(argument), argument->offset);
  return type_get(exact);
}

static void build_equality_check(Builder *b, Value *actual, Value *expected, int index) {
  const char *message = intern_printf(
      b->ctx, "argument %d differs from the one that this variant was compiled for", index);
  BUILD(b, &cf_assert, .operands = VALUES(build_cmpi(b, CMPI_EQ, actual, expected)),
        .attrs = NAMED_ATTRS({"msg", attr_get_string(b->ctx, message)}));
}

static Value *build_bits(Builder *b, Value *scalar) {
  if (!type_is_float(scalar->type)) return scalar;
  return build_value(b, &arith_bitcast, VALUES(scalar), type_get_int(b->ctx, scalar->type->width));
}

static bool specialize_scalar(Builder *b, Value *parameter, const Datum *argument) {
  if (!parameter->first_use || parameter->type->signedness != SIGNLESS) return false;
  Value *constant = build_constant(b, attr_get_scalar(parameter->type, datum_get(argument, 0)));
  value_replace_uses(parameter, constant);
  build_equality_check(b, build_bits(b, parameter), build_bits(b, constant), parameter->index);
  return true;
}

// Returns the parameter as a value of its former type.
static Value *specialize_shape(Builder *b, Value *parameter, const Datum *argument) {
  Type *type = parameter->type;
  if (!type_is_memref_or_tensor(type) || type->unranked || !argument->element ||
      get_exact_type(type, argument) == type)
    return parameter;
  value_set_type(parameter, get_exact_type(type, argument));
  Value *loose = build_value(b, type->kind == TYPE_MEMREF ? &memref_cast : &tensor_cast,
                             VALUES(parameter), type);
  value_replace_uses_except(parameter, loose, loose->op);
  return loose;
}

static Value *build_address(Builder *b, Value *memref) {
  return build_value(b, &memref_extract_aligned_pointer_as_index, VALUES(memref),
                     type_get_index(b->ctx));
}

bool specialize_function(Op *function, Data arguments, const bool *is_constant) {
  if (is_referenced(function)) return false;
  Values parameters = op_get_body(function)->args;
  Builder b = builder_at_start(op_get_body(function));
  SCOPED ValueVec views = {};
  bool has_changed = false;
  FOR_EACH (parameter, parameters) {
    const Datum *argument = &arguments.items[parameter_index];
    if (is_constant ? is_constant[parameter_index] : is_size_parameter(parameter))
      has_changed |= specialize_scalar(&b, parameter, argument);
    vec_push(&views, specialize_shape(&b, parameter, argument));
    has_changed |= LAST(views) != parameter;
    int first = find_identical_argument(arguments, parameter_index);
    if (first == parameter_index || op_get_attr(function, "weft.disjoint")) continue;
    value_replace_uses(LAST(views), views.items[first]);
    build_equality_check(&b, build_address(&b, parameter),
                         build_address(&b, parameters.items[first]), parameter_index);
    mark_noalias(parameter); // it is unused, so the entry need not test it for overlap
    has_changed = true;
  }
  op_set_attr(function, "function_type",
              attr_get_type(type_get_function(b.ctx, values_get_types(parameters),
                                              func_get_type(function)->results)));
  return has_changed;
}

// The op of `copy` that corresponds to `op`.
static Op *find_copy(Module *copy, Op *op) {
  Op *found = copy->root, *root = op->module->root;
  for (Op *original = root; original != op; original = walk_next(original, root))
    found = walk_next(found, copy->root);
  return found;
}

Op *extract_function(Op *function) {
  Module *module = module_clone(function->module);
  Op *copy = find_copy(module, function), *table = op_get_parent(copy);
  if (table != module->root) op_detach(table);
  module->root = table;
  FOR_OPS (op, op_get_body(table))
    if (op_is(op, &func_func))
      op_set_attr(op, "sym_visibility",
                  op == copy ? nullptr : attr_get_string(module->ctx, "private"));
  return copy;
}
