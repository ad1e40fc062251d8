#include "passes/schedule/encoding.h"
#include "ir/syntax/printer.h"
#include "passes/analysis/isl_affine.h"
#include "passes/manager/loop_selection.h"
#include <string.h>

// Keep the index arithmetic of generated loops far from overflow.
constexpr int64_t MAX_COEFFICIENT = 1 << 16;
constexpr int64_t MAX_CONSTANT = (int64_t)1 << 40;

typedef struct {
  Scop *scop;
  Symbols symbols;
  int dim_count, symbol_count;
} Translation;

static Context *get_context(Scop *scop) { return op_get_context(scop->first); }

static AffineExpr *encode_parameter(isl_id *parameter, void *data) {
  Translation *t = data;
  int position = INDEX_OF(t->symbols, parameter);
  if (position < 0) scop_set_error(t->scop);
  t->symbol_count = MAX(t->symbol_count, position + 1);
  return expr_get_symbol(get_context(t->scop), MAX(position, 0));
}

static AffineMap *encode_functions(Scop *scop, Symbols symbols, isl_multi_aff *functions) {
  Translation t = {scop, symbols, MAX(isl_multi_aff_dim(functions, isl_dim_in), 0)};
  SCOPED AffineExprVec results = {};
  for (int i = 0; i < isl_multi_aff_size(functions); i++)
    vec_push(&results,
             translate_from_isl(scop, isl_multi_aff_get_at(functions, i), encode_parameter, &t));
  return affine_map_get(get_context(scop), t.dim_count, t.symbol_count, results.span);
}

static isl_aff *decode_leaf(AffineExpr *leaf, const void *data) {
  const Translation *t = data;
  isl_aff *zero = isl_aff_zero_on_domain(
      isl_local_space_from_space(isl_space_set_alloc(t->scop->isl, 0, t->dim_count)));
  if (leaf->kind == EXPR_CONSTANT) return aff_add_constant(zero, leaf->value);
  if (leaf->kind == EXPR_DIM) return isl_aff_set_coefficient_si(zero, isl_dim_in, leaf->value, 1);
  return aff_from_parameter(KEEP(t->scop, zero), t->symbols.items[leaf->value]);
}

static bool has_small_constants(AffineExpr *expr, int64_t limit) {
  if (!expr->left) return expr->value >= -limit && expr->value <= limit;
  return has_small_constants(expr->left, limit) &&
         has_small_constants(expr->right, expr->kind == EXPR_MUL ? MAX_COEFFICIENT : limit);
}

// One function for each result of `map`; null after refusing the schedule.
static isl_aff **decode_functions(const ScheduleNode *node, AffineMap *map, int dim_count) {
  Scop *scop = node->outer.scop;
  Translation t = {scop, node->scope.symbols, dim_count};
  if (map->num_dims != dim_count || map->num_symbols > t.symbols.count) {
    reject_schedule(scop, node->op,
                    "has a map or set of %d dims and %d symbols, but there are %d and %d",
                    map->num_dims, map->num_symbols, dim_count, t.symbols.count);
    return nullptr;
  }
  isl_aff **functions = ARENA_NEW(&scop->arena, isl_aff *, map->results.count + 1);
  FOR_EACH (result, map->results) {
    if (has_small_constants(result, MAX_CONSTANT))
      functions[result_index] = KEEP(scop, translate_to_isl(scop, result, decode_leaf, &t));
    if (functions[result_index]) continue;
    reject_schedule(scop, node->op, "needs affine expressions with coefficients up to %lld",
                    (long long)MAX_COEFFICIENT);
    return nullptr;
  }
  return functions;
}

int find_labelled_dim(const Statement *statement, Attr *label) {
  FOR_EACH (loop, statement->loops)
    if (op_get_attr(loop, LABEL_ATTR) == label) return loop_index;
  return -1;
}

static Attr *encode_function(Scop *scop, Scope scope, const Statement *statement, isl_aff *aff) {
  AffineMap *map =
      encode_functions(scop, scope.symbols, KEEP(scop, isl_multi_aff_from_aff(COPY(aff))));
  if (map->results.count != 1 || map->results.items[0]->kind != EXPR_DIM) return attr_get_map(map);
  int64_t dim = map->results.items[0]->value;
  Attr *label = op_get_attr(statement->loops.items[dim], LABEL_ATTR);
  return label && label->kind == ATTR_STRING && find_labelled_dim(statement, label) == dim
             ? label
             : attr_get_i64(map->ctx, dim);
}

