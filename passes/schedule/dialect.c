#include "passes/schedule/dialect.h"
#include "ir/dialects/constraints.h"
#include "ir/syntax/format.h"
#include <string.h>

enum { MAX_TILE_SIZE = 1 << 30, MAX_FACTOR = 64, MAX_CHUNKS = 4096, MAX_PARALLEL_AXES = 16 };

static bool is_integer_in(Attr *attr, int64_t min, int64_t max) {
  return attr->kind == ATTR_INT && attr->scalar >= min && attr->scalar <= max;
}

static bool is_tile_size(Attr *attr) { return is_integer_in(attr, 1, MAX_TILE_SIZE); }

static bool is_factor(Attr *attr) { return is_integer_in(attr, 1, MAX_FACTOR); }

static bool is_chunk_count(Attr *attr) { return is_integer_in(attr, 1, MAX_CHUNKS); }

static bool is_block_size(Attr *attr) { return is_integer_in(attr, 1, 4 * MAX_FACTOR); }

static bool is_lane_count(Attr *attr) {
  return is_factor(attr) && __builtin_popcountll(attr->scalar) == 1;
}

static Type *get_i64(Context *ctx) { return type_get_int(ctx, 64); }

static const AttrConstraint size_attr = {"a size from 1 to 2^30", is_tile_size, ATTR_INT, get_i64};
static const AttrConstraint factor_attr = {"a factor from 1 to 64", is_factor, ATTR_INT, get_i64};
static const AttrConstraint chunks_attr = {"a count from 1 to 4096", is_chunk_count, ATTR_INT,
                                           get_i64};
static const AttrConstraint block_attr = {"a size from 1 to 256", is_block_size, ATTR_INT, get_i64};
static const AttrConstraint lanes_attr = {"a power of two up to 64", is_lane_count, ATTR_INT,
                                          get_i64};
static const AttrConstraint names_attr = {"an array of strings", .kind = ATTR_ARRAY,
                                          .element = &string_attr};
static const AttrConstraint sets_attr = {"an array of integer sets", .kind = ATTR_ARRAY,
                                         .element = &set_attr};

// A size of 0 in a parallel loop stands for one of `chunks` equal chunks.
static bool verify_sizes(Op *op) {
  int count = op_get_attr(op, "axes")->elements.count;
  bool is_parallel = op_is(op, &schedule_parallel);
  if (is_parallel ? count < 1 || count > MAX_PARALLEL_AXES : count != 2)
    return op_report_error(op, "needs %s axes, but has %d", is_parallel ? "1 to 16" : "2", count);
  if (op_get_ints(op, "sizes").count != count)
    return op_report_error(op, "needs one size for each of its %d axes", count);
  if (op_get_attr(op, "units") && op_get_ints(op, "units").count != count)
    return op_report_error(op, "needs one unit for each of its %d axes", count);
  FOR_EACH (unit, op_get_ints(op, "units"))
    if (unit < 0 || unit > MAX_TILE_SIZE)
      return op_report_error(op, "needs units from 0 to 2^30, but has %lld", (long long)unit);
  int64_t max = op_is(op, &schedule_microkernel) ? 4 * MAX_FACTOR : MAX_TILE_SIZE;
  FOR_EACH (size, op_get_ints(op, "sizes"))
    if (size < !op_get_attr(op, "chunks") || size > max)
      return op_report_error(op, "needs sizes from 1 to %lld, but has %lld", (long long)max,
                             (long long)size);
  return true;
}

static bool verify_microkernel(Op *op) {
  if (!verify_sizes(op)) return false;
  Ints sizes = op_get_ints(op, "sizes");
  int64_t lanes = op_get_int(op, "lanes");
  if (lanes < 2 || sizes.items[1] % lanes || sizes.items[0] * sizes.items[1] > MAX_FACTOR * lanes)
    return op_report_error(
        op, "needs rows of whole vectors of at least 2 lanes, and at most %d vectors", MAX_FACTOR);
  return true;
}

