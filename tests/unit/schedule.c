// The primitives, with the verifier and the code generator.
#include "passes/autoschedule/statements.h"
#include "passes/codegen/generate.h"
#include "passes/manager/manager.h"
#include "passes/schedule/primitives.h"
#include "passes/schedule/verify.h"
#include "tests/support/unit.h"
#include <string.h>

// a[i][j] = a[i + ROW][j + COLUMN], and b[i][j] = a[i][j].
#define SHIFTED_COPY(row, column) \
  "affine.for %i = 1 to 63 { affine.for %j = 1 to 63 {\n" \
  "  %x = affine.load %a[%i + " #row ", %j + " #column "] : !m\n" \
  "  affine.store %x, %a[%i, %j] : !m\n" \
  "  %y = affine.load %a[%i, %j] : !m\n" \
  "  affine.store %y, %b[%i, %j] : !m } }"

static const char product[] =
    "affine.for %i = 0 to 64 { affine.for %j = 0 to 64 { affine.for %k = 0 to 64 {\n"
    "  %x = affine.load %a[%i, %k] : !m  %y = affine.load %b[%k, %j] : !m\n"
    "  %z = affine.load %c[%i, %j] : !m\n"
    "  %p = arith.mulf %x, %y : f32  %s = arith.addf %z, %p : f32\n"
    "  affine.store %s, %c[%i, %j] : !m } } }";

static const char triangle[] =
    "affine.for %i = 0 to 64 { affine.for %k = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {\n"
    "  %x = affine.load %a[%i, %k] : !m  %z = affine.load %c[%i, 0] : !m\n"
    "  %s = arith.addf %z, %x : f32  affine.store %s, %c[%i, 0] : !m } }";

static const char pivot_update[] =
    "affine.for %k = 0 to 64 { affine.for %i = 0 to 64 {\n"
    "  %x = affine.load %a[%k, 0] : !m  %z = affine.load %a[%i, 0] : !m\n"
    "  %s = arith.addf %z, %x : f32  affine.store %s, %a[%i, 0] : !m } }";

typedef struct {
  Module *module;
  Pass pass;
  Aliases *aliases;
  SchedulingProblem problem;
  Cursor cursor;
} Fixture;

static void fixture_free(Fixture **handle) {
  Fixture *f = *handle;
  Context *ctx = f->module->ctx;
  scop_free(&f->problem.scop);
  aliases_free(&f->aliases);
  map_free(&f->pass.symbols);
  map_free(&f->pass.aliases);
  module_free(f->module);
  context_free(ctx);
  test_free(f);
}
#define SCOPED_FIXTURE [[gnu::cleanup(fixture_free)]] Fixture

static Fixture *create_fixture(const char *nest) {
  Context *ctx = test_context();
  Fixture *f = test_calloc(1, sizeof *f);
  f->module = test_parse(
      ctx,
      intern_printf(
          ctx, "!m = memref<64x64xf32>\nfunc.func @f(%%a: !m, %%b: !m, %%c: !m) {\n%s\nreturn }",
          nest));
  Op *function = op_get_body(f->module->root)->first, *loop = op_get_body(function)->first;
  f->pass.ctx = ctx;
  f->aliases = aliases_new(&f->pass, function);
  Scop *scop = scop_new(f->aliases, loop, loop);
  scop_add_stores(scop);
  FOR_EACH (statement, scop->statements) statement_classify(statement, false);
  f->problem = problem_from_statements(scop, scop->statements.span);
  f->cursor = create_schedule_tree(f->problem);
  return f;
}

// Gives each domain in turn its remaining loops.
static void complete_tree(Cursor cursor, SchedulingProblem problem) {
  while (problem.domains.count) {
    SchedulingProblem part = get_domain_problem(problem, 0);
    Cursor inner = distribute_statements(&cursor, &problem, part);
    FOR_DIMS (dim, get_free_dims(&part.domains.items[0])) part = tile_dim(&inner, part, dim, 1);
  }
}

static void assert_verdict(Fixture *f, SchedulingProblem rest, const char *expected_error) {
  complete_tree(f->cursor, rest);
  bool is_legal = verify_schedule(f->cursor.tree->root, f->problem);
  const char *error = f->problem.scop->error.message;
  assert_int_equal(is_legal, !expected_error);
  if (expected_error) assert_non_null(strstr(error, expected_error));
}