Attr *encode_axis(Scope scope, SchedulingProblem problem, PartialSchedule schedule) {
  SCOPED NamedAttrVec entries = {};
  bool is_uniform = true;
  FOR_EACH (domain, problem.domains) {
    isl_aff *aff = schedule[domain_index];
    if (aff)
      vec_push(&entries, (NamedAttr){domain.name,
                                     encode_function(problem.scop, scope, domain.statement, aff)});
    is_uniform = is_uniform && aff && LAST(entries).value == entries.items[0].value;
  }
  return is_uniform && entries.count ? entries.items[0].value
                                     : attr_get_dict(get_context(problem.scop), entries.span);
}

// The dimension that a label or depth names, or -1.
static int find_dim(const Statement *statement, Attr *axis) {
  if (axis->kind == ATTR_STRING) return find_labelled_dim(statement, axis);
  return axis->kind == ATTR_INT && axis->scalar >= 0 &&
                 axis->scalar < statement_get_depth(statement)
             ? (int)axis->scalar
             : -1;
}

static Attr *get_entry(Attr *axis, const StatementDomain *domain) {
  return axis->kind == ATTR_DICT ? attrs_find(axis->entries, domain->name) : axis;
}

static void reject_axis(const ScheduleNode *node, const StatementDomain *domain, Attr *axis) {
  reject_schedule(node->outer.scop, node->op, "does not fit: statement %s (line %d) has no axis %s",
                  domain->name, statement_get_op(domain->statement)->loc.line,
                  axis->kind == ATTR_INT ? intern_printf(axis->ctx, "%lld", (long long)axis->scalar)
                                         : attr_to_text(axis));
}

PartialSchedule decode_axis(const ScheduleNode *node, Attr *axis, bool optional) {
  isl_aff **schedule = PER_DOMAIN(node->outer, isl_aff *);
  FOR_EACH (domain, node->outer.domains) {
    Attr *entry = get_entry(axis, &domain);
    int dim = entry ? find_dim(domain.statement, entry) : -1;
    if (dim >= 0) {
      schedule[domain_index] = statement_get_iterator(node->outer.scop, domain.statement, dim);
    } else if (entry && entry->kind == ATTR_MAP && entry->map->results.count == 1) {
      isl_aff **functions =
          decode_functions(node, entry->map, statement_get_depth(domain.statement));
      schedule[domain_index] = functions ? functions[0] : nullptr;
    } else if (entry || !optional) {
      reject_axis(node, &domain, axis);
    }
  }
  return schedule;
}

int decode_dim(const ScheduleNode *node, Attr *axis) {
  const StatementDomain *domain = &node->outer.domains.items[0];
  Attr *entry = get_entry(axis, domain);
  int dim = entry ? find_dim(domain->statement, entry) : -1;
  if (dim < 0) reject_axis(node, domain, axis);
  return dim;
}

Attr *encode_subset(Scop *scop, Scope scope, const StatementDomain *domain, isl_set *subset) {
  Context *ctx = get_context(scop);
  Translation t = {scop, scope.symbols, statement_get_depth(domain->statement)};
  isl_set *gist = isl_set_compute_divs(isl_set_gist(COPY(subset), COPY(domain->instances)));
  isl_basic_set_list *parts = KEEP(scop, isl_set_get_basic_set_list(KEEP(scop, gist)));
  if (isl_basic_set_list_size(parts) != 1) scop_set_error(scop);
  isl_constraint_list *constraints = KEEP(
      scop, isl_basic_set_get_constraint_list(KEEP(scop, isl_basic_set_list_get_at(parts, 0))));
  SCOPED AffineExprVec results = {};
  SCOPED IntVec is_equality = {};
  for (int i = 0; i < isl_constraint_list_size(constraints); i++) {
    isl_constraint *constraint = KEEP(scop, isl_constraint_list_get_at(constraints, i));
    vec_push(&results,
             translate_from_isl(scop, isl_constraint_get_aff(constraint), encode_parameter, &t));
    vec_push(&is_equality, isl_constraint_is_equality(constraint) == isl_bool_true);
  }
  if (!results.count) {
    vec_push(&results, expr_get_constant(ctx, 0));
    vec_push(&is_equality, true);
  }
  return attr_get_set(integer_set_get(
      affine_map_get(ctx, t.dim_count, t.symbol_count, results.span), is_equality.span));
}

isl_set *decode_subset(const ScheduleNode *node, const StatementDomain *domain, Attr *set) {
  if (set->kind != ATTR_SET) {
    reject_schedule(node->outer.scop, node->op, "needs an integer set for %s", domain->name);
    return nullptr;
  }
  isl_aff **constraints =
      decode_functions(node, set->set->constraints, statement_get_depth(domain->statement));
  if (!constraints) return nullptr;
  isl_set *subset = COPY(domain->instances);
  FOR_EACH (is_equality, set->set->is_equality) {
    isl_aff *aff = COPY(constraints[is_equality_index]);
    subset = isl_set_intersect(subset, is_equality ? aff_get_range_set(aff, 1)
                                                   : aff_get_nonnegative_set(aff));
  }
  return KEEP(node->outer.scop, isl_set_remove_redundancies(subset));
}

