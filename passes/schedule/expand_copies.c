// The nodes that allocate temporaries and copy values to them.
#include "passes/schedule/expand.h"

void expand_allocate(ScheduleNode *node) {
  Value *array = decode_array(node, op_get_attr(node->op, "array"));
  if (is_unallocated(node->scope, array))
    allocate_in_node(node, array);
  else if (array)
    reject_schedule(node->outer.scop, node->op, "does not fit: %s has storage already",
                    describe_array(node->scope, array));
}

// Sets the copies around the node's problem. `stored` may be null.
static void add_copies(ScheduleNode *node, const StatementDomain *domain, const Statement *base,
                       Access original, Access copy, isl_set *loaded, isl_set *stored) {
  Scop *scop = node->outer.scop;
  node->before = problem_from_instances(scop, derive_name(node, domain, "load"),
                                        statement_new_copy(scop, base, original, copy), loaded);
  if (stored)
    node->after = problem_from_instances(scop, derive_name(node, domain, "store"),
                                         statement_new_copy(scop, base, copy, original), stored);
  allocate_in_node(node, copy.memref);
}

void expand_promote(ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  const StatementDomain *domain = get_only_domain(node);
  if (!domain) return;
  const Access *element = get_accumulator(domain->statement);
  if (!element || get_reduction_dims(domain) != get_free_dims(domain)) {
    reject_schedule(scop, node->op, "does not fit: %s does not accumulate into one element here",
                    domain->name);
    return;
  }
  isl_space *space = isl_space_alloc(scop->isl, 0, statement_get_depth(domain->statement), 0);
  Access slot =
      access_new(scop, declare_temporary(node, element->memref->type->element, TEMPORARY_SCALAR),
                 isl_multi_aff_zero(space));
  isl_set *once = collapse_dims(scop, domain->instances, get_free_dims(domain));
  add_copies(node, domain, domain->statement, *element, slot, once, once);
  node->inner = problem_clone(node->outer);
  node->inner.domains.items[0].statement =
      statement_with_accumulator(scop, domain->statement, slot);
}

// The rank of the accesses to `memref`; -1 if one of them is not exact.
static int get_exact_rank(SchedulingProblem problem, Value *memref) {
  int rank = 0;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses) {
      if (access.memref != memref) continue;
      if (!access.index) return -1;
      rank = isl_multi_aff_size(access.index);
    }
  return rank;
}

bool can_cache(SchedulingProblem problem, Value *memref) {
  int rank = get_exact_rank(problem, memref);
  // The copies borrow one loop of a statement for each subscript.
  return rank >= 0 && problem_accesses(problem, memref) &&
         rank <= statement_get_depth(problem.domains.items[find_main_domain(problem)].statement);
}

// Null unless the layout is a bijection with an affine inverse.
static isl_multi_aff *invert_layout(Scop *scop, isl_multi_aff *layout, int rank) {
  isl_map *inverse = KEEP(scop, isl_map_reverse(isl_map_from_multi_aff(COPY(layout))));
  if (isl_multi_aff_size(layout) != rank || isl_multi_aff_dim(layout, isl_dim_in) != rank ||
      isl_multi_aff_dim(layout, isl_dim_param) || isl_map_is_bijective(inverse) != isl_bool_true)
    return nullptr;
  isl_pw_multi_aff *function = KEEP(scop, isl_pw_multi_aff_from_map(COPY(inverse)));
  return isl_pw_multi_aff_isa_multi_aff(function) == isl_bool_true
             ? KEEP(scop, isl_pw_multi_aff_as_multi_aff(COPY(function)))
             : nullptr;
}

// A convex set around what the node uses of the copy, all of whose elements exist in the original:
// they lie in the box around those that are used where the original was allocated.
static isl_set *compute_loaded_elements(const ScheduleNode *node, Value *original, Value *copy,
                                        isl_multi_aff *inverse) {
  Scop *scop = node->outer.scop;
  SchedulingProblem users = *node->scope.root;
  for (const Allocation *a = node->scope.allocations; a; a = a->outer)
    if (a->temporary == original) users = a->users;
  isl_set *existing =
              compute_elements(can_cache(users, original) ? users : node->outer, original, false),
          *box = isl_set_universe(isl_space_set_alloc(scop->isl, 0, 0));
  FOR_EACH (values, project_dims(scop, existing)) box = isl_set_flat_product(box, COPY(values));
  isl_basic_set *hull = isl_basic_set_remove_divs(
      isl_set_simple_hull(COPY(compute_elements(node->inner, copy, false))));
  return KEEP(scop,
              isl_set_intersect(isl_set_from_basic_set(hull),
                                isl_set_preimage_multi_aff(isl_set_coalesce(box), COPY(inverse))));
}

