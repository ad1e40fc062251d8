// Inlining.
//
//   func.func private @twice(%x) { %y = arith.addi %x, %x; return %y }
//   %r = func.call @twice(%a)                                      =>    %r = arith.addi %a, %a
//
// A call is replaced by its callee's body if the callee is not recursive, is small or has no other
// use, and its ops stay valid there: an affine symbol of the callee may be none inside a loop.
// Calls are expanded from the callers down, so the work is linear in the size of the result.
#include "ir/core/limits.h"
#include "ir/dialects/dialects.h"
#include "passes/scalar/scalar.h"

typedef struct Function Function;

typedef struct Caller {
  Function *function;
  struct Caller *next;
} Caller;

struct Function {
  Op *op;
  Caller *callers; // one for each call
  int num_references;
  int num_unsized; // calls to functions whose size is not known yet; never 0 in a recursion
  int64_t size;    // in ops, once its calls are inlined
  int depth;       // of its nesting
  bool has_alloca, is_queued;
};
typedef VEC(Function *) FunctionVec;

typedef struct {
  Pass *pass;
  Arena arena;
  Map functions; // op -> Function
  Map symbols;
  FunctionVec queue;
} Inliner;

static Function *resolve_function(Inliner *inliner, Op *from, Attr *reference) {
  return map_get(&inliner->functions, symbol_resolve(from, reference, &inliner->symbols));
}

static Function *get_callee(Inliner *inliner, Op *op) {
  return op_is(op, &func_call) ? resolve_function(inliner, op, op_get_attr(op, "callee")) : nullptr;
}

static int get_nesting_depth(Op *op) {
  int depth = 0;
  while ((op = op_get_parent(op))) depth++;
  return depth;
}

static void collect_call_graph(Inliner *inliner, Function *function) {
  WALK (op, function->op) {
    function->size++;
    function->has_alloca |= op_is(op, &memref_alloca);
    if (op->regions.count) function->depth = MAX(function->depth, get_nesting_depth(op));
    Function *callee = get_callee(inliner, op);
    if (!callee) continue;
    Caller caller = {function, callee->callers};
    callee->callers = arena_copy(&inliner->arena, &caller, sizeof caller);
    callee->num_references++;
    function->num_unsized++;
  }
}

// Returns null if calls to it may be inlined.
static const char *check_callee(Inliner *inliner, Function *callee) {
  if (op_get_attr(callee->op, "no_inline")) return "it is marked no_inline";
  if (callee->num_unsized) return "it is recursive";
  bool is_last_use = callee->num_references == 1 && !symbol_is_public(callee->op);
  return is_last_use || callee->size <= pass_int(inliner->pass, "max-size") ? nullptr
                                                                            : "it is too large";
}

static void compute_sizes(Inliner *inliner) {
  SCOPED FunctionVec sized = {};
  FOR_EACH (entry, inliner->functions)
    if (!((Function *)entry.value)->num_unsized) vec_push(&sized, entry.value);
  while (sized.count) {
    Function *callee = vec_pop(&sized);
    for (Caller *caller = callee->callers; caller; caller = caller->next) {
      if (!check_callee(inliner, callee)) caller->function->size += callee->size;
      if (!--caller->function->num_unsized) vec_push(&sized, caller->function);
    }
  }
}

// Whether the op may run again before the stack memory around it is released.
static bool repeats_in_alloca_scope(Op *op) {
  for (; !op->block->prev; op = op_get_parent(op)) {
    if (op_has(op_get_parent(op), TRAIT_ALLOCA_SCOPE)) return false;
    if (op_has(op_get_parent(op), TRAIT_LOOP)) break;
  }
  return true;
}

static const char *check_call_site(Inliner *inliner, Op *call, Function *callee) {
  Block *entry = op_get_body(callee->op);
  if (op_get_attr(call, "no_inline")) return "the call is marked no_inline";
  if (get_nesting_depth(call) + callee->depth > MAX_NESTING / 2)
    return "the nesting would be too deep";
  if ((entry->next || !op_is(entry->last, &func_return)) && !op_is(op_get_parent(call), &func_func))
    return "it has several blocks, and the region has one";
  if (callee->has_alloca && repeats_in_alloca_scope(call))
    return "its allocas would accumulate in a loop";
  return op_is_masked(call) ? "the call is masked" : check_callee(inliner, callee);
}

static bool is_valid_without_diagnostics(Op *op) {
  int count = op_get_context(op)->diagnostics.count;
  bool valid = !op->def->verify || op->def->verify(op);
  context_truncate_diagnostics(op_get_context(op), count);
  return valid;
}

