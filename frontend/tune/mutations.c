#include "frontend/tune/mutations.h"
#include "backend/runtime/random.h"
#include "passes/autoschedule/parameters.h"
#include "passes/schedule/dialect.h"
#include <math.h>

#define CHOOSE(random, ...) \
  (INTS(__VA_ARGS__).items[random_draw_below(random, INTS(__VA_ARGS__).count)])

// From a quarter of `value` to four times as much, keeping small factors such as a block's rows.
static int64_t scale_size(int64_t value, uint64_t *random) {
  int64_t unit = gcd(value, 48), eighths = CHOOSE(random, 2, 4, 4, 6, 12, 16, 16, 32);
  if (unit == value) unit = gcd(value, 4) == value ? 1 : gcd(value, 4);
  int64_t count = eighths > 8 ? ceil_div(value / unit * eighths, 8) : value / unit * eighths / 8;
  return MAX(count, 1) * unit;
}

void mutate_parameters(Text *overrides, uint64_t *random) {
  static const struct {
    const char *name;
    int64_t initial;
  } parameters[] = {
#define LIST_PARAMETER(name, initial, meaning) {#name, initial},
      STRATEGY_PARAMETERS(LIST_PARAMETER)};
  // A nest reads only a few of them.
  for (int i = 0; i < COUNT_OF(parameters); i++) {
    int64_t value = scale_size(parameters[i].initial, random);
    if (!random_draw_below(random, 6))
      text_printf(overrides, "%s%s:%lld", overrides->size ? "," : "", parameters[i].name,
                  (long long)value);
  }
}

static void erase_following(Op *op) {
  while (op->next) op_erase(op->next);
}

static void set_count(Op *op, const char *name, int64_t count) {
  op_set_attr(op, name, attr_get_i64(op_get_context(op), count));
}

static bool mutate_sizes(Op *op, const Target *target, uint64_t *random) {
  SCOPED IntVec sizes = {};
  vec_append(&sizes, op_get_ints(op, "sizes"));
  int64_t *size = &sizes.items[random_draw_below(random, sizes.count)];
  *size = *size ? scale_size(*size, random) : CHOOSE(random, 16, 64, 256, 1024);
  if (op_is(op, &schedule_parallel) && !random_draw_below(random, 4)) {
    *size = 0;
    set_count(op, "chunks", target->cores);
  }
  op_set_attr(op, "sizes", attr_get_list(op_get_context(op), 64, sizes.span));
  if (op_is(op, &schedule_parallel) && !random_draw_below(random, 3))
    op_set_attr(op, "dynamic",
                op_get_attr(op, "dynamic") ? nullptr : attr_get_unit(op_get_context(op)));
  return true;
}

// Changes a size or factor of the node.
static bool mutate_attributes(Op *op, const Target *target, uint64_t *random) {
  if (op_is(op, &schedule_parallel) || op_is(op, &schedule_wavefront))
    return mutate_sizes(op, target, random);
  if (op_is(op, &schedule_tile))
    set_count(op, "size", scale_size(op_get_int(op, "size"), random));
  else if (op_is(op, &schedule_microkernel) && random_draw_below(random, 3) == 0)
    op_set_attr(op, "prefetch",
                op_get_attr(op, "prefetch") ? nullptr : attr_get_unit(op_get_context(op)));
  else if (op_is(op, &schedule_vectorize) || op_is(op, &schedule_microkernel))
    set_count(op, op_get_attr(op, "overlap") ? "overlap" : "unroll",
              CHOOSE(random, 1, 2, 3, 4, 6, 8));
  else if (op_is(op, &schedule_loop))
    set_count(
        op, op_get_attr(op, "unroll") || (!op->next && !op_get_attr(op, "jam")) ? "unroll" : "jam",
        CHOOSE(random, 1, 2, 2, 3, 4, 4, 8));
  else
    return false;
  return true;
}

// Replaces the node, and all that follows it, by another loop along one of the source's.
static void restart_at(Op *op, const Target *target, uint64_t *random) {
  Builder b = builder_before(op);
  Context *ctx = b.ctx;
  Attr *axis = attr_get_i64(ctx, CHOOSE(random, 0, 0, 1, 1, 2, 2, 3, 4, 5)),
       *size = attr_get_i64(ctx, CHOOSE(random, 4, 8, 16, 32, 64, 256, 1024)),
       *factor = attr_get_i64(ctx, CHOOSE(random, 1, 2, 4, 8));
  Op *loop;
  switch (random_draw_below(random, 4)) {
  case 0:
    loop = BUILD(&b, &schedule_tile, .attrs = NAMED_ATTRS({"axis", axis}, {"size", size}));
    break;
  case 1:
    loop = BUILD(&b, &schedule_loop, .attrs = NAMED_ATTRS({"axis", axis}, {"jam", factor}));
    break;
  case 2:
    loop = BUILD(&b, &schedule_parallel,
                 .attrs = NAMED_ATTRS({"axes", attr_get_array(ctx, ATTRS(axis))},
                                      {"sizes", attr_get_list(ctx, 64, INTS(size->scalar))}));
    break;
  default:
    loop = BUILD(&b, &schedule_vectorize,
                 .attrs = NAMED_ATTRS(
                     {"axis", axis}, {"unroll", factor},
                     {"lanes", attr_get_i64(ctx, target->vector_bytes / CHOOSE(random, 4, 8))}));
  }
  erase_following(loop);
}

bool mutate_nest(Op *nest, const Target *target, uint64_t *random) {
  // Each node is chosen by the cost of what it applies to.
  Op *op = nullptr;
  double total = 0;
  WALK (node, nest) {
    Attr *cost = op_get_attr(node, "cost");
    if (node == nest || !cost || op_is(node, &schedule_allocate) ||
        op_is(node, &schedule_distribute))
      continue;
    total += (double)cost->scalar;
    if ((double)random_draw_below(random, 1 << 20) / (1 << 20) * total <= (double)cost->scalar)
      op = node;
  }
  if (!op) return false;
  int kind = (int)random_draw_below(random, 10);
  if (kind < 2 || op_is(op, &schedule_source_order)) {
    restart_at(op, target, random);
    return true;
  }
  if (kind == 2 && op->next)
    op_move_after(op, op->next);
  else if (!mutate_attributes(op, target, random))
    return false;
  // The sets of later nodes may depend on the old size or order.
  if (random_draw_below(random, 2)) erase_following(op);
  return true;
}
