#include "passes/autoschedule/privatize.h"
#include "passes/schedule/problem.h"

// The statements among which values of a memref pass, within one iteration of `depth` loops.
typedef struct {
  Value *memref;
  Statements users;
  int depth;
  int ordered;    // see count_ordered_loops
  isl_set *final; // the iterations whose stores outlive the scop; null if none do
} Web;
typedef VEC(Web) WebVec;

static bool is_local(Scop *scop, Value *memref) {
  if (!op_is_allocation(memref->op) || memref->op->block != scop->first->block) return false;
  FOR_USES (use, memref) {
    Op *user = op_find_ancestor_in(use->user, scop->first->block);
    bool is_inside = user && !op_is_before(user, scop->first) && !op_is_before(scop->last, user);
    bool is_access =
        op_is(use->user, &affine_load) || (op_is(use->user, &affine_store) && use->index == 1);
    if (!(is_inside && is_access) && !op_is(use->user, &memref_dealloc)) return false;
  }
  return true;
}

// Instance of `a` -> later instance of `b`, in one iteration of `depth` loops, where the accesses
// conflict.
static isl_map *compute_dependences(Scop *scop, const Statement *a, const Access *x,
                                    const Statement *b, const Access *y, int depth) {
  isl_map *pairs = x->memref == y->memref ? compute_access_conflicts(scop, a, x, b, y) : nullptr;
  return pairs ? restrict_to_same_iteration(
                     scop,
                     KEEP(scop,
                          isl_map_intersect(COPY(pairs), COPY(compute_program_order(scop, a, b)))),
                     depth)
               : nullptr;
}

static bool reads_follow_writes(Scop *scop, Web web) {
  FOR_EACH (reader, web.users)
    FOR_EACH (read, reader->accesses) {
      if (read.memref != web.memref || read.is_write) continue;
      isl_set *unwritten = reader->domain;
      FOR_EACH (writer, web.users) {
        Access write = LAST(writer->accesses);
        isl_map *pairs = write.is_write && isl_set_is_empty(unwritten) == isl_bool_false
                             ? compute_dependences(scop, writer, &write, reader, &read, web.depth)
                             : nullptr;
        if (pairs)
          unwritten = KEEP(scop, isl_set_subtract(COPY(unwritten), isl_map_range(COPY(pairs))));
      }
      if (isl_set_is_empty(unwritten) != isl_bool_true) return false;
    }
  return true;
}

// Splits `all` into the smallest webs, from the end. Returns how many statements at the start
// are left, which may read values from before.
static int find_webs(Scop *scop, Web all, WebVec *webs) {
  int end = all.users.count;
  for (int first = end - 1; first >= 0; first--) {
    if (first && get_common_depth(all.users.items[first - 1], all.users.items[first]) > all.depth)
      continue;
    Web web = {all.memref, SLICE(all.users, first, end - first), all.depth};
    if (!reads_follow_writes(scop, web)) continue;
    int found = webs->count;
    bool is_one_loop = get_common_depth(web.users.items[0], LAST(web.users)) > web.depth;
    if (!is_one_loop || find_webs(scop, (Web){web.memref, web.users, web.depth + 1}, webs)) {
      webs->count = found;
      vec_push(webs, web);
    }
    end = first;
  }
  return end;
}

static bool is_private(const WebVec *webs, const Statement *statement, Value *memref, int depth) {
  FOR_EACH (web, *webs)
    if (web.memref == memref && web.depth >= depth && CONTAINS(web.users, statement)) return true;
  return false;
}

// Whether the accesses conflict in different iterations of the loop at `depth`, the outer `same`
// aside.
static bool is_carried(Scop *scop, const Statement *a, const Access *x, const Statement *b,
                       const Access *y, int same, int depth) {
  isl_map *pairs = compute_dependences(scop, a, x, b, y, same),
          *dependent = pairs ? restrict_to_same_iteration(scop, pairs, depth + 1) : nullptr;
  return pairs && !(dependent && isl_map_is_subset(pairs, dependent) == isl_bool_true);
}

