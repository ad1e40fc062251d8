#include "ir/dialects/arith/arith.h"
#include "ir/dialects/control.h"
#include "ir/dialects/memref/hooks.h"
#include "ir/dialects/memref/syntax.h"
#include "ir/dialects/reshape.h"

static bool is_rank_one(Type *type) {
  return type->kind == TYPE_MEMREF && type_get_rank(type) == 1;
}
static const TypeConstraint strided_memref = {"a strided memref", memref_is_strided};
static const TypeConstraint rank_one_memref = {"a memref of rank 1", is_rank_one};

static const AttrConstraint rmw_kind_attr = {"a kind of reduction", .kind = ATTR_INT,
                                             .enumeration = &rmw_kind_enum};

// The row's data, or else the op's name without its dialect.
static const char *get_result_name(Op *op, Value *value) {
  return op->def->data ? op->def->data : op->def->name + sizeof "memref";
}

static const char *get_metadata_name(Op *op, Value *value) {
  for (const Part *part = op->def->results; part->name; part++)
    if (op_get_part(op, part->name) == value) return part->name;
  return nullptr;
}

static void add_scope_flows(Op *op, FlowVec *flows) {
  add_flows(flows, op_get_body(op)->last, 0, op->results);
}

static void add_wait_effects(Op *op, EffectVec *effects) { vec_push(effects, DMA_COMPLETION); }

static void add_dma_effects(Op *op, EffectVec *effects) {
  DmaOperands dma = get_dma_operands(op);
  vec_push(effects, (Effect){EFFECT_READ, dma.source});
  vec_push(effects, (Effect){EFFECT_WRITE, dma.destination});
  vec_push(effects, (Effect){EFFECT_READ | EFFECT_WRITE, dma.tag});
}

// clang-format off
#define ALIGNMENT {"alignment", &alignment_attr, OPTIONAL}
#define INDICES {"indices", &index_type, VARIADIC}
#define ACCESS_ATTRS ATTR_PARTS({"nontemporal", &bool_attr, OPTIONAL}, ALIGNMENT)
// clang-format on
#define FROM_TO "@attrs : @type(source) to @type(result)"
#define VIEW(from, to) \
  .traits = TRAIT_PURE | TRAIT_VIEW, .operands = PARTS({"source", &(from)}), \
  .results = PARTS({"result", &(to)}), .value_name = get_result_name

#define ALLOCATION(op_name, op_summary) \
  { \
      op_name, \
      op_summary, \
      .operands = PARTS({"dynamicSizes", &index_type, VARIADIC}, \
                        {"symbolOperands", &index_type, VARIADIC}), \
      .results = PARTS({"memref", &ranked_memref, ONE, EFFECT_ALLOCATE}), \
      .attrs = ATTR_PARTS(ALIGNMENT), \
      .traits = TRAIT_SEGMENTED, \
      .format = "($dynamicSizes){[$symbolOperands]}@attrs : @type(memref)", \
      .verify = verify_memref_alloc, \
      .value_name = get_result_name, \
      .canonicalize = canonicalize_memref_alloc, \
  }

const OpDef memref_alloc = ALLOCATION("memref.alloc", "Allocates a buffer on the heap.");
const OpDef memref_alloca = ALLOCATION("memref.alloca", "Allocates a buffer on the stack.");