void expand_cache(ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  Value *original = decode_array(node, op_get_attr(node->op, "array"));
  if (!original) return;
  int rank = get_exact_rank(node->outer, original);
  Attr *map = op_get_attr(node->op, "layout");
  isl_multi_aff *layout = decode_layout(
      node, map ? map->map : affine_map_get_identity(op_get_context(node->op), MAX(rank, 0)));
  isl_multi_aff *inverse =
      can_cache(node->outer, original) ? invert_layout(scop, layout, rank) : nullptr;
  if (!inverse) {
    reject_schedule(scop, node->op,
                    "does not fit: it needs affine accesses to %s, a loop for each subscript, and "
                    "a layout that maps elements one to one",
                    describe_array(node->scope, original));
    return;
  }
  Value *copy = declare_temporary(node, original->type->element, TEMPORARY_ARRAY);
  node->inner = problem_clone(node->outer);
  FOR_EACH (domain, node->outer.domains) {
    Statement *statement = statement_clone(scop, domain.statement);
    node->inner.domains.items[domain_index].statement = statement;
    FOR_EACH (access, statement->accesses)
      if (access.memref == original)
        access_redirect(scop, &statement->accesses.items[access_index], copy,
                        isl_multi_aff_pullback_multi_aff(COPY(layout), COPY(access.index)));
  }
  const StatementDomain *main = &node->outer.domains.items[find_main_domain(node->outer)];
  Statement base = *main->statement;
  base.loops.count = rank;
  isl_set *loaded = compute_loaded_elements(node, original, copy, inverse);
  add_copies(
      node, main, &base, access_new(scop, original, COPY(inverse)),
      access_new(scop, copy, isl_multi_aff_identity_on_domain_space(isl_set_get_space(loaded))),
      loaded, compute_elements(node->inner, copy, true));
}

isl_multi_aff *get_snapshot_index(Scop *scop, const StatementDomain *domain, const Access *load) {
  const Statement *statement = domain->statement;
  isl_multi_aff *index =
      isl_multi_aff_zero(isl_space_alloc(scop->isl, 0, statement_get_depth(statement), 0));
  FOR_DIMS (dim, get_dims_in(load->index) & get_free_dims(domain))
    index = isl_multi_aff_flat_range_product(
        index, isl_multi_aff_from_aff(COPY(statement_get_iterator(scop, statement, dim))));
  return KEEP(scop, index);
}

// Appends the domains that save the load, where the first instance that reads each value stood,
// and then the domain that reads what they saved.
static void append_snapshot(ScheduleNode *node, StatementDomain domain, int operand) {
  Scop *scop = node->outer.scop;
  Access load = domain.statement->accesses.items[operand];
  Value *saved = declare_temporary(node, load.memref->type->element, TEMPORARY_ARRAY);
  Access element = access_new(scop, saved, COPY(get_snapshot_index(scop, &domain, &load)));
  isl_map *readers =
      isl_map_reverse(isl_map_intersect_domain(COPY(element.elements), COPY(domain.instances)));
  SchedulingProblem producers =
      problem_from_instances(scop, derive_name(node, &domain, "save"),
                             statement_new_copy(scop, domain.statement, load, element),
                             KEEP(scop, isl_map_range(isl_map_lexmin(readers))));
  FOR_EACH (producer, producers.domains) APPEND_TO_SPAN(scop, node->inner.domains, producer);
  domain.statement = statement_clone(scop, domain.statement);
  access_redirect(scop, &domain.statement->accesses.items[operand], saved, COPY(element.index));
  APPEND_TO_SPAN(scop, node->inner.domains, domain);
}

void expand_snapshot(ScheduleNode *node) {
  const bool *is_member = decode_statements(node, op_get_attr(node->op, "statements")->elements);
  int64_t operand = op_get_int(node->op, "operand");
  node->inner.domains.count = 0;
  FOR_EACH (domain, node->outer.domains) {
    const Access *load = operand >= 0 && operand < domain.statement->accesses.count
                             ? &domain.statement->accesses.items[operand]
                             : nullptr;
    if (!is_member[domain_index])
      APPEND_TO_SPAN(node->outer.scop, node->inner.domains, domain);
    else if (load && load->index && !load->is_write && !load->is_accumulator)
      append_snapshot(node, domain, (int)operand);
    else
      reject_schedule(node->outer.scop, node->op,
                      "does not fit: operand %lld of %s is not an affine load of another element",
                      (long long)operand, domain.name);
  }
  node->inner = recompute_dependences(node->inner);
}