Attr *encode_layout(Scop *scop, isl_multi_aff *layout) {
  return attr_get_map(encode_functions(scop, (Symbols){}, layout));
}

isl_multi_aff *decode_layout(const ScheduleNode *node, AffineMap *layout) {
  Scop *scop = node->outer.scop;
  isl_aff **functions = decode_functions(node, layout, layout->num_dims);
  isl_multi_aff *result = isl_multi_aff_zero(isl_space_alloc(scop->isl, 0, layout->num_dims, 0));
  for (int i = 0; functions && i < layout->results.count; i++)
    result = isl_multi_aff_flat_range_product(result, isl_multi_aff_from_aff(COPY(functions[i])));
  return KEEP(scop, result);
}

Attr *encode_statements(SchedulingProblem part) {
  Context *ctx = get_context(part.scop);
  SCOPED AttrVec names = {};
  FOR_EACH (domain, part.domains) vec_push(&names, attr_get_string(ctx, domain.name));
  return attr_get_array(ctx, names.span);
}

static bool is_selected(const StatementDomain *domain, Attr *name) {
  size_t length = strlen(name->bytes);
  return (!strncmp(domain->name, name->bytes, length) && domain->name[length] == '.') ||
         find_labelled_dim(domain->statement, name) >= 0;
}

bool *decode_statements(const ScheduleNode *node, Attrs names) {
  bool *is_member = PER_DOMAIN(node->outer, bool);
  FOR_EACH (name, names) {
    int exact = find_domain(node->outer, intern(name->ctx, name->bytes));
    bool is_known = false;
    FOR_EACH (domain, node->outer.domains)
      if (exact >= 0 ? domain_index == exact : is_selected(&domain, name))
        is_member[domain_index] = is_known = true;
    if (!is_known)
      reject_schedule(node->outer.scop, node->op,
                      "does not fit: there is no statement or label %s here", attr_to_text(name));
  }
  return is_member;
}

static const char *get_array_name(Scope scope, Value *memref) {
  return intern_printf(memref->type->ctx, "a%d", INDEX_OF(scope.arrays, memref));
}

Attr *encode_array(Scope scope, Value *memref) {
  return attr_get_string(memref->type->ctx, get_array_name(scope, memref));
}

const char *describe_array(Scope scope, Value *memref) {
  return memref->name ? intern_printf(memref->type->ctx, "%%%s", memref->name)
                      : get_array_name(scope, memref);
}

Value *decode_array(const ScheduleNode *node, Attr *name) {
  FOR_EACH (array, node->scope.arrays)
    if ((!strcmp(name->bytes, get_array_name(node->scope, array)) ||
         !strcmp(name->bytes, describe_array(node->scope, array))) &&
        problem_accesses(node->outer, array))
      return array;
  reject_schedule(node->outer.scop, node->op, "does not fit: no statement here uses the array %s",
                  attr_to_text(name));
  return nullptr;
}

static void describe_access(Scop *scop, Scope scope, const Access *access, Text *text) {
  if (access->memref) text_add(text, get_array_name(scope, access->memref));
  const char *map =
      access->index
          ? attr_to_text(attr_get_map(encode_functions(scop, scope.symbols, access->index)))
          : "-> (?)>";
  const char *results = strstr(map, "-> (") + strlen("-> (");
  text_printf(text, "[%.*s]", (int)(strlen(results) - strlen(")>")), results);
}

const char *describe_domain(Scop *scop, Scope scope, const StatementDomain *domain) {
  SCOPED_TEXT text = {};
  const Statement *statement = domain->statement;
  const Access *store = &LAST(statement->accesses);
  describe_access(scop, scope, store, &text);
  text_printf(&text, " = %s(", type_to_text(store->memref->type->element));
  FOR_EACH (access, SLICE(statement->accesses, 0, statement->accesses.count - 1)) {
    text_add(&text, access_index ? ", " : "");
    describe_access(scop, scope, &access, &text);
  }
  text_add(&text, ")");
  for (int dim = 0; dim < statement_get_depth(statement); dim++) {
    text_add(&text, dim ? " x " : " over ");
    if (get_extent(domain, dim) == ASSUMED_EXTENT && set_extent(domain->instances, dim) == DYNAMIC)
      text_add(&text, "?");
    else
      text_add_int(&text, get_extent(domain, dim));
  }
  return intern(get_context(scop), text_get_string(&text));
}