// Whether the web's loop at `depth` carries no dependence but on what is private to it.
static bool is_parallel(Scop *scop, const WebVec *webs, Web web, int depth) {
  Op *loop = web.users.items[0]->loops.items[depth];
  FOR_EACH (a, scop->statements)
    FOR_EACH (x, a->accesses) {
      if (!CONTAINS(a->loops, loop) || is_private(webs, a, x.memref, depth + 1)) continue;
      FOR_EACH (b, scop->statements)
        FOR_EACH (y, b->accesses)
          if (CONTAINS(b->loops, loop) && is_carried(scop, a, &x, b, &y, depth, depth))
            return false;
    }
  return true;
}

static bool is_reused(Scop *scop, Web web) {
  FOR_EACH (user, web.users) {
    Access store = LAST(user->accesses);
    if (store.memref == web.memref &&
        is_carried(scop, user, &store, user, &store, 0, web.depth - 1))
      return true;
  }
  return false;
}

// How many of the outer loops keep their dependences on the memref. Such a loop stays in order
// anyway, and if it were distributed the temporary would grow with its trip count. A scalar is
// always free in its two innermost loops.
static int count_ordered_loops(Scop *scop, const WebVec *webs, Web web, bool is_scalar) {
  int count = is_scalar ? MAX(web.depth - 2, 0) : web.depth;
  while (count && is_parallel(scop, webs, web, count - 1)) count--;
  return count;
}

// The first `depth` iterators of a statement.
static isl_multi_aff *get_outer_iterators(Scop *scop, const Statement *statement, int depth) {
  isl_space *space = isl_space_set_alloc(scop->isl, 0, statement_get_depth(statement));
  return isl_multi_aff_project_out_map(space, isl_dim_set, depth,
                                       statement_get_depth(statement) - depth);
}

// A scalar that is summed up and then stored can live in the element that it is stored to, if
// nothing else touches that element meanwhile.
static bool move_into_result(Scop *scop, Web web) {
  Statement *first = web.users.items[0], *last = LAST(web.users);
  Access result = LAST(last->accesses);
  bool is_summed = false;
  if (!result.index || result.memref == web.memref ||
      result.memref->type->element != web.memref->type->element ||
      statement_get_depth(last) != web.depth || !type_get_rank(result.memref->type) ||
      isl_map_is_injective(
          KEEP(scop, isl_map_intersect_domain(COPY(result.elements), COPY(last->domain)))) !=
          isl_bool_true)
    return false;
  for (int id = first->id; id <= last->id; id++) {
    Statement *statement = scop->statements.items[id];
    isl_map *outer =
        KEEP(scop, isl_map_intersect_domain(
                       isl_map_from_multi_aff(get_outer_iterators(scop, statement, web.depth)),
                       COPY(statement->domain)));
    if (CONTAINS(web.users, statement) &&
        isl_set_is_subset(KEEP(scop, isl_map_range(COPY(outer))), last->domain) != isl_bool_true)
      return false;
    is_summed |= CONTAINS(web.users, statement) && statement_get_depth(statement) > web.depth;
    FOR_EACH (access, statement->accesses) {
      bool is_outside = access.is_write
                            ? statement == last
                            : statement == first && statement_get_depth(first) == web.depth;
      isl_map *pairs = access.memref == result.memref && !is_outside
                           ? compute_access_conflicts(scop, statement, &access, last, &result)
                           : nullptr;
      if (pairs && restrict_to_same_iteration(scop, pairs, web.depth)) return false;
    }
  }
  if (!is_summed) return false;
  FOR_EACH (user, web.users)
    FOR_EACH (access, user->accesses)
      if (access.memref == web.memref)
        access_redirect(scop, &user->accesses.items[access_index], result.memref,
                        isl_multi_aff_pullback_multi_aff(
                            COPY(result.index), get_outer_iterators(scop, user, web.depth)));
  return true;
}

