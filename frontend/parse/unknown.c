#include "frontend/parse/unknown.h"

#include <string.h>

#include "frontend/parse/legacy.h"
#include "ir/support/spelling.h"

// Lists of words, each followed by a space.
static const char mlir_dialects[] =
    "acc affine amdgpu amx arith arm_neon arm_sme arm_sve async bufferization builtin cf "
    "complex dlti emitc func gpu index irdl linalg llvm math memref ml_program mpi nvgpu nvvm "
    "omp pdl pdl_interp ptr quant rocdl scf shape shard smt sparse_tensor spirv tensor tosa "
    "transform ub vector wasmssa x86vector xegpu xevm ";

// MLIR 22's other ops in the dialects that Weft has, apart from llvm.
static const char out_of_scope_ops[] =
    "arith.scaling_extf arith.scaling_truncf bufferization.dealloc_tensor linalg.fill_rng_2d "
    "linalg.winograd_filter_transform linalg.winograd_input_transform "
    "linalg.winograd_output_transform math.clampf math.isnormal math.sincos memref.atomic_yield "
    "memref.distinct_objects memref.extract_aligned_pointer_as_index memref.generic_atomic_rmw "
    "ml_program.func ml_program.global_load_graph ml_program.global_store_graph ml_program.output "
    "ml_program.return ml_program.subgraph ml_program.token ub.unreachable vector.deinterleave "
    "vector.interleave vector.scalable.extract vector.scalable.insert vector.scan vector.vscale ";

// Where the ops of the former `std` dialect went, in the order to look for them.
static const char *const std_successor_dialects[] = {"arith", "func",   "cf",
                                                     "math",  "memref", "tensor"};

static const struct {
  const char *old, *today;
} renamed[] = {
    {"builtin.func", "func.func"},
    {"divi_signed", "arith.divsi"},
    {"divi_unsigned", "arith.divui"},
    {"remi_signed", "arith.remsi"},
    {"remi_unsigned", "arith.remui"},
    {"and", "arith.andi"},
    {"or", "arith.ori"},
    {"xor", "arith.xori"},
    {"shift_left", "arith.shli"},
    {"shift_right_signed", "arith.shrsi"},
    {"shift_right_unsigned", "arith.shrui"},
    {"sexti", "arith.extsi"},
    {"zexti", "arith.extui"},
    {"fpext", "arith.extf"},
    {"fptrunc", "arith.truncf"},
    {"splat", "vector.broadcast"},
    {"memref_cast", "memref.cast"},
    {"tensor_load", "bufferization.to_tensor"},
    {"extract_element", "tensor.extract"},
    {"affine.terminator", "affine.yield"},
    {"linalg.elemwise_binary", "linalg.elementwise"},
    {"linalg.elemwise_unary", "linalg.elementwise"},
    {"linalg.indexed_generic", "linalg.generic"},
    {"linalg.init_tensor", "tensor.empty"},
    {"linalg.pad_tensor", "tensor.pad"},
    {"linalg.tensor_collapse_shape", "tensor.collapse_shape"},
    {"linalg.tensor_expand_shape", "tensor.expand_shape"},
    {"loop.for", "scf.for"},
    {"loop.if", "scf.if"},
    {"math.abs", "math.absf"},
    {"memref.buffer_cast", "bufferization.to_buffer"},
    {"memref.clone", "bufferization.clone"},
    {"memref.tensor_load", "bufferization.to_tensor"},
    {"memref.tensor_store", "bufferization.materialize_in_destination"},
    {"scf.foreach_thread", "scf.forall"},
    {"vector.extractelement", "vector.extract"},
    {"vector.flat_transpose", "vector.transpose"},
    {"vector.insertelement", "vector.insert"},
    {"vector.matrix_multiply", "vector.contract"},
    {"vector.splat", "vector.broadcast"},
};

static bool is_listed(const char *list, const char *word, size_t size) {
  for (; *list; list = strchr(list, ' ') + 1)
    if (strcspn(list, " ") == size && memcmp(list, word, size) == 0) return true;
  return false;
}

bool is_mlir_dialect(const char *name, size_t size) { return is_listed(mlir_dialects, name, size); }

