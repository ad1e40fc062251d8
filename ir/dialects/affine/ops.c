#include "ir/dialects/affine/hooks.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/control.h"
#include "ir/dialects/memref/syntax.h"
#include "ir/dialects/mixed.h"

static bool is_i32_elements(Attr *attr) {
  return attr->kind == ATTR_DENSE && attr->type->element == type_get_int(attr->ctx, 32);
}

static bool is_flag(Attr *attr) {
  return attr->kind == ATTR_UNIT || attr_satisfies(attr, &bool_attr);
}

static const AttrConstraint flag_attr = {"a unit attribute or a boolean", is_flag, ATTR_UNIT};
static const AttrConstraint groups_attr = {"dense elements of i32", is_i32_elements, ATTR_DENSE};
static const AttrConstraint reductions_attr = {
    "an array of kinds of reduction", .kind = ATTR_ARRAY,
    .element = &(const AttrConstraint){.enumeration = &rmw_kind_enum}};

static void add_if_flows(Op *op, FlowVec *flows) {
  FOR_EACH (region, op->regions)
    if (region->first) add_flows(flows, region->first->last, 0, op->results);
}

static void add_dma_effects(Op *op, EffectVec *effects) {
  int tag = affine_count_addresses(op) - 1;
  for (int i = 0; i <= tag; i++) {
    unsigned kinds = i == tag ? EFFECT_READ | EFFECT_WRITE : i ? EFFECT_WRITE : EFFECT_READ;
    vec_push(effects, (Effect){kinds, affine_get_address(op, i).memref});
  }
  if (!tag) vec_push(effects, DMA_COMPLETION);
}

#define LOOP_TRAITS (TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK | TRAIT_LOOP | TRAIT_ALLOCA_SCOPE)
#define RESULTS PARTS({"results", &any_type, VARIADIC})

const OpDef affine_for = {
    "affine.for",
    "A loop from the maximum of its affine lower bounds up to the minimum of its upper bounds.",
    .operands =
        PARTS({"lowerBoundOperands", &index_type, VARIADIC},
              {"upperBoundOperands", &index_type, VARIADIC}, {"inits", &any_type, VARIADIC}),
    .results = RESULTS,
    .regions = PARTS({"region"}),
    .attrs = ATTR_PARTS({"lowerBoundMap", &map_attr}, {"upperBoundMap", &map_attr},
                        {"step", &index_attr}),
    .traits = LOOP_TRAITS | TRAIT_SEGMENTED,
    .terminator = &affine_yield,
    .format = " @for(lowerBoundMap, upperBoundMap, step)@attrs",
    .directives = DIRECTIVES(&affine_for_directive),
    .verify = verify_affine_for,
    .canonicalize = canonicalize_affine_for,
    .flows = collect_counted_loop_flows,
};

