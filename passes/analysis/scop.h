// The polyhedral model of a run of ops in one block: its statements, the iterations in which each
// runs, and the elements that each touches. Values from outside the run are isl parameters.
#pragma once
#include "ir/dialects/dialects.h"
#include "passes/analysis/alias.h"
#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

typedef struct {
  Op *op;
  Value *memref;        // null for any memory
  bool is_write;        // or a free, or output; it may not happen, unless there is an `index`
  isl_map *elements;    // instance -> all that it may touch; null for anything in the memref
  isl_multi_aff *index; // set if each instance touches just this element, and always does
  bool is_accumulator;  // see Statement.combiner
} Access;

// Ops that run together, once in each iteration of the affine loops around them.
typedef struct {
  int id;          // counts up in program order
  Ops ops;         // in order; the last one determines its position in the program
  Ops loops;       // the affine.for ops around it within the run, outermost first
  isl_set *domain; // over their induction variables
  SPAN(Access) accesses;
  // Set by whoever finds that it is `a[x] = a[x] op ...` and that its updates commute.
  const OpDef *combiner;
} Statement;
typedef SPAN(Statement *) Statements;
typedef VEC_OF(Statement *, Statements) StatementVec;

typedef struct {
  void *object;
  void *(*release)(void *);
} OwnedObject;

typedef struct {
  Aliases *aliases;
  Op *first, *last;
  isl_ctx *isl;
  StatementVec statements;
  bool is_approximate;   // a bound or condition is not affine, so some domains are too large
  bool has_loose_bounds; // scanning has made loops that are valid only after lower-affine
  bool keeps_loop_form;  // scanning makes a valid affine.for, with its stride, for each level
  Map parameters;        // Value -> isl_id
  Diagnostic error;      // why a schedule was refused, if it was
  Op *error_source, *error_sink; // the ends of the dependence that `error` names, if any
  Arena arena;
  VEC(OwnedObject) owned;
} Scop;

// Returns a model of the ops from `first` to `last` with no statements yet.
Scop *scop_new(Aliases *aliases, Op *first, Op *last);
void scop_free(Scop **handle);
#define SCOPED_SCOP [[gnu::cleanup(scop_free)]] Scop

// Adds the next statement in program order. Only affine.for and affine.if may stand around its last
// op within the run; its ops may contain anything. Values that pass between statements, iter_args
// included, are not modelled.
Statement *scop_add(Scop *scop, Ops ops);
// Adds a statement for each op with effects, looking inside affine.for and affine.if alone.
void scop_add_effects(Scop *scop);
// Whether isl has run out of its quota or failed. Its functions then return null or errors, and no
// answer may be relied on.
bool scop_has_failed(Scop *scop);
// Makes it fail, for a result that cannot be used.
void scop_set_error(Scop *scop);

// Returns a parameter that stands for `value`; a null one is bound later, by scan_loop.
isl_id *scop_get_parameter(Scop *scop, Value *value);
// Where the parameter's value is owned.
Value **parameter_get_value(isl_id *parameter);

// Whether different indices always name different elements, which a layout need not ensure.
bool memref_has_distinct_elements(Value *memref);

static inline Op *statement_get_op(const Statement *statement) { return LAST(statement->ops); }
static inline int statement_get_depth(const Statement *statement) { return statement->loops.count; }
int get_common_depth(const Statement *a, const Statement *b);
// The statement's induction variable at `depth`, or a constant, as a function of its instances.
isl_aff *statement_get_iterator(Scop *scop, const Statement *statement, int depth);
isl_aff *statement_get_constant(Scop *scop, const Statement *statement, int64_t constant);

// Every isl object that these functions return or store belongs to the scop. KEEP hands it another,
// and COPY gives a reference for isl to consume.
#define ISL_FUNCTION(object, verb) \
  _Generic(object, \
      isl_set *: isl_set_##verb, \
      isl_map *: isl_map_##verb, \
      isl_aff *: isl_aff_##verb, \
      isl_multi_aff *: isl_multi_aff_##verb, \
      isl_id *: isl_id_##verb, \
      isl_space *: isl_space_##verb, \
      isl_basic_set *: isl_basic_set_##verb, \
      isl_basic_set_list *: isl_basic_set_list_##verb, \
      isl_constraint *: isl_constraint_##verb, \
      isl_constraint_list *: isl_constraint_list_##verb, \
      isl_pw_multi_aff *: isl_pw_multi_aff_##verb)
#define COPY(object) ISL_FUNCTION(object, copy)(object)
#define KEEP(scop, object) \
  ((typeof(object))scop_keep( \
      scop, (OwnedObject){object, (void *(*)(void *))ISL_FUNCTION(object, free)}))
void *scop_keep(Scop *scop, OwnedObject owned);

// Consumes the value. Returns DYNAMIC if it is not a small integer.
int64_t take_int(isl_val *value);
// `a * factor + b`. These and the next consume their arguments, and align their parameters.
isl_aff *aff_combine(isl_aff *a, int64_t factor, isl_aff *b);
isl_aff *aff_add_constant(isl_aff *aff, int64_t constant);
// A parameter as a function on the domain of `like`, which is not consumed.
isl_aff *aff_from_parameter(isl_aff *like, isl_id *parameter);
// The points where `0 <= aff < size`.
isl_set *aff_get_range_set(isl_aff *aff, int64_t size);
// The points where `aff >= 0`.
isl_set *aff_get_nonnegative_set(isl_aff *aff);
// The maximum number of values that a dimension spans for any value of the parameters, or DYNAMIC.
int64_t set_extent(isl_set *set, int dim);
// The set as disjoint convex parts, none empty.
typedef SPAN(isl_set *) Sets;
Sets split_into_convex_parts(Scop *scop, isl_set *set);
Sets filter_nonempty_sets(Scop *scop, Sets sets);
