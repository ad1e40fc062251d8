// The sets of iterations in which statements run, and the questions that isl answers about them.
// They are kept as text, which a restart or a refusal need not free.
#include "frontend/c/translator.h"
#include <isl/map.h>
#include <isl/space.h>
#include <stdlib.h>
#include <string.h>

// An assumption that fails whenever the symbols are at least this large is not worth testing.
enum { TYPICAL_SIZE = 1000 };

typedef enum { NEVER_HOLDS = 1, TYPICALLY_FAILS, MAY_HOLD, ALWAYS_HOLDS } Validity;

Counter *push_counter(Translator *t, const void *loop) {
  Counter *outer = t->domain.counter, *counter = ARENA_NEW(&t->arena, Counter, 1);
  *counter = (Counter){outer, outer ? outer->position + 1 : 0, loop,
                       get_constant(t, type_get_index(t->ctx), 0)};
  return t->domain.counter = counter;
}

const char *print_isl_expr(Translator *t, AffineExpr *expr) {
  if (expr->kind == EXPR_CONSTANT) return FORMAT(t, "%ld", (long)expr->value);
  if (expr->kind == EXPR_DIM) return FORMAT(t, "d%ld", (long)expr->value);
  if (expr->kind == EXPR_SYMBOL) return t->symbols.items[expr->value]->name;
  const char *left = print_isl_expr(t, expr->left), *right = print_isl_expr(t, expr->right);
  switch (expr->kind) {
  case EXPR_ADD: return FORMAT(t, "%s + %s", left, right);
  case EXPR_MUL: return FORMAT(t, "%s * (%s)", right, left);
  case EXPR_MOD: return FORMAT(t, "((%s) mod %s)", left, right);
  default:
    return FORMAT(t, "%s((%s) / %s)", expr->kind == EXPR_CEILDIV ? "ceil" : "floor", left, right);
  }
}

const char *print_isl_condition(Translator *t, AffineCondition condition) {
  const char *text = "true";
  FOR_EACH (expr, condition.exprs)
    text = FORMAT(t, "%s and 0 %s %s", text,
                  condition.equality_mask >> expr_index & 1 ? "=" : "<=", print_isl_expr(t, expr));
  return condition.is_negated ? FORMAT(t, "not (%s)", text) : text;
}

void restrict_domain(Translator *t, const char *constraints) {
  t->domain.constraints = FORMAT(t, "%s and (%s)", t->domain.constraints, constraints);
}

bool is_unconditional(const Translator *t) {
  return !t->domain.is_uncertain && !strcmp(t->domain.constraints, "true");
}

EntryValue *find_entry_value(Translator *t, const char **text) {
  const char *name = strstr(*text, ENTRY_VALUE_PREFIX);
  if (!name) return nullptr;
  return t->symbols.items[strtol(name + strlen(ENTRY_VALUE_PREFIX), (char **)text, 10)];
}

static int count_dims(Domain domain) { return domain.counter ? domain.counter->position + 1 : 0; }

static const char *print_dims(Translator *t, Domain domain) {
  const char *text = "d0";
  for (int i = 1; i < count_dims(domain); i++) text = FORMAT(t, "%s, d%d", text, i);
  return text;
}

// Declares the parameters of `body`. With `min_symbol`, adds their bounds as constraints.
static isl_set *read_set(Translator *t, const char *tuple, const char *body,
                         const int64_t *min_symbol) {
  SCOPED_MAP parameters = {};
  SCOPED_TEXT names = {};
  SCOPED_TEXT bounds = {};
  const char *rest = body;
  for (EntryValue *entry; (entry = find_entry_value(t, &rest));) {
    if (!map_add(&parameters, entry)) continue;
    entry->is_affine_operand = true;
    text_printf(&names, "%s%s", names.size ? ", " : "", entry->name);
    if (min_symbol)
      text_printf(&bounds, "%ld <= %s <= %ld and ",
                  (long)MAX(entry->min, MIN(*min_symbol, entry->max / 2)), entry->name,
                  (long)entry->max);
  }
  isl_ctx_reset_operations(t->isl);
  return isl_set_read_from_str(t->isl, FORMAT(t, "[%s] -> { %s : %s(%s) }", text_get_string(&names),
                                              tuple, text_get_string(&bounds), body));
}

static const char *print_existential(Translator *t, Domain domain, const char *constraints) {
  return FORMAT(t, "exists %s : %s and (%s)", print_dims(t, domain), domain.constraints,
                constraints);
}

isl_set *read_domain_set(Translator *t, Domain domain, const char *tuple, const char *constraints) {
  return read_set(t, tuple, print_existential(t, domain, constraints), nullptr);
}

static bool is_empty(isl_set *set) {
  bool result = isl_set_is_empty(set) == isl_bool_true;
  isl_set_free(set);
  return result;
}

// Whether `violation` occurs for all symbols of at least `min_symbol` for which `domain` runs, and
// there are such symbols.
static bool always_occurs(Translator *t, Domain domain, const char *violation, int64_t min_symbol) {
  const char *body = FORMAT(t, "(%s) and not (%s)", print_existential(t, domain, "true"),
                            print_existential(t, domain, violation));
  return is_empty(read_set(t, "", body, &min_symbol)) &&
         !is_empty(read_set(t, "", print_existential(t, domain, "true"), &min_symbol));
}