const OpDef affine_if = {
    "affine.if",
    "Runs its first region if its operands lie in an integer set, else its second.",
    .operands = PARTS({"mapOperands", &index_type, VARIADIC}),
    .results = RESULTS,
    .regions = PARTS({"thenRegion"}, {"elseRegion"}),
    .attrs = ATTR_PARTS({"condition", &set_attr}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK,
    .terminator = &affine_yield,
    .format = " @if(condition)@attrs",
    .directives = DIRECTIVES(&affine_if_directive),
    .verify = verify_affine_if,
    .canonicalize = canonicalize_affine_if,
    .flows = add_if_flows,
};

const OpDef affine_parallel = {
    "affine.parallel",
    "A nest of loops whose iterations may run in any order, and whose yields are reduced.",
    .operands = PARTS({"mapOperands", &index_type, VARIADIC}),
    .results = RESULTS,
    .regions = PARTS({"region"}),
    .attrs = ATTR_PARTS({"reductions", &reductions_attr}, {"lowerBoundsMap", &map_attr},
                        {"lowerBoundsGroups", &groups_attr}, {"upperBoundsMap", &map_attr},
                        {"upperBoundsGroups", &groups_attr}, {"steps", &i64_array_attr}),
    .traits = LOOP_TRAITS,
    .terminator = &affine_yield,
    .format = " @parallel(lowerBoundsMap, lowerBoundsGroups, upperBoundsMap, upperBoundsGroups, "
              "steps, reductions)@attrs",
    .directives = DIRECTIVES(&affine_parallel_directive),
    .verify = verify_affine_parallel,
    .canonicalize = canonicalize_affine_maps,
};

const OpDef affine_yield = {
    "affine.yield",
    "Ends the body of an affine loop or condition.",
    .operands = PARTS({"values", &any_type, VARIADIC}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .parents = OP_DEFS(&affine_for, &affine_if, &affine_parallel),
    .format = "@attrs{ $values : @type(values)}",
};

#define APPLICATION \
  .operands = PARTS({"mapOperands", &index_type, VARIADIC}), \
  .results = PARTS({"result", &index_type}), .attrs = ATTR_PARTS({"map", &map_attr}), \
  .traits = TRAIT_PURE, .format = " @applied(map, mapOperands)@attrs", \
  .directives = DIRECTIVES(&applied_map_directive), .verify = verify_affine_apply, \
  .fold = fold_affine_apply

const OpDef affine_apply = {"affine.apply", "The result of an affine map.", APPLICATION,
                            .canonicalize = canonicalize_affine_maps};
const OpDef affine_min = {"affine.min", "The minimum of an affine map's results.", APPLICATION,
                          .canonicalize = canonicalize_affine_extremum};
const OpDef affine_max = {"affine.max", "The maximum of an affine map's results.", APPLICATION,
                          .canonicalize = canonicalize_affine_extremum};

// clang-format off
#define ADDRESS(effects) \
  {"memref", &ranked_memref, ONE, effects}, {"indices", &index_type, VARIADIC}
// clang-format on
#define ADDRESS_FORMAT " $memref[@indices(map, indices)]"
#define ACCESS \
  .attrs = ATTR_PARTS({"map", &map_attr}), .directives = DIRECTIVES(&affine_indices_directive), \
  .verify = verify_affine_access, .canonicalize = canonicalize_affine_access

const OpDef affine_load = {
    "affine.load",
    "Reads an element at affine indices.",
    ACCESS,
    .operands = PARTS(ADDRESS(EFFECT_READ)),
    .results = PARTS({"result", &any_type}),
    .rules = RULES({"result", "memref", derive_element}),
    .format = ADDRESS_FORMAT "@attrs : @type(memref)",
    .fold = fold_affine_load,
};

const OpDef affine_store = {
    "affine.store",
    "Writes an element at affine indices.",
    ACCESS,
    .operands = PARTS({"value", &any_type}, ADDRESS(EFFECT_WRITE)),
    .rules = RULES({"value", "memref", derive_element}),
    .format = " $value," ADDRESS_FORMAT "@attrs : @type(memref)",
};

const OpDef affine_vector_load = {
    "affine.vector_load",
    "Reads a vector that starts at affine indices.",
    ACCESS,
    .operands = PARTS(ADDRESS(EFFECT_READ)),
    .results = PARTS({"result", &any_vector}),
    .format = ADDRESS_FORMAT "@attrs : @type(memref), @type(result)",
};

const OpDef affine_vector_store = {
    "affine.vector_store",
    "Writes a vector that starts at affine indices.",
    ACCESS,
    .operands = PARTS({"value", &any_vector}, ADDRESS(EFFECT_WRITE)),
    .format = " $value," ADDRESS_FORMAT "@attrs : @type(memref), @type(value)",
};

const OpDef affine_prefetch = {
    "affine.prefetch",
    "Hints that the element at affine indices will be needed.",
    .operands = PARTS(ADDRESS(PREFETCH_EFFECTS)),
    .attrs = ATTR_PARTS(PREFETCH_ATTRS, {"map", &map_attr}),
    .format = ADDRESS_FORMAT PREFETCH_FORMAT,
    .directives = DIRECTIVES(&affine_indices_directive, &prefetch_directive),
    .verify = verify_affine_access,
    .canonicalize = canonicalize_affine_access,
};

// MLIR keeps the maps of these among the discardable attributes.
#define DMA \
  .operands = PARTS({"arguments", &any_type, VARIADIC}), .format = " @dma(arguments)", \
  .directives = DIRECTIVES(&affine_dma_directive), .verify = verify_affine_dma, \
  .canonicalize = canonicalize_affine_access, .effects = add_dma_effects

const OpDef affine_dma_start = {
    "affine.dma_start", "Starts copying elements between affine indices of two memrefs.", DMA};
const OpDef affine_dma_wait = {"affine.dma_wait", "Waits for the transfer that has this tag.", DMA};

const OpDef affine_delinearize_index = {
    "affine.delinearize_index",
    "Converts a linear index to a multi-index.",
    .operands = PARTS({"linear_index", &index_type}, {"dynamic_basis", &index_type, VARIADIC}),
    .results = PARTS({"multi_index", &index_type, VARIADIC}),
    .attrs = ATTR_PARTS({"static_basis", &i64_list_attr}),
    .traits = TRAIT_PURE,
    .format = " $linear_index into (@mixed(dynamic_basis, static_basis))@attrs : "
              "@type(multi_index)",
    .directives = DIRECTIVES(&mixed_directive),
    .verify = verify_delinearize,
    .canonicalize = canonicalize_delinearize,
};

const OpDef affine_linearize_index = {
    "affine.linearize_index",
    "Converts a multi-index to a linear index.",
    .operands =
        PARTS({"multi_index", &index_type, VARIADIC}, {"dynamic_basis", &index_type, VARIADIC}),
    .results = PARTS({"linear_index", &index_type}),
    .attrs = ATTR_PARTS({"static_basis", &i64_list_attr},
                        {"disjoint", &flag_attr, OPTIONAL, get_false_attr}),
    .traits = TRAIT_PURE | TRAIT_SEGMENTED,
    .format = "{ disjoint$disjoint} [$multi_index] by (@mixed(dynamic_basis, static_basis))@attrs "
              ": @type(linear_index)",
    .directives = DIRECTIVES(&mixed_directive),
    .verify = verify_linearize,
    .canonicalize = canonicalize_linearize,
};

const Dialect affine_dialect = {"affine", OP_TABLE(AFFINE_OPS)};