static void test_tiling_bounds_extents(void **state) {
  SCOPED_FIXTURE *f = create_fixture(product);
  SchedulingProblem tile = tile_dim(&f->cursor, f->problem, 2, 16);
  tile = tile_dim(&f->cursor, tile, 0, 1);
  assert_int_equal(get_extent(&tile.domains.items[0], 2), 16);
  assert_int_equal(get_free_dims(&tile.domains.items[0]), DIM(1) | DIM(2));
  assert_verdict(f, tile, nullptr);
  SCOPED OpVec nests = {};
  assert_true(generate_loops(f->cursor.tree->root, f->problem, &nests));
  assert_int_equal(nests.count, 1);
  assert_int_equal(affine_for_get_step(nests.items[0]), 16);
}

static void test_interchange_needs_forward_dependences(void **state) {
  SCOPED_FIXTURE *f = create_fixture(SHIFTED_COPY(-1, 1));
  assert_verdict(f, tile_dim(&f->cursor, f->problem, 1, 1), "reverses the dependence on %a");
}

static void test_skewing_allows_a_wavefront(void **state) {
  SCOPED_FIXTURE *f = create_fixture(SHIFTED_COPY(-1, 1));
  PartialSchedule rows = schedule_from_dim(f->problem, 0),
                  skewed =
                      skew_schedule(f->problem, schedule_from_dim(f->problem, 1), 1, rows, nullptr);
  assert_verdict(
      f, parallelize_wavefront(&f->cursor, f->problem, (TileSpec){rows, 8}, (TileSpec){skewed, 8}),
      nullptr);
}

static void test_parallel_loop_carries_no_dependence(void **state) {
  for (int dim = 0; dim < 2; dim++) {
    SCOPED_FIXTURE *f = create_fixture(SHIFTED_COPY(-1, 0));
    TileSpec chunks = {schedule_from_dim(f->problem, dim)};
    assert_verdict(f,
                   parallelize_band(&f->cursor, f->problem, TILE_SPECS(chunks), (ParallelSpec){2}),
                   dim ? nullptr : "needs independent iterations");
  }
}

static void test_vector_and_jammed_loops_carry_no_dependence(void **state) {
  SCOPED_FIXTURE *f = create_fixture(product), *g = create_fixture(product);
  assert_verdict(
      f, vectorize_band(&f->cursor, f->problem, schedule_from_dim(f->problem, 2), (VectorSpec){8}),
      "needs independent iterations");
  assert_verdict(g, unroll_and_jam(&g->cursor, g->problem, schedule_from_dim(g->problem, 0), 4),
                 nullptr);
}

static void test_distribution_keeps_producers_first(void **state) {
  for (int first = 0; first < 2; first++) {
    SCOPED_FIXTURE *f = create_fixture(SHIFTED_COPY(-1, 0));
    SchedulingProblem rest = f->problem, part = get_domain_problem(rest, first);
    complete_tree(distribute_statements(&f->cursor, &rest, part), part);
    assert_int_equal(rest.domains.count, 1);
    assert_verdict(f, rest, first ? "reverses" : nullptr);
  }
}

static void test_split_must_cover_the_domain(void **state) {
  SCOPED_FIXTURE *f = create_fixture(product);
  Scop *scop = f->problem.scop;
  isl_set *low = KEEP(scop, isl_set_read_from_str(scop->isl, "{ [i, j, k] : i < 10 }")),
          *high = KEEP(scop, isl_set_read_from_str(scop->isl, "{ [i, j, k] : i > 10 }"));
  SchedulingProblem parts[2],
      split = split_index_sets(&f->cursor, f->problem, (Subsets[]){&low, &high}, 2, parts);
  assert_string_equal(parts[1].domains.items[0].name, "S0.1");
  assert_int_equal(get_extent(&parts[0].domains.items[0], 0), 10);
  assert_verdict(f, split, "do not cover S0");
}

static void test_peeling_makes_a_rectangular_core(void **state) {
  SCOPED_FIXTURE *f = create_fixture(triangle);
  SchedulingProblem tile = tile_dim(&f->cursor, f->problem, 0, 8);
  isl_aff *first = get_tile_start(&f->cursor, tile.domains.items[0].statement);
  PeeledTile parts = peel_tile(&f->cursor, tile, TILE_RANGES({0, first, 8}), DIM(1));
  assert_int_equal(parts.head.domains.count, 0);
  assert_false(is_non_rectangular(&parts.core.domains.items[0], DIM(1)));
  assert_int_equal(get_extent(&parts.tail.domains.items[0], 1), 7);
  assert_verdict(f, parts.all, nullptr);
}