// Whether Weft knows every op that the name's dialect has.
static bool dialect_is_closed(Context *ctx, const char *name) {
  size_t size = strcspn(name, ".");
  return name[size] && map_get_bytes(&ctx->dialects, name, size) && strncmp(name, "llvm.", 5) != 0;
}

static bool is_out_of_scope(Context *ctx, const char *name) {
  if (dialect_is_closed(ctx, name)) return is_listed(out_of_scope_ops, name, strlen(name));
  return strchr(name, '.') && is_mlir_dialect(name, strcspn(name, "."));
}

const OpDef *find_generic_op(Context *ctx, Location loc, const char *name) {
  const OpDef *def = context_find_op(ctx, name, strlen(name));
  if (def || (def = find_legacy_op(ctx, loc, name))) return def;
  if (ctx->allow_unregistered && (!dialect_is_closed(ctx, name) || is_out_of_scope(ctx, name)))
    return context_get_unregistered_op(ctx, name, strlen(name));
  report_unknown_op(ctx, loc, name, true);
  return nullptr;
}

static const char *get_current_name(Context *ctx, const char *name) {
  if (strncmp(name, "std.", 4) == 0) name += 4;
  for (int i = 0; i < COUNT_OF(renamed); i++)
    if (strcmp(name, renamed[i].old) == 0) return renamed[i].today;
  for (int i = 0; i < COUNT_OF(std_successor_dialects); i++) {
    const char *moved = intern_printf(ctx, "%s.%s", std_successor_dialects[i], name);
    if (context_find_op(ctx, moved, strlen(moved))) return moved;
  }
  return nullptr;
}

// A near spelling, or else the same op in another dialect.
static const char *find_similar_op(Context *ctx, const char *name) {
  Spelling spelling = {name};
  const char *dot = strchr(name, '.'), *elsewhere = nullptr;
  FOR_EACH (entry, ctx->ops) {
    const char *known = ((const OpDef *)entry.value)->name, *known_dot = strchr(known, '.');
    spelling_consider(&spelling, known);
    if (!elsewhere && known_dot && strcmp(known_dot + 1, dot ? dot + 1 : name) == 0 &&
        (!dot || dialect_is_closed(ctx, name)))
      elsewhere = known;
  }
  return spelling.best && (spelling.distance == 1 || !elsewhere) ? spelling.best : elsewhere;
}

// The tool that lowers an op of a front end's dialect, or null.
static const char *find_lowering_tool(const char *name) {
  size_t size = strcspn(name, ".");
  if (!name[size]) return nullptr;
  if (is_listed("tosa ", name, size)) return "mlir-opt's tosa-to-linalg passes";
  if (is_listed("stablehlo chlo mhlo ", name, size))
    return "stablehlo-opt --stablehlo-legalize-to-linalg";
  return is_listed("torch ", name, size) ? "torch-mlir's linalg-on-tensors output" : nullptr;
}

bool report_unknown_op(Context *ctx, Location loc, const char *name, bool is_generic) {
  const char *today = get_current_name(ctx, name), *similar = find_similar_op(ctx, name);
  const char *keep = is_generic ? "--allow-unregistered-dialect keeps it"
                                : "in generic form, --allow-unregistered-dialect keeps it";
  if (today)
    return report_error_at(ctx, loc, "'%s' is an older spelling; today it is '%s'", name, today);
  if (find_lowering_tool(name))
    return report_error_at(ctx, loc,
                           "'%s' must first be lowered to linalg, by %s; see docs/models.md", name,
                           find_lowering_tool(name));
  if (is_out_of_scope(ctx, name))
    return report_error_at(ctx, loc, "'%s' is an MLIR op outside Weft's scope; %s", name, keep);
  if (similar)
    return report_error_at(ctx, loc, "unknown op '%s'; did you mean '%s'?", name, similar);
  if (dialect_is_closed(ctx, name) || !(is_generic || strchr(name, '.')))
    return report_error_at(ctx, loc, "unknown op '%s'", name);
  return report_error_at(ctx, loc, "'%s' is of an unregistered dialect; %s", name, keep);
}