// The instances whose stores no later one overwrites. The caller owns the set.
static isl_set *compute_last_stores(Scop *scop, const Statement *statement) {
  isl_set *last = COPY(statement->domain);
  FOR_EACH (later, scop->statements) {
    isl_map *pairs = compute_dependences(scop, statement, &LAST(statement->accesses), later,
                                         &LAST(later->accesses), 0);
    if (pairs) last = isl_set_subtract(last, isl_map_domain(COPY(pairs)));
  }
  return last;
}

// The iterations of the web's loops that store values which no later store overwrites.
static isl_set *compute_final_iterations(Scop *scop, Web web) {
  isl_set *iterations = isl_set_empty(isl_space_set_alloc(scop->isl, 0, web.depth));
  FOR_EACH (user, web.users)
    if (LAST(user->accesses).memref == web.memref)
      iterations = isl_set_union(
          iterations, isl_set_project_out(compute_last_stores(scop, user), isl_dim_set, web.depth,
                                          statement_get_depth(user) - web.depth));
  return KEEP(scop, isl_set_coalesce(iterations));
}

static bool is_in_web(Web web, const Statement *statement) {
  return web.users.items[0]->id <= statement->id && statement->id <= LAST(web.users)->id;
}

// Splits off the instances in the web's final iterations as a new statement; null if there are
// none.
static Statement *split_final(Scop *scop, Web web, Statement *statement) {
  isl_set *final =
      isl_set_add_dims(COPY(web.final), isl_dim_set, statement_get_depth(statement) - web.depth);
  final = KEEP(scop, isl_set_intersect(final, COPY(statement->domain)));
  if (isl_set_is_empty(final) == isl_bool_true) return nullptr;
  Statement *copy = statement_clone(scop, statement);
  copy->domain = final;
  statement->domain = KEEP(scop, isl_set_subtract(COPY(statement->domain), COPY(final)));
  return copy;
}

static void expand_web(Scop *scop, Web web, TemporaryKind kind) {
  Value *temporary =
      temporary_new(scop, web.memref->type->element,
                    type_count_elements(web.memref->type) == 1 ? TEMPORARY_SCALAR : kind);
  SCOPED StatementVec all = {};
  FOR_EACH (statement, scop->statements) {
    vec_push(&all, statement);
    if (!is_in_web(web, statement)) continue;
    Statement *final = web.final ? split_final(scop, web, statement) : nullptr;
    if (final) vec_push(&all, final);
    FOR_EACH (access, statement->accesses) {
      if (access.memref != web.memref) continue;
      Access *changed = &statement->accesses.items[access_index];
      access_redirect(scop, changed, temporary,
                      isl_multi_aff_flat_range_product(
                          get_outer_iterators(scop, statement, web.depth), COPY(access.index)));
      changed->elements =
          KEEP(scop, isl_map_project_out(COPY(changed->elements), isl_dim_out, 0, web.ordered));
    }
  }
  scop->statements.count = 0;
  FOR_EACH (statement, all)
    if (isl_set_is_empty(statement->domain) != isl_bool_true)
      vec_push(&scop->statements, statement);
}

// Returns false if an access to the memref is not exact.
static bool collect_users(Scop *scop, Value *memref, Statements *users) {
  *users = (Statements){ARENA_NEW(&scop->arena, Statement *, scop->statements.count), 0};
  FOR_EACH (statement, scop->statements)
    FOR_EACH (access, statement->accesses) {
      if (access.memref != memref) continue;
      if (!access.index) return false;
      if (!users->count || LAST(*users) != statement) users->items[users->count++] = statement;
    }
  return true;
}

// Whether some store to the memref is the same in all iterations of its outermost loop.
static bool may_be_reused(Statements users, Value *memref) {
  FOR_EACH (user, users) {
    Access store = LAST(user->accesses);
    if (store.memref == memref && (!statement_get_depth(user) || !(get_dims_in(store.index) & 1)))
      return true;
  }
  return false;
}