// Returns whether all ops are valid, once affine symbols that are now dims have been made dims.
static bool legalize_ops(Ops ops) {
  FOR_EACH (op, ops)
    if (!is_valid_without_diagnostics(op) &&
        !(affine_op_compose(op) && is_valid_without_diagnostics(op)))
      return false;
  return true;
}

// These append the ops that they add. This one returns false, with nothing changed, if one of them
// would be invalid.
static bool inline_block(Op *call, Block *body, OpVec *added) {
  SCOPED_MAP mapping = {};
  Builder b = builder_before(call);
  map_values(&mapping, body->args, call->operands);
  for (Op *op = body->first; op->next; op = op->next)
    collect_preorder(build_clone(&b, op, &mapping), nullptr, added);
  if (!op_is(op_get_parent(call), &func_func) && !legalize_ops(added->span)) {
    while (added->count) op_erase(vec_pop(added));
    return false;
  }
  FOR_EACH (result, call->results)
    value_replace_uses(result, remap_value(&mapping, op_get_operand(body->last, result_index)));
  op_erase(call);
  return true;
}

static void inline_blocks(Op *call, Region *body, OpVec *added) {
  Region *copy = region_new(call->module);
  region_clone(body, copy, nullptr);
  FOR_BLOCKS (block, copy)
    FOR_OPS (op, block) collect_preorder(op, nullptr, added);
  replace_by_blocks(call, copy, call->operands, &func_return);
}

static bool inline_call(Inliner *inliner, Op *call, Function *callee, OpVec *pending) {
  SCOPED OpVec added = {};
  Block *entry = op_get_body(callee->op);
  const char *reason = check_call_site(inliner, call, callee);
  if (!reason && (entry->next || !op_is(entry->last, &func_return)))
    inline_blocks(call, entry->region, &added);
  else if (!reason && !inline_block(call, entry, &added))
    reason = "its affine dims or symbols would not be valid here";
  if (reason) {
    pass_remark(inliner->pass, call, "did not inline @%s: %s", symbol_get_name(callee->op), reason);
    return false;
  }
  pass_remark(inliner->pass, call, "inlined @%s", symbol_get_name(callee->op));
  pass_count(inliner->pass, "calls inlined");
  vec_append(pending, added);
  return true;
}

static void enqueue_function(Inliner *inliner, Function *function) {
  if (!function || function->is_queued) return;
  function->is_queued = true;
  vec_push(&inliner->queue, function);
}

// Goes backwards, so that splitting a block moves each op once.
static void expand_calls(Inliner *inliner, Function *function) {
  SCOPED OpVec pending = {};
  collect_preorder(function->op, nullptr, &pending);
  while (pending.count) {
    Op *op = vec_pop(&pending);
    Function *callee = get_callee(inliner, op);
    if (callee && !inline_call(inliner, op, callee, &pending)) enqueue_function(inliner, callee);
    if (op_is(op, &func_constant))
      enqueue_function(inliner, resolve_function(inliner, op, op_get_attr(op, "value")));
  }
}

static bool run_inline(Pass *pass, Op *root) {
  Inliner inliner = {pass};
  WALK (op, root)
    if (op_is(op, &func_func) && op_get_body(op))
      map_set(&inliner.functions, op,
              arena_copy(&inliner.arena, &(Function){op}, sizeof(Function)));
  FOR_EACH (entry, inliner.functions) collect_call_graph(&inliner, entry.value);
  compute_sizes(&inliner);
  FOR_EACH (entry, inliner.functions)
    if (symbol_is_public(((Function *)entry.value)->op)) enqueue_function(&inliner, entry.value);
  while (inliner.queue.count) expand_calls(&inliner, vec_pop(&inliner.queue));
  arena_free(&inliner.arena);
  map_free(&inliner.functions);
  map_free(&inliner.symbols);
  vec_free(&inliner.queue);
  erase_dead_symbols(pass, root, &func_func);
  return !*pass_text(pass, "default-pipeline") ||
         pass_run_nested(pass, root, pass_text(pass, "default-pipeline"));
}

const PassDef inline_pass = {
    "inline", "Replaces calls by their callees' bodies, and erases private functions left unused.",
    OPTIONS({"max-size", OPTION_INT, "400",
             "The maximum op count of a callee that has several call sites"},
            {"default-pipeline", OPTION_TEXT, "canonicalize", "The passes to run afterwards"},
            {"max-iterations", OPTION_INT, nullptr,
             "Accepted for compatibility with mlir-opt; one round inlines all"}),
    .run = run_inline};
