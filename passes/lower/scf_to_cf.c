// Lowers structured control flow to branches.
//
//   scf.if %c {              cf.cond_br %c, ^then, ^after
//     "work"()        =>   ^then:
//   }                        "work"()
//                            cf.br ^after
//                          ^after:
//
// Legal wherever a region may have several blocks; elsewhere the ops stay. Parallel loops become
// nests of scf.for first. Later ops go before earlier ones, so splitting a block moves few ops.
#include "ir/dialects/dialects.h"
#include "passes/lower/conversions.h"
#include "passes/rewrite/conversion.h"

// Ends the innermost loop's body by combining the reduced values into the carried ones.
static void inline_reductions(Op *reduce, Op *loop) {
  SCOPED ValueVec combined = {};
  Op *yield = op_get_body(loop)->last;
  FOR_EACH (carried, loop_get_iter_args(loop)) {
    Block *block = op_get_block(reduce, carried_index);
    block_inline(block, yield, VALUES(carried, op_get_operand(reduce, carried_index)));
    vec_push(&combined, op_get_operand(block->last, 0));
  }
  op_set_operands(yield, combined.span);
}

static bool lower_parallel(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  if (op_is(op, &scf_forall) && op->results.count) return false;
  LoopRanges ranges = scf_get_loop_ranges(op);
  SCOPED ValueVec counters = {};
  Builder inside = *b;
  Values carried = loop_get_inits(op), results = NO_VALUES;
  Op *loop = nullptr;
  FOR_EACH (step, ranges.step) {
    Value *lower = build_mixed(b, ranges.lower.items[step_index]);
    Value *upper = build_mixed(b, ranges.upper.items[step_index]);
    Op *inner = build_scf_for(&inside, lower, upper, build_mixed(b, step), carried);
    if (loop) op_set_operands(op_get_body(loop)->last, inner->results);
    if (!loop) {
      results = inner->results;
      *b = builder_before(inner);
    }
    loop = inner;
    inside = builder_at_end(op_get_body(loop));
    carried = loop_get_iter_args(loop);
    vec_push(&counters, loop_get_induction(loop));
  }
  block_inline(op_get_body(op), inside.before, counters.span);
  if (results.count) inline_reductions(op_get_body(op)->last, loop);
  op_replace(op, results);
  return true;
}

// Splits the op's block, and gives its results as the arguments of the second half. Leaves the
// builder at the end of the first.
static Block *split_at(Builder *b, Op *op) {
  Block *after = block_split(op);
  FOR_EACH (result, op->results) value_replace_uses(result, block_add_arg(after, result->type));
  b->before = nullptr;
  return after;
}

// The last block that ends with this kind of op.
static Op *find_terminator(Region *region, const OpDef *def) {
  Block *block = region->last;
  while (!op_is(block->last, def)) block = block->prev;
  return block->last;
}

// Moves a region's blocks before `after`, with its yields turned into branches to `target`.
// Returns the block to enter it by.
static Block *inline_region(Region *region, Block *after, Block *target) {
  Block *entry = region->first;
  FOR_BLOCKS (block, region) {
    Op *yield = block->last;
    if (!op_is(yield, &scf_yield)) continue;
    Builder b = builder_before(yield);
    build_branch(&b, target, yield->operands);
    op_erase(yield);
  }
  region_move_blocks(region, after->region, after);
  return entry ? entry : target;
}

static bool replace_by_branches(Op *op) {
  op_erase(op);
  return true;
}

static bool lower_if(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  Block *after = split_at(b, op);
  Block *then_block = inline_region(op->regions.items[0], after, after);
  Block *no = inline_region(op->regions.items[1], after, after);
  build_cond_branch(b, operands.items[0], then_block, NO_VALUES, no, NO_VALUES);
  return replace_by_branches(op);
}

static bool lower_execute(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  Block *after = split_at(b, op);
  build_branch(b, inline_region(op->regions.items[0], after, after), NO_VALUES);
  return replace_by_branches(op);
}