static bool verify_loop(Op *op) {
  return !op_get_attr(op, "unroll") || !op_get_attr(op, "jam") ||
         op_report_error(op, "takes either 'unroll' or 'jam'");
}

static bool parse_axis(Parser *p, ParsedOp *op, const char *const *args) {
  Attr *axis;
  if (!parse_attr(p, nullptr, &axis)) return false;
  parsed_set_attr(op, args[0], axis);
  return true;
}

// As any attribute, but without the types of depths.
static void print_axis_attr(Printer *p, Attr *axis) {
  bool is_list = axis->kind == ATTR_ARRAY;
  if (!is_list && axis->kind != ATTR_DICT) {
    print_attr_without_type(p, axis);
    return;
  }
  print_text(p, is_list ? "[" : "{");
  for (int i = 0; i < (is_list ? axis->elements.count : axis->entries.count); i++) {
    print_text(p, i ? ", " : "");
    if (!is_list) print_text(p, intern_printf(axis->ctx, "%s = ", axis->entries.items[i].name));
    print_axis_attr(p, is_list ? axis->elements.items[i] : axis->entries.items[i].value);
  }
  print_text(p, is_list ? "]" : "}");
}

static void print_axis(Printer *p, Op *op, const char *const *args) {
  print_axis_attr(p, op_get_attr(op, args[0]));
}

static const Directive axis_directive = {"axis", parse_axis, print_axis};

#define HAS_AXES .directives = DIRECTIVES(&axis_directive)
#define HAS_REGIONS .traits = TRAIT_NO_TERMINATOR | TRAIT_SINGLE_BLOCK
#define AXES_AND_SIZES \
  {"axes", &array_attr}, { "sizes", &i64_list_attr }
#define RECOMPUTE {"recompute", &dict_attr, OPTIONAL}

const OpDef schedule_version = {
    "schedule.version",
    "The version of the file's format.",
    .attrs = ATTR_PARTS({"version", &i64_attr}),
    .format = " $version",
};

const OpDef schedule_nest = {
    "schedule.nest",
    "The schedule of one run of loop nests.",
    .regions = PARTS({"body"}),
    .attrs = ATTR_PARTS({"function", &symbol_attr, OPTIONAL}),
    HAS_REGIONS,
    .format = "{ $function} $body",
};

const OpDef schedule_statement = {
    "schedule.statement",
    "Describes a statement of the nests that the schedule is for.",
    .attrs = ATTR_PARTS({"name", &string_attr}, {"signature", &string_attr}),
    .parents = OP_DEFS(&schedule_nest),
    .format = " $name = $signature",
};

const OpDef schedule_source_order = {
    "schedule.source_order",
    "Runs what remains in scalar loops, in the order of the source.",
    .format = "",
};

const OpDef schedule_loop = {
    "schedule.loop",
    "A loop over single values of an axis.",
    .attrs = ATTR_PARTS({"axis", &any_attr}, {"unroll", &factor_attr, OPTIONAL},
                        {"jam", &factor_attr, OPTIONAL}),
    HAS_AXES,
    .format = " @axis(axis){ unroll $unroll}{ jam $jam}",
    .verify = verify_loop,
};

const OpDef schedule_tile = {
    "schedule.tile",
    "A loop over tiles of an axis.",
    .attrs = ATTR_PARTS({"axis", &any_attr}, {"size", &size_attr},
                        {"aligned", &unit_attr, OPTIONAL}, RECOMPUTE),
    HAS_AXES,
    .format = " @axis(axis) by $size{ aligned$aligned}{ recompute $recompute}",
};

const OpDef schedule_parallel = {
    "schedule.parallel",
    "One loop on threads, over the tiles of some axes.",
    .attrs = ATTR_PARTS(AXES_AND_SIZES, {"units", &i64_list_attr, OPTIONAL},
                        {"chunks", &chunks_attr, OPTIONAL}, {"min_volume", &size_attr, OPTIONAL},
                        {"dynamic", &unit_attr, OPTIONAL}, RECOMPUTE),
    HAS_AXES,
    .format = " @axis(axes) by $sizes{ units $units}{ chunks $chunks}{ min_volume $min_volume}{ "
              "dynamic$dynamic}{ recompute $recompute}",
    .verify = verify_sizes,
};

