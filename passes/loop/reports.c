// Passes that change nothing and describe a function: its dependences, or what a value comes from
// or goes into. Their lines are comments, so that the IR can follow them.
#include "ir/syntax/printer.h"
#include "passes/loop/band.h"
#include <string.h>

static void add_op(Text *out, Op *op) {
  text_printf(out, "%s at %d:%d", op->def->name, op->loc.line, op->loc.column);
}

static void add_distance(Text *out, Distance distance) {
  if (distance.min != INT64_MIN) text_add_int(out, distance.min);
  if (distance.min == distance.max) return;
  text_add(out, "..");
  if (distance.max != INT64_MAX) text_add_int(out, distance.max);
}

// "flow (1, -2..0)", with a distance for each loop that is around both ends.
static void add_kind_and_distances(Text *out, Scop *scop, const Dependence *dependence) {
  text_add(out, !dependence->source->is_write ? "anti ("
                : dependence->sink->is_write  ? "output ("
                                              : "flow (");
  for (int depth = 0; depth < get_common_depth(dependence->from, dependence->to); depth++) {
    text_add(out, depth ? ", " : "");
    add_distance(out, dependence_get_distance(scop, dependence, depth));
  }
  text_add(out, ")");
}

static void add_dependence(Text *out, Scop *scop, const Dependence *dependence, bool as_graph) {
  text_add(out, as_graph ? "  \"" : "//   ");
  add_op(out, dependence->source->op);
  text_add(out, as_graph ? "\" -> \"" : " -> ");
  add_op(out, dependence->sink->op);
  text_add(out, as_graph ? "\" [label=\"" : ": ");
  add_kind_and_distances(out, scop, dependence);
  text_add(out, as_graph ? "\"];\n" : "\n");
}

static const char *get_quoted_name(Op *function) {
  return attr_to_text(op_get_attr(function, "sym_name"));
}

static bool print_dependences(Pass *pass, Op *function) {
  Text *out = pass_report(pass);
  bool as_graph = pass_flag(pass, "graphviz");
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec nests = {};
  collect_nests(pass, function, &nests);
  if (as_graph) text_printf(out, "digraph %s {\n", get_quoted_name(function));
  FOR_EACH (nest, nests) {
    SCOPED_SCOP *scop = scop_new(aliases, nest, nest);
    SCOPED DependenceVec dependences = {};
    bool fits = nest_is_within_model_limits(nest);
    if (fits) scop_add_effects(scop);
    scop_compute_dependences(scop, &dependences);
    text_printf(out, "// dependences in the loop at line %d of %s: %d\n", nest->loc.line,
                get_quoted_name(function), dependences.count);
    FOR_EACH (dependence, dependences) add_dependence(out, scop, &dependence, as_graph);
    if (!fits || scop_has_failed(scop))
      text_printf(out, "//   and maybe others: %s\n", too_complex);
  }
  if (as_graph) text_add(out, "}\n");
  return true;
}

// Follows values through ops and through the flows of loops and branches, but not through memory.
typedef struct {
  bool is_forward;
  Map successors; // Value or Op -> SliceEdge: where the slice goes on
  Map reached;
  Arena arena;
} Slicer;

typedef struct SliceEdge {
  const void *to;
  struct SliceEdge *next;
} SliceEdge;

static void add_edge(Slicer *slicer, const void *source, const void *sink) {
  const void *from = slicer->is_forward ? source : sink;
  SliceEdge *edge = ARENA_NEW(&slicer->arena, SliceEdge, 1);
  *edge = (SliceEdge){slicer->is_forward ? sink : source, map_get(&slicer->successors, from)};
  map_set(&slicer->successors, from, edge);
}

static void add_edges(Slicer *slicer, Op *op) {
  FOR_EACH (operand, op->operands) add_edge(slicer, operand, op);
  FOR_EACH (result, op->results) add_edge(slicer, op, result);
  FOR_EACH (region, op->regions)
    FOR_EACH (argument,
              region->first && !op_has(op, TRAIT_ISOLATED) ? region->first->args : NO_VALUES)
      add_edge(slicer, op, argument);
  SCOPED FlowVec flows = {};
  if (op->def->flows) op->def->flows(op, &flows);
  FOR_EACH (flow, flows) add_edge(slicer, flow.from->user, flow.to);
}

static void add_slice(Text *out, Op *function, Value *start, bool is_forward) {
  Slicer slicer = {is_forward};
  WALK (op, function) add_edges(&slicer, op);
  map_add(&slicer.reached, start);
  for (int i = 0; i < slicer.reached.count; i++)
    for (SliceEdge *edge = map_get(&slicer.successors, slicer.reached.items[i].key); edge;
         edge = edge->next)
      map_add(&slicer.reached, edge->to);
  text_printf(out, "// %s slice of %%%s at line %d of %s:\n", is_forward ? "forward" : "backward",
              start->name, value_get_location(start).line, get_quoted_name(function));
  WALK (op, function) {
    if (!map_get(&slicer.reached, op)) continue;
    text_add(out, "//   ");
    add_op(out, op);
    text_add(out, "\n");
  }
  map_free(&slicer.successors);
  map_free(&slicer.reached);
  arena_free(&slicer.arena);
}

static int add_slices(Pass *pass, Op *function, Values values) {
  const char *name = pass_text(pass, "value");
  int count = 0;
  FOR_EACH (value, values) {
    if (!value->name || strcmp(value->name, name + (*name == '%')) != 0) continue;
    add_slice(pass_report(pass), function, value, false);
    add_slice(pass_report(pass), function, value, true);
    count++;
  }
  return count;
}

static bool print_slices(Pass *pass, Op *root) {
  SCOPED OpVec functions = {};
  collect_preorder(root, &func_func, &functions);
  int count = 0;
  FOR_EACH (function, functions)
    WALK (op, function) {
      count += add_slices(pass, function, op->results);
      FOR_EACH (region, op->regions)
        FOR_BLOCKS (block, region) count += add_slices(pass, function, block->args);
    }
  return count || report_error_at(pass->ctx, root->loc,
                                  "%s: no value is called '%s'; name one with value=NAME",
                                  pass->def->name, pass_text(pass, "value"));
}

const PassDef print_dependences_pass = {
    "print-dependences", "Lists the dependences in each affine nest, with their distances.",
    OPTIONS({"graphviz", OPTION_FLAG, nullptr, "As a graph for `dot`"}, LOOP_SELECTION_OPTION),
    true, print_dependences};

const PassDef print_slice_pass = {
    "print-slice", "Lists the ops that a value comes from and those that it goes into.",
    OPTIONS({"value", OPTION_TEXT, nullptr, "Its name in the source text"}), false, print_slices};