static bool lower_switch(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  Block *after = split_at(b, op);
  Type *i64 = type_get_int(b->ctx, 64);
  Ints cases = op_get_ints(op, "cases");
  SCOPED BlockVec targets = {};
  SCOPED IntVec zeros = {};
  FOR_EACH (region, op->regions) vec_push(&targets, inline_region(region, after, after));
  for (int i = 0; i < cases.count; i++) vec_push(&zeros, 0);
  Value *flag = build_value(b, &arith_index_cast, operands, i64);
  OpState state = {
      &cf_switch, .successors = targets.span,
      .attrs = NAMED_ATTRS({"case_operand_segments", attr_get_list(b->ctx, 32, zeros.span)})};
  Op *branch = build_grouped(b, state, GROUPS(VALUES(flag), NO_VALUES, NO_VALUES));
  if (cases.count)
    op_set_attr(branch, "case_values",
                attr_get_dense(type_get_vector(INTS(cases.count), i64), cases));
  return replace_by_branches(op);
}

// A narrow counter stops at the upper bound rather than wrapping around past it.
static Value *build_next(Builder *b, Value *counter, Value *upper, Value *step) {
  Value *next = build_binary(b, &arith_addi, counter, step);
  if (counter->type->width == 64 || mixed_equal(mixed_from_value(step), mixed_from_constant(1)))
    return next;
  Value *fits = build_cmpi(b, CMPI_UGT, build_binary(b, &arith_subi, upper, counter), step);
  return build_select(b, fits, next, upper);
}

static bool lower_for(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  Value *counter = loop_get_induction(op), *upper = operands.items[1];
  Values carried = loop_get_iter_args(op);
  Op *yield = find_terminator(op->regions.items[0], &scf_yield);
  Builder latch = builder_before(yield);
  SCOPED ValueVec first = {}, next = {};
  vec_push(&first, operands.items[0]);
  vec_append(&first, DROP(operands, 3));
  vec_push(&next, build_next(&latch, counter, upper, operands.items[2]));
  vec_append(&next, yield->operands);
  op_set_operands(yield, next.span);

  FOR_EACH (result, op->results) value_replace_uses(result, carried.items[result_index]);
  Block *after = block_split(op), *header = op_get_body(op), *body = block_split(header->first);
  b->before = nullptr;
  build_branch(b, inline_region(op->regions.items[0], after, header), first.span);
  b->block = header;
  Value *runs = build_cmpi(b, op_get_attr(op, "unsignedCmp") ? CMPI_ULT : CMPI_SLT, counter, upper);
  build_cond_branch(b, runs, body, NO_VALUES, after, NO_VALUES);
  return replace_by_branches(op);
}

static bool lower_while(const Conversion *conversion, Builder *b, Op *op, Values operands) {
  Op *condition = find_terminator(op->regions.items[0], &scf_condition);
  Block *after = split_at(b, op), *header = inline_region(op->regions.items[0], after, nullptr);
  Block *body = inline_region(op->regions.items[1], after, header);
  build_branch(b, header, operands);
  *b = builder_before(condition);
  Values passed = DROP(condition->operands, 1);
  build_cond_branch(b, op_get_operand(condition, 0), body, passed, after, passed);
  op_erase(condition);
  return replace_by_branches(op);
}

static const ConversionRow branching[] = {{&scf_for, lower_for},
                                          {&scf_if, lower_if},
                                          {&scf_while, lower_while},
                                          {&scf_execute_region, lower_execute},
                                          {&scf_index_switch, lower_switch},
                                          {}};

static bool is_lowerable(Op *op) {
  for (const ConversionRow *row = branching; row->root; row++)
    if (op_is(op, row->root)) return true;
  return false;
}

static bool is_legal(const Conversion *conversion, Op *op) {
  if (!is_lowerable(op)) return true;
  while (is_lowerable(op)) op = op_get_parent(op);
  return op_has(op, TRAIT_SINGLE_BLOCK | TRAIT_NO_TERMINATOR);
}

static bool run_pass(Pass *pass, Op *op) {
  return convert_ops(op, &(Conversion){CONVERSIONS({&scf_parallel, lower_parallel},
                                                   {&scf_forall, lower_parallel})}) &&
         convert_ops(op, &(Conversion){branching, is_legal, .backwards = true});
}

const PassDef scf_to_cf_pass = {"convert-scf-to-cf", "Lowers scf ops to branches.",
                                .run = run_pass};