const OpDef schedule_wavefront = {
    "schedule.wavefront",
    "Tiles two axes, and runs the tiles of each diagonal on threads.",
    .attrs = ATTR_PARTS(AXES_AND_SIZES),
    HAS_AXES,
    .format = " @axis(axes) by $sizes",
    .verify = verify_sizes,
};

const OpDef schedule_vectorize = {
    "schedule.vectorize",
    "A loop whose iterations run in the lanes of vectors.",
    .attrs =
        ATTR_PARTS({"axis", &any_attr}, {"lanes", &lanes_attr}, {"unroll", &factor_attr, OPTIONAL},
                   {"overlap", &factor_attr, OPTIONAL}, {"reduction", &unit_attr, OPTIONAL}),
    HAS_AXES,
    .format = " @axis(axis) lanes $lanes{ unroll $unroll}{ overlap $overlap}{ reduction$reduction}",
};

const OpDef schedule_split = {
    "schedule.split",
    "Splits the index set of a statement.",
    .attrs = ATTR_PARTS({"statement", &string_attr}, {"sets", &sets_attr}),
    .format = " $statement into $sets",
};

const OpDef schedule_distribute = {
    "schedule.distribute",
    "Runs some statements before the others, in loops of their own.",
    .regions = PARTS({"body"}),
    .attrs = ATTR_PARTS({"statements", &names_attr}),
    HAS_REGIONS,
    .format = " $statements{ $body}",
};

const OpDef schedule_allocate = {
    "schedule.allocate",
    "Allocates the elements of a temporary that are used from here on.",
    .attrs = ATTR_PARTS({"array", &string_attr}),
    .format = " $array",
};

const OpDef schedule_promote = {
    "schedule.promote",
    "Keeps the accumulator of a reduction to one element in a register.",
    .format = "",
};

const OpDef schedule_cache = {
    "schedule.cache",
    "Works on a compact copy of the elements of an array that are used from here on.",
    .regions = PARTS({"load"}, {"store"}),
    .attrs = ATTR_PARTS({"array", &string_attr}, {"layout", &map_attr, OPTIONAL}),
    HAS_REGIONS,
    .format = " $array{ layout $layout}{ load $load}{ store $store}",
};

const OpDef schedule_snapshot = {
    "schedule.snapshot",
    "Gives a load of some statements to statements of its own, which save it in a temporary.",
    .attrs = ATTR_PARTS({"statements", &names_attr}, {"operand", &i64_attr}),
    .format = " $statements operand $operand",
};

const OpDef schedule_pack = {
    "schedule.pack",
    "Computes the operands that are invariant in one axis into buffers, for a microkernel.",
    .regions = PARTS({"body"}),
    .attrs = ATTR_PARTS({"axis", &any_attr}, {"size", &block_attr}, {"invariant", &any_attr},
                        {"row_major", &unit_attr, OPTIONAL}),
    HAS_REGIONS,
    HAS_AXES,
    .format = " @axis(axis) by $size invariant @axis(invariant){ row_major$row_major}{ $body}",
};

const OpDef schedule_microkernel = {
    "schedule.microkernel",
    "Keeps a block of accumulators in registers while the reduction loops run.",
    .attrs = ATTR_PARTS(AXES_AND_SIZES, {"lanes", &lanes_attr}, {"unroll", &factor_attr, OPTIONAL},
                        {"prefetch", &unit_attr, OPTIONAL}),
    HAS_AXES,
    .format = " @axis(axes) by $sizes lanes $lanes{ unroll $unroll}{ prefetch$prefetch}",
    .verify = verify_microkernel,
};

static const Dialect schedule_dialect = {"schedule", OP_TABLE(SCHEDULE_OPS)};

void register_schedule_dialect(Context *ctx) {
  if (!context_find_op(ctx, schedule_nest.name, strlen(schedule_nest.name)))
    context_add_dialect(ctx, &schedule_dialect);
}