// Whether all accesses to the memref are stores with exact subscripts.
static bool is_write_only(Scop *scop, Value *memref) {
  FOR_EACH (statement, scop->statements)
    FOR_EACH (access, statement->accesses)
      if (access.memref == memref && (!access.is_write || !access.index)) return false;
  return true;
}

// Dead store elimination, for a store that repeats in a loop and that nothing reads.
static void remove_overwritten_stores(Scop *scop) {
  FOR_EACH (statement, scop->statements) {
    Access store = LAST(statement->accesses);
    if (!store.index || get_dims_in(store.index) == DIM(statement_get_depth(statement)) - 1 ||
        !is_write_only(scop, store.memref))
      continue;
    isl_set *last = KEEP(scop, isl_set_coalesce(compute_last_stores(scop, statement)));
    if (last && isl_set_n_basic_set(last) <= 1) statement->domain = last;
  }
}

static bool is_dead(Scop *scop, const Statement *statement) {
  if (isl_set_plain_is_empty(statement->domain) == isl_bool_true) return true;
  Access first = statement->accesses.items[0], store = LAST(statement->accesses);
  if (statement->ops.count == 2 && statement->accesses.count == 2 && first.memref == store.memref &&
      first.index && store.index && op_get_operand(store.op, 0)->op == first.op &&
      isl_map_is_equal(first.elements, store.elements) == isl_bool_true)
    return true;
  FOR_EACH (other, scop->statements)
    FOR_EACH (access, other->accesses)
      if (access.memref == store.memref && !access.is_write) return false;
  return is_temporary(store.memref);
}

static void remove_dead_statements(Scop *scop) {
  SCOPED StatementVec live = {};
  FOR_EACH (statement, scop->statements)
    if (!is_dead(scop, statement)) vec_push(&live, statement);
  scop->statements.count = 0;
  FOR_EACH (statement, live) {
    statement->id = statement_index;
    vec_push(&scop->statements, statement);
  }
}

// Whether the web is a scalar whose last user stores to a memref that stays where it is.
static bool may_move_into_result(const WebVec *webs, Web web) {
  FOR_EACH (other, *webs)
    if (other.memref == LAST(LAST(web.users)->accesses).memref) return false;
  return type_count_elements(web.memref->type) == 1 && !web.final;
}

void scop_privatize(Scop *scop) {
  SCOPED WebVec webs = {}, chosen = {}, unmoved = {}, locals = {};
  SCOPED_MAP seen = {};
  FOR_EACH (statement, scop->statements) {
    Web all = {LAST(statement->accesses).memref};
    if (!map_add(&seen, all.memref) || !collect_users(scop, all.memref, &all.users)) continue;
    if (may_be_reused(all.users, all.memref)) find_webs(scop, all, &webs);
    if (is_local(scop, all.memref)) vec_push(&locals, all);
  }
  FOR_EACH (web, webs) {
    bool is_scalar = type_count_elements(web.memref->type) == 1;
    if (!web.depth || (!is_scalar && !is_reused(scop, web))) continue;
    web.ordered = count_ordered_loops(scop, &webs, web, is_scalar);
    if (web.ordered == web.depth) continue;
    if (!is_local(scop, web.memref)) web.final = compute_final_iterations(scop, web);
    vec_push(&chosen, web);
  }
  FOR_EACH (web, chosen)
    if (!may_move_into_result(&chosen, web) || !move_into_result(scop, web))
      vec_push(&unmoved, web);
  FOR_EACH (web, unmoved) expand_web(scop, web, TEMPORARY_EXPANDED);
  FOR_EACH (local, locals) {
    local.users = scop->statements.span;
    if (local.users.count) expand_web(scop, local, TEMPORARY_ARRAY);
  }
  remove_overwritten_stores(scop);
  remove_dead_statements(scop);
}