static void test_float_reduction_keeps_its_order(void **state) {
  SCOPED_FIXTURE *f = create_fixture(triangle);
  SchedulingProblem row = promote_accumulator(&f->cursor, tile_dim(&f->cursor, f->problem, 0, 1));
  assert_true(is_temporary(get_accumulator(row.domains.items[0].statement)->memref));
  assert_verdict(f,
                 vectorize_band(&f->cursor, row, schedule_from_dim(row, 1),
                                (VectorSpec){8, .is_reduction = true}),
                 "do not commute");
}

static void test_cache_stores_only_what_is_written(void **state) {
  SCOPED_FIXTURE *f = create_fixture(SHIFTED_COPY(-1, 0));
  SchedulingProblem tile = tile_dim(&f->cursor, f->problem, 0, 8);
  const ScheduleNode *node = cache_array(
      &f->cursor, tile, tile.domains.items[0].statement->accesses.items[0].memref, nullptr);
  assert_int_equal(get_extent(&node->before.domains.items[0], 0), 9);
  assert_int_equal(get_extent(&node->after.domains.items[0], 0), 8);
  complete_tree(enter_region(&f->cursor, node, 0), node->before);
  complete_tree(enter_region(&f->cursor, node, 1), node->after);
  assert_verdict(f, node->inner, nullptr);
}

static void test_snapshot_must_not_span_a_store(void **state) {
  SCOPED_FIXTURE *f = create_fixture(pivot_update);
  SchedulingProblem saved = snapshot_operand(&f->cursor, f->problem, f->problem, 1);
  assert_int_equal(saved.domains.count, 2);
  assert_verdict(f, saved, "would save one value across");
}

static void test_microkernel_reads_full_tiles_in_place(void **state) {
  FOR_EACH (rows, INTS(4, 6)) {
    SCOPED_FIXTURE *f = create_fixture(product);
    SchedulingProblem block = f->problem;
    FOR_EACH (size, INTS(rows, 16))
      block = tile_band(&f->cursor, block,
                        divide_schedule(block, schedule_from_dim(block, size_index), size), 1);
    append_microkernel(&f->cursor, block, (MicrokernelSpec){0, 1, (int)rows, 16, 8});
    assert_verdict(f, (SchedulingProblem){}, 64 % rows ? "must be packed by 6" : nullptr);
  }
}

static void test_microkernel_needs_packed_operands(void **state) {
  for (int pack_count = 1; pack_count <= 2; pack_count++) {
    SCOPED_FIXTURE *f = create_fixture(product);
    SchedulingProblem block = tile_dim(&f->cursor, tile_dim(&f->cursor, f->problem, 0, 6), 1, 16);
    for (int dim = 0; dim < pack_count; dim++) {
      const ScheduleNode *node = pack_operands(&f->cursor, block, dim, dim ? 16 : 6, !dim, false);
      assert_true(get_volume(&node->before.domains.items[0]) == 64 * (dim ? 16 : 6));
      complete_tree(enter_region(&f->cursor, node, 0), node->before);
      block = node->inner;
    }
    append_microkernel(&f->cursor, block, (MicrokernelSpec){0, 1, 6, 16, 8});
    assert_verdict(f, (SchedulingProblem){}, pack_count == 2 ? nullptr : "must be packed by 16");
  }
}

static void test_rewinding_discards_nodes(void **state) {
  SCOPED_FIXTURE *f = create_fixture(SHIFTED_COPY(-1, 1));
  Cursor trial = f->cursor;
  tile_dim(&trial, f->problem, 1, 1);
  rewind_cursor(&f->cursor);
  assert_null(f->cursor.block->first);
  assert_verdict(f, f->problem, nullptr);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_tiling_bounds_extents),
      cmocka_unit_test(test_interchange_needs_forward_dependences),
      cmocka_unit_test(test_skewing_allows_a_wavefront),
      cmocka_unit_test(test_parallel_loop_carries_no_dependence),
      cmocka_unit_test(test_vector_and_jammed_loops_carry_no_dependence),
      cmocka_unit_test(test_distribution_keeps_producers_first),
      cmocka_unit_test(test_split_must_cover_the_domain),
      cmocka_unit_test(test_peeling_makes_a_rectangular_core),
      cmocka_unit_test(test_float_reduction_keeps_its_order),
      cmocka_unit_test(test_cache_stores_only_what_is_written),
      cmocka_unit_test(test_snapshot_must_not_span_a_store),
      cmocka_unit_test(test_microkernel_reads_full_tiles_in_place),
      cmocka_unit_test(test_microkernel_needs_packed_operands),
      cmocka_unit_test(test_rewinding_discards_nodes),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