static Validity classify_range(Translator *t, Domain domain, AffineExpr *expr, int64_t min,
                               int64_t max) {
  if (!expr_is_pure_affine(expr))
    return print_expr_range(t, domain, expr) ? MAY_HOLD : TYPICALLY_FAILS;
  const char *text = print_isl_expr(t, expr);
  const char *violation = FORMAT(t, "%ld > %s or %ld < %s", (long)min, text, (long)max, text);
  const char *question = print_existential(t, domain, violation);
  Validity validity = POINTER_TO_INT(map_get(&t->memo, question));
  if (validity) return validity;
  int64_t any = INT64_MIN;
  if (is_empty(read_set(t, "", question, &any)))
    validity = ALWAYS_HOLDS;
  else if (always_occurs(t, domain, violation, any))
    validity = NEVER_HOLDS;
  else if (always_occurs(t, domain, violation, TYPICAL_SIZE) || !print_expr_range(t, domain, expr))
    validity = TYPICALLY_FAILS;
  else
    validity = MAY_HOLD;
  map_set(&t->memo, question, INT_TO_POINTER(validity));
  return validity;
}

bool require_assumptions(Translator *t, Assumption *assumptions) {
  int count = t->requirements.count;
  for (Assumption *a = assumptions; a && !t->is_probing; a = a->next) {
    Validity validity = classify_range(t, t->domain, a->expr, a->min, a->max);
    if (validity == ALWAYS_HOLDS) continue;
    if (validity != MAY_HOLD || t->options->is_whole_function) {
      t->requirements.count = count;
      return false;
    }
    vec_push(&t->requirements, (Requirement){t->domain, a->expr, a->min, a->max});
  }
  return true;
}

// An access that may not run is taken to be in bounds when it does, as C requires.
void require_in_bounds(Translator *t, AffineExpr *subscript, Dimension dimension) {
  if (!dimension.size_text || t->is_probing || t->domain.is_uncertain ||
      t->options->is_whole_function)
    return;
  Validity validity = dimension.size == DYNAMIC
                          ? MAY_HOLD
                          : classify_range(t, t->domain, subscript, 0, dimension.size - 1);
  if (validity == NEVER_HOLDS)
    reject_region(t, "a subscript is outside its dimension, of size %ld", (long)dimension.size);
  if (validity != ALWAYS_HOLDS)
    vec_push(&t->requirements, (Requirement){t->domain, subscript,
                                             .max_text = FORMAT(t, "%s - 1", dimension.size_text)});
}

bool is_typically_negative(Translator *t, Domain domain, AffineExpr *expr) {
  return expr_is_pure_affine(expr) && print_expr_range(t, domain, expr) &&
         classify_range(t, domain, expr, 0, INT64_MAX) < MAY_HOLD &&
         always_occurs(t, domain, FORMAT(t, "0 > %s", print_isl_expr(t, expr)), TYPICAL_SIZE);
}

// The relation from the iterations of an access to its elements; null if it is not affine.
static isl_map *read_access_relation(Translator *t, MemoryAccess access) {
  const char *tuple = "", *body = access.domain.constraints;
  int dim_count = count_dims(access.domain);
  for (int i = 0; i < access.view->rank; i++) {
    if (!access.subscripts[i] || !expr_is_pure_affine(access.subscripts[i])) return nullptr;
    tuple = FORMAT(t, "%s%sx%d", tuple, i ? ", " : "", i);
    body = FORMAT(t, "%s and x%d = %s", body, i, print_isl_expr(t, access.subscripts[i]));
  }
  tuple = FORMAT(t, "[[%s] -> [%s]]", dim_count ? print_dims(t, access.domain) : "", tuple);
  return isl_set_unwrap(read_set(t, tuple, body, nullptr));
}

static int count_common_loops(const Counter *a, const Counter *b) {
  while (a && b && a->loop != b->loop)
    if (a->position >= b->position)
      a = a->outer;
    else
      b = b->outer;
  return a && b ? a->position + 1 : 0;
}

// The iterations of a read, with that relation, whose element `write` has stored earlier.
static isl_set *find_covered_reads(Translator *t, isl_map *reads, Domain domain, MemoryAccess write,
                                   bool precedes_in_text) {
  isl_map *same_element =
      isl_map_apply_range(isl_map_copy(reads), isl_map_reverse(read_access_relation(t, write)));
  isl_set *covered = isl_set_empty(isl_space_domain(isl_map_get_space(reads)));
  int common_count = count_common_loops(domain.counter, write.domain.counter);
  for (int i = 0; i < common_count; i++) {
    isl_map *earlier = isl_map_order_gt(isl_map_copy(same_element), isl_dim_in, i, isl_dim_out, i);
    covered = isl_set_union(covered, isl_map_domain(earlier));
    same_element = isl_map_equate(same_element, isl_dim_in, i, isl_dim_out, i);
  }
  if (precedes_in_text) return isl_set_union(covered, isl_map_domain(same_element));
  isl_map_free(same_element);
  return covered;
}

bool is_written_before_read(Translator *t, const View *view) {
  FOR_EACH (read, t->accesses) {
    if (read.view != view || read.is_write || read.op->erased) continue;
    isl_map *reads = read_access_relation(t, read);
    isl_set *exposed = isl_map_domain(isl_map_copy(reads));
    FOR_EACH (write, t->accesses)
      if (reads && write.view == view && write.is_write && !write.domain.is_uncertain)
        exposed = isl_set_subtract(
            exposed, find_covered_reads(t, reads, read.domain, write, write_index < read_index));
    isl_map_free(reads);
    if (!is_empty(exposed)) return false;
  }
  return true;
}