const OpDef memref_alloca_scope = {
    "memref.alloca_scope",
    "Runs its region, then releases the stack buffers allocated in it.",
    .results = PARTS({"results", &any_type, VARIADIC}),
    .regions = PARTS({"bodyRegion"}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK | TRAIT_ALLOCA_SCOPE,
    .terminator = &memref_alloca_scope_return,
    .format = " @scope(bodyRegion)@attrs",
    .directives = DIRECTIVES(&alloca_scope_directive),
    .verify = verify_alloca_scope,
    .canonicalize = canonicalize_alloca_scope,
    .flows = add_scope_flows,
};

const OpDef memref_alloca_scope_return = {
    "memref.alloca_scope.return",
    "Gives the results of a memref.alloca_scope.",
    .operands = PARTS({"values", &any_type, VARIADIC}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .parents = OP_DEFS(&memref_alloca_scope),
    .format = "@attrs{ $values : @type(values)}",
};

const OpDef memref_dealloc = {
    "memref.dealloc",
    "Frees a heap buffer.",
    .operands = PARTS({"memref", &any_memref, ONE, EFFECT_FREE}),
    .format = " $memref@attrs : @type(memref)",
    .canonicalize = absorb_memref_casts,
};

const OpDef memref_realloc = {
    "memref.realloc",
    "Moves a heap buffer's contents into one of another size, and frees it.",
    .operands = PARTS({"source", &rank_one_memref, ONE, EFFECT_READ | EFFECT_FREE},
                      {"dynamicResultSize", &index_type, OPTIONAL}),
    .results = PARTS({"result", &rank_one_memref, ONE, EFFECT_ALLOCATE | EFFECT_WRITE}),
    .attrs = ATTR_PARTS(ALIGNMENT),
    .format = " $source{($dynamicResultSize)}" FROM_TO,
    .verify = verify_memref_realloc,
    .canonicalize = canonicalize_memref_alloc,
};

const OpDef memref_load = {
    "memref.load",
    "Reads an element.",
    .operands = PARTS({"memref", &ranked_memref, ONE, EFFECT_READ}, INDICES),
    .results = PARTS({"result", &any_type}),
    .attrs = ACCESS_ATTRS,
    .rules = RULES({"result", "memref", derive_element}),
    .format = " $memref[$indices]@attrs : @type(memref)",
    .verify = verify_memref_indices,
    .fold = fold_memref_load,
    .canonicalize = absorb_memref_casts,
};

const OpDef memref_store = {
    "memref.store",
    "Writes an element.",
    .operands = PARTS({"value", &any_type}, {"memref", &ranked_memref, ONE, EFFECT_WRITE}, INDICES),
    .attrs = ACCESS_ATTRS,
    .rules = RULES({"value", "memref", derive_element}),
    .format = " $value, $memref[$indices]@attrs : @type(memref)",
    .verify = verify_memref_indices,
    .canonicalize = absorb_memref_casts,
};

const OpDef memref_atomic_rmw = {
    "memref.atomic_rmw",
    "Combines a value into an element in one step, and gives the element's old value.",
    .operands = PARTS({"value", &any_type},
                      {"memref", &ranked_memref, ONE, EFFECT_READ | EFFECT_WRITE}, INDICES),
    .results = PARTS({"result", &any_type}),
    .attrs = ATTR_PARTS({"kind", &rmw_kind_attr}),
    .rules = RULES({"value", "memref", derive_element}, {"result", "value"}),
    .format = " $kind $value, $memref[$indices]@attrs : (@type(value), @type(memref)) -> "
              "@type(result)",
    .verify = verify_atomic_rmw,
    .canonicalize = absorb_memref_casts,
};

const OpDef memref_prefetch = {
    "memref.prefetch",
    "Hints that an element will be needed.",
    .operands = PARTS({"memref", &ranked_memref, ONE, PREFETCH_EFFECTS}, INDICES),
    .attrs = ATTR_PARTS(PREFETCH_ATTRS),
    .format = " $memref[$indices]" PREFETCH_FORMAT,
    .directives = DIRECTIVES(&prefetch_directive),
    .verify = verify_memref_indices,
    .canonicalize = absorb_memref_casts,
};

const OpDef memref_copy = {
    "memref.copy",
    "Copies all elements to a memref of the same shape.",
    .operands = PARTS({"source", &any_memref, ONE, EFFECT_READ},
                      {"target", &any_memref, ONE, EFFECT_WRITE}),
    .format = " $source, $target@attrs : @type(source) to @type(target)",
    .verify = verify_memref_copy,
    .canonicalize = canonicalize_memref_copy,
};

const OpDef memref_dma_start = {
    "memref.dma_start",
    "Starts copying a run of elements, or several at a stride.",
    .operands = PARTS({"arguments", &any_type, VARIADIC}),
    .format = " @dma(arguments)",
    .directives = DIRECTIVES(&dma_directive),
    .verify = verify_dma_start,
    .canonicalize = absorb_memref_casts,
    .effects = add_dma_effects,
};

const OpDef memref_dma_wait = {
    "memref.dma_wait",
    "Waits for the transfer that has this tag.",
    .operands = PARTS({"memref", &ranked_memref, ONE, EFFECT_READ | EFFECT_WRITE}, INDICES,
                      {"numElements", &index_type}),
    .format = " $memref[$indices], $numElements@attrs : @type(memref)",
    .effects = add_wait_effects,
    .verify = verify_memref_indices,
    .canonicalize = absorb_memref_casts,
};

const OpDef memref_dim = {
    "memref.dim",
    "The size of one dim.",
    .operands = PARTS({"source", &any_memref}, {"index", &index_type}),
    .results = PARTS({"result", &index_type}),
    .traits = TRAIT_PURE,
    .format = "@attrs $source, $index : @type(source)",
    .verify = verify_memref_dim,
    .value_name = get_result_name,
    .fold = fold_memref_dim,
    .canonicalize = canonicalize_memref_dim,
};

const OpDef memref_rank = {
    "memref.rank",
    "The number of dims.",
    .operands = PARTS({"memref", &any_memref}),
    .results = PARTS({"result", &index_type}),
    .traits = TRAIT_PURE,
    .format = " $memref@attrs : @type(memref)",
    .fold = fold_memref_rank,
};

const OpDef memref_global = {
    "memref.global",
    "Declares or defines a buffer that lives as long as the program.",
    .attrs = ATTR_PARTS({"sym_name", &string_attr}, {"sym_visibility", &string_attr, OPTIONAL},
                        {"type", &type_attr}, {"initial_value", &any_attr, OPTIONAL},
                        {"constant", &unit_attr, OPTIONAL}, ALIGNMENT),
    .traits = TRAIT_SYMBOL,
    .format = " @global(sym_visibility, constant, sym_name, type, initial_value)@attrs",
    .directives = DIRECTIVES(&global_directive),
    .verify = verify_memref_global,
};

const OpDef memref_get_global = {
    "memref.get_global",
    "The buffer of a memref.global.",
    .results = PARTS({"result", &ranked_memref}),
    .attrs = ATTR_PARTS({"name", &symbol_attr}),
    .traits = TRAIT_PURE,
    .format = " $name : @type(result)@attrs",
    .verify_symbols = verify_get_global,
};

const OpDef memref_cast = {
    "memref.cast",
    "The same memref with a more or less static type.",
    VIEW(any_memref, any_memref),
    .format = " $source" FROM_TO,
    .verify = verify_memref_cast,
    .fold = fold_memref_cast,
    .canonicalize = absorb_memref_casts,
};

const OpDef memref_memory_space_cast = {
    "memref.memory_space_cast",
    "The same memref in another memory space.",
    VIEW(any_memref, any_memref),
    .format = " $source" FROM_TO,
    .verify = verify_space_cast,
    .fold = fold_memref_cast,
    .canonicalize = canonicalize_space_cast,
    .data = "memspacecast",
};

const OpDef memref_assume_alignment = {
    "memref.assume_alignment",
    "The same memref, with the promise that it is aligned.",
    .operands = PARTS({"memref", &ranked_memref}),
    .results = PARTS({"result", &ranked_memref}),
    .attrs = ATTR_PARTS({"alignment", &alignment32_attr}),
    .rules = RULES({"result", "memref"}),
    .traits = TRAIT_PURE | TRAIT_VIEW,
    .format = " $memref, $alignment@attrs : @type(memref)",
    .value_name = get_result_name,
    .fold = fold_assume_alignment,
    .data = "assume_align",
};

const OpDef memref_transpose = {
    "memref.transpose",
    "A view with permuted dims.",
    VIEW(strided_memref, strided_memref),
    .attrs = ATTR_PARTS({"permutation", &map_attr}),
    .format = " $source @permutation(permutation)" FROM_TO,
    .directives = DIRECTIVES(&permutation_directive),
    .verify = verify_memref_transpose,
    .fold = fold_memref_transpose,
    .canonicalize = canonicalize_memref_transpose,
};

const OpDef memref_subview = {
    "memref.subview",
    "A view of a strided part, maybe without its unit dims.",
    .operands = PARTS({"source", &strided_memref}, SLICE_OPERANDS),
    .results = PARTS({"result", &strided_memref}),
    .attrs = ATTR_PARTS(SLICE_ATTRS),
    .traits = TRAIT_PURE | TRAIT_VIEW | TRAIT_SEGMENTED,
    .format = " $source" SLICE_FORMAT FROM_TO,
    .directives = DIRECTIVES(&mixed_directive),
    .verify = verify_subview,
    .value_name = get_result_name,
    .fold = fold_subview,
    .canonicalize = canonicalize_subview,
};

const OpDef memref_reinterpret_cast = {
    "memref.reinterpret_cast",
    "A view of the same storage with a new offset, sizes and strides.",
    .operands = PARTS({"source", &any_memref}, SLICE_OPERANDS),
    .results = PARTS({"result", &strided_memref}),
    .attrs = ATTR_PARTS(SLICE_ATTRS),
    .traits = TRAIT_PURE | TRAIT_VIEW | TRAIT_SEGMENTED,
    .format = " $source to offset: [@mixed(offsets, static_offsets)], sizes: [@mixed(sizes, "
              "static_sizes)], strides: [@mixed(strides, static_strides)]" FROM_TO,
    .directives = DIRECTIVES(&mixed_directive),
    .verify = verify_reinterpret_cast,
    .value_name = get_result_name,
    .canonicalize = canonicalize_reinterpret_cast,
};

const OpDef memref_view = {
    "memref.view",
    "A view of bytes as elements of another type.",
    .operands = PARTS({"source", &rank_one_memref}, {"byte_shift", &index_type},
                      {"sizes", &index_type, VARIADIC}),
    .results = PARTS({"result", &ranked_memref}),
    .traits = TRAIT_PURE | TRAIT_VIEW,
    .format = " $source[$byte_shift][$sizes]" FROM_TO,
    .verify = verify_memref_view,
    .value_name = get_result_name,
    .canonicalize = canonicalize_memref_view,
};

const OpDef memref_expand_shape = {
    "memref.expand_shape",
    "A view that splits dims.",
    .operands = PARTS({"src", &strided_memref}, {"output_shape", &index_type, VARIADIC}),
    .results = PARTS({"result", &strided_memref}),
    .attrs = EXPAND_ATTRS,
    .traits = TRAIT_PURE | TRAIT_VIEW,
    .format = EXPAND_FORMAT,
    .directives = DIRECTIVES(&output_shape_directive),
    .verify = verify_memref_reshape,
    .value_name = get_result_name,
    .fold = fold_reshape,
    .canonicalize = canonicalize_memref_reshape,
};

const OpDef memref_collapse_shape = {
    "memref.collapse_shape",
    "A view that merges contiguous dims.",
    .operands = PARTS({"src", &strided_memref}),
    .results = PARTS({"result", &strided_memref}),
    .attrs = COLLAPSE_ATTRS,
    .traits = TRAIT_PURE | TRAIT_VIEW,
    .format = COLLAPSE_FORMAT,
    .verify = verify_memref_reshape,
    .value_name = get_result_name,
    .fold = fold_reshape,
    .canonicalize = canonicalize_memref_reshape,
};

const OpDef memref_reshape = {
    "memref.reshape",
    "A view whose shape is read from a buffer.",
    .operands = PARTS({"source", &any_memref}, {"shape", &rank_one_memref, ONE, EFFECT_READ}),
    .results = PARTS({"result", &any_memref}),
    .traits = TRAIT_VIEW,
    .format = " $source($shape)@attrs : (@type(source), @type(shape)) -> @type(result)",
    .verify = verify_dynamic_reshape,
    .value_name = get_result_name,
};

static bool parse_metadata_types(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED TypeVec types = {};
  if (!parse_types(p, &types)) return false;
  FOR_EACH (type, types) {
    int group = type_index < 2 ? type_index : 2 + (2 * type_index >= types.count + 2);
    vec_push(parsed_get_types(op, parsed_get_def(op)->results[group].name), type);
  }
  return true;
}

static void print_metadata_types(Printer *p, Op *op, const char *const *args) {
  print_types(p, values_get_types(op->results));
}

static const Directive metadata_directive = {"metadata", parse_metadata_types,
                                             print_metadata_types};

const OpDef memref_extract_strided_metadata = {
    "memref.extract_strided_metadata",
    "The storage, offset, sizes and strides of a memref.",
    .operands = PARTS({"source", &strided_memref}),
    .results = PARTS({"base_buffer", &ranked_memref}, {"offset", &index_type},
                     {"sizes", &index_type, VARIADIC}, {"strides", &index_type, VARIADIC}),
    .traits = TRAIT_PURE | TRAIT_VIEW,
    .format = " $source : @type(source) -> @metadata(results)@attrs",
    .directives = DIRECTIVES(&metadata_directive),
    .verify = verify_memref_metadata,
    .value_name = get_metadata_name,
    .canonicalize = canonicalize_memref_metadata,
};

const OpDef memref_extract_aligned_pointer_as_index = {
    "memref.extract_aligned_pointer_as_index",
    "The address of the storage, which all views of one allocation share.",
    .operands = PARTS({"source", &any_memref}),
    .results = PARTS({"aligned_pointer", &index_type}),
    .traits = TRAIT_PURE,
    .format = " $source : @type(source) -> @type(aligned_pointer)@attrs",
    .value_name = get_result_name,
    .data = "intptr",
};

const Dialect memref_dialect = {"memref", OP_TABLE(MEMREF_OPS)};
