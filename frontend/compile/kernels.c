// A kernel is identified by its text without locations. A thread reads that text into a context of
// its own, in which an op's line is its index in the kernel. Starting GCC takes as long as a small
// kernel does, so several share a process and an object, which is then the cache entry of each.
#include "frontend/compile/kernels.h"
#include "frontend/compile/key.h"
#include "frontend/parse/parse.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/weft/tracking.h"
#include "ir/dialects/weft/weft.h"
#include "ir/support/threads.h"
#include "ir/syntax/printer.h"
#include <stdlib.h>
#include <string.h>

// Each thread has a GCC process of about 50 MB.
enum { MAX_THREADS = 16 };
// Several batches for each thread even out their loads.
enum { MAX_BATCH_SIZE = 12, MIN_BATCHES_PER_THREAD = 3 };

typedef VEC(Location) LocationVec;

typedef struct {
  Text source;
  LocationVec locations; // of the ops of its first instance, in pre-order
  CacheKey key;
  const char *symbol;
  CacheEntry cached;
  Text object;  // may hold other kernels too; empty if that of another holds this one
  Context *ctx; // has the diagnostics; null if there are none
} Kernel;
typedef SPAN(Kernel *) Kernels;

typedef struct {
  Module *module, *original;
  const CompileOptions *options;
  const EmitOptions *emit;
  bool emits_remarks;
  Arena arena;
  Map kernels;                       // symbol -> Kernel
  Map links;                         // declaration's name -> KernelLink
  VEC_OF(Kernel *, Kernels) missing; // from the cache
  int batch_size;
  Text object; // of what is left of `module`
  bool is_caller_compiled;
} Compilation;

static bool is_kernel(Op *op) {
  if (op->def != &func_func || !op_get_attr(op, "weft.kernel") || !op_get_body(op) ||
      symbol_is_public(op) || func_get_type(op)->results.count)
    return false;
  WALK (inner, op) {
    // The checks of buffers need handles, which a kernel does not receive.
    if (inner->def == &weft_buffer_info || op_get_attr(inner, TRACKED)) return false;
    FOR_EACH (attr, inner->attrs)
      if (attr.value->kind == ATTR_SYMBOL) return false;
  }
  return true;
}

bool has_kernels(Module *module) {
  FOR_OPS (op, op_get_body(module->root))
    if (is_kernel(op)) return true;
  return false;
}

// See KernelLink.
static Bytes build_location_table(Arena *arena, const LocationVec *locations) {
  SCOPED_TEXT table = {}, files = {};
  const char *file = nullptr;
  size_t file_offset = 0;
  FOR_EACH (loc, *locations) {
    if (loc.file != file || !loc_index) {
      file = loc.file;
      file_offset = sizeof(KernelLocation) * locations->count + files.size;
      text_printf(&files, "%s%c", file ?: "", 0);
    }
    text_add_bytes(&table, &(KernelLocation){(int32_t)file_offset, loc.line, loc.column},
                   sizeof(KernelLocation));
  }
  text_add_bytes(&table, files.bytes, files.size);
  return (Bytes){arena_copy(arena, table.bytes, table.size), table.size};
}

static void free_kernel(Kernel *kernel) {
  text_free(&kernel->source);
  vec_free(&kernel->locations);
  context_free(kernel->ctx);
  cache_entry_free(&kernel->cached);
  text_free(&kernel->object);
}

// With debug information, the code has true locations, and so needs no table.
static void extract_kernel(Compilation *compilation, Op *function) {
  Context *ctx = op_get_context(function);
  Attr *name = op_get_attr(function, "sym_name");
  Kernel kernel = {};
  WALK (op, function) vec_push(&kernel.locations, op->loc);
  op_set_attr(function, "sym_name", attr_get_string(ctx, "kernel"));
  op_print(function, (PrintOptions){.generic = true}, &kernel.source);
  op_set_attr(function, "sym_name", name);
  bool has_debug_info = compilation->emit->debug_info;
  kernel.key = compute_kernel_key(&kernel.source, has_debug_info ? function : nullptr,
                                  compilation->options, compilation->emit);
  kernel.symbol = intern_printf(ctx, "weft_kernel_%s", kernel.key.name);
  KernelLink link = {kernel.symbol};
  if (!has_debug_info)
    link.locations = build_location_table(&compilation->arena, &kernel.locations);
  map_set(&compilation->links, name->bytes, arena_copy(&compilation->arena, &link, sizeof link));
  if (map_get(&compilation->kernels, kernel.symbol))
    free_kernel(&kernel);
  else
    map_set(&compilation->kernels, kernel.symbol,
            arena_copy(&compilation->arena, &kernel, sizeof kernel));
  while (op_get_body(function)) block_erase(function->regions.items[0]->last);
}

static Module *parse_kernel(const Compilation *compilation, Context *ctx, const Kernel *kernel) {
  Module *module = parse_module(ctx, "<kernel>", kernel->source.bytes, kernel->source.size);
  if (!module) return nullptr;
  Op *function = op_get_body(module->root)->first;
  op_set_attr(function, "sym_name", attr_get_string(ctx, kernel->symbol));
  op_set_attr(function, "sym_visibility", nullptr);
  int index = 0;
  module->root->loc = (Location){};
  WALK (op, function) {
    Location loc = kernel->locations.items[index];
    op->loc = compilation->emit->debug_info ? (Location){loc.file, loc.line, loc.column}
                                            : (Location){.line = index};
    index++;
  }
  return module;
}

static bool may_cache_kernels(const Compilation *compilation) {
  return !compilation->options->no_cache && !compilation->emits_remarks;
}

// Kernels that get the same options of GCC's.
typedef struct {
  VEC_OF(Kernel *, Kernels) kernels;
  VEC_OF(Module *, Modules) modules;
} KernelGroup;

static bool emit_group(const Compilation *compilation, const KernelGroup *group,
                       const EmitOptions *emit) {
  if (!group->kernels.count) return true;
  Text *object = &group->kernels.items[0]->object;
  if (!emit_modules(group->modules.span, emit, object)) return false;
  FOR_EACH (kernel, group->kernels)
    if (may_cache_kernels(compilation))
      cache_store(kernel->key, BYTES_SPAN({object->bytes, object->size}));
  return true;
}

// Returns a new context with the diagnostics, or null if there are none.
static Context *try_batch(const Compilation *compilation, Kernels batch) {
  Context *ctx = context_new();
  context_add_standard_dialects(ctx);
  context_add_dialect(ctx, &weft_dialect);
  ctx->allow_unregistered = true;
  ctx->emits_remarks = compilation->emits_remarks;
  EmitOptions emit = *compilation->emit;
  emit.format = CODE_OBJECT;
  emit.is_kernel = true;
  emit.is_for_loader = false;
  KernelGroup groups[2] = {}; // by has_scalar_nest
  bool has_succeeded = true;
  FOR_EACH (kernel, batch) {
    Module *module = parse_kernel(compilation, ctx, kernel);
    has_succeeded =
        has_succeeded && module && lower_unit(module, nullptr, compilation->options, &emit);
    vec_push(&groups[emit.has_scalar_nest].kernels, kernel);
    vec_push(&groups[emit.has_scalar_nest].modules, module);
  }
  for (int i = 0; i < COUNT_OF(groups); i++) {
    emit.has_scalar_nest = i;
    has_succeeded = has_succeeded && emit_group(compilation, &groups[i], &emit);
    FOR_EACH (module, groups[i].modules) free_scoped_module(&module);
    vec_free(&groups[i].kernels);
    vec_free(&groups[i].modules);
  }
  if (ctx->diagnostics.count) return ctx;
  context_free(ctx);
  return nullptr;
}

// A diagnostic does not say which kernel its op index is of, so those are then compiled one by one.
static void compile_batch(const Compilation *compilation, Kernels batch) {
  Context *ctx = try_batch(compilation, batch);
  if (batch.count == 1) batch.items[0]->ctx = ctx;
  if (batch.count == 1 || !ctx) return;
  context_free(ctx);
  FOR_EACH (kernel, batch) {
    kernel->object.size = 0;
    kernel->ctx = try_batch(compilation, (Kernels){&kernel, 1});
  }
}

// Only job 0 uses the module's context.
static void run_job(void *shared, int index) {
  Compilation *compilation = shared;
  int unit_count = 1;
  if (index) {
    Kernels rest = DROP(compilation->missing.span, (index - 1) * compilation->batch_size);
    unit_count = MIN(rest.count, compilation->batch_size);
    compile_batch(compilation, SLICE(rest, 0, unit_count));
  } else {
    EmitOptions emit = *compilation->emit;
    emit.format = CODE_OBJECT;
    emit.kernel_links = &compilation->links;
    compilation->is_caller_compiled =
        compile_unit(compilation->module, compilation->original, compilation->options, &emit,
                     &compilation->object);
  }
  if (compilation->options->progress) compilation->options->progress->done_count += unit_count;
}

// Returns the number of batches.
static int plan_batches(Compilation *compilation) {
  FOR_EACH (entry, compilation->kernels) {
    Kernel *kernel = entry.value;
    if (!may_cache_kernels(compilation) || !cache_load(kernel->key, &kernel->cached))
      vec_push(&compilation->missing, kernel);
  }
  int thread_count = MIN(compilation->emit->target.cores, MAX_THREADS);
  int size =
      MIN(compilation->missing.count / (thread_count * MIN_BATCHES_PER_THREAD), MAX_BATCH_SIZE);
  compilation->batch_size =
      compilation->emits_remarks || compilation->emit->debug_info ? 1 : MAX(size, 1);
  return (int)ceil_div(compilation->missing.count, compilation->batch_size);
}

// Returns false if one of them is an error.
static bool copy_diagnostics(const Kernel *kernel, Context *ctx) {
  FOR_EACH (diagnostic, kernel->ctx->diagnostics) {
    Location loc = diagnostic.loc;
    if (!loc.file && loc.line < kernel->locations.count)
      loc = kernel->locations.items[loc.line];
    else
      loc = (Location){intern(ctx, loc.file ?: ""), loc.line, loc.column};
    vec_push(&ctx->diagnostics,
             (Diagnostic){diagnostic.severity, loc, intern(ctx, diagnostic.message)});
  }
  ctx->num_errors += kernel->ctx->num_errors;
  return !kernel->ctx->num_errors;
}

static bool link_kernels(const Compilation *compilation, Text *file) {
  Context *ctx = compilation->module->ctx;
  SCOPED BytesVec objects = {};
  SCOPED_MAP linked = {};
  vec_push(&objects, (Bytes){compilation->object.bytes, compilation->object.size});
  FOR_EACH (entry, compilation->kernels) {
    const Kernel *kernel = entry.value;
    if (kernel->ctx && !copy_diagnostics(kernel, ctx)) return false;
    Bytes object = kernel->cached.parts.count ? kernel->cached.parts.items[0]
                                              : (Bytes){kernel->object.bytes, kernel->object.size};
    if (!object.size || map_get_bytes(&linked, object.bytes, object.size)) continue;
    map_entry_bytes(&linked, object.bytes, object.size)->value = entry.value;
    vec_push(&objects, object);
  }
  return link_objects(ctx, objects.span, compilation->emit, file);
}

bool compile_kernels(Module *module, Module *original, const CompileOptions *options,
                     const EmitOptions *emit, Text *file) {
  Compilation compilation = {module, original, options, emit, module->ctx->emits_remarks};
  FOR_OPS (op, op_get_body(module->root))
    if (is_kernel(op)) extract_kernel(&compilation, op);
  int job_count = plan_batches(&compilation) + 1;
  if (options->progress) options->progress->total_count += compilation.missing.count + 1;
  run_jobs(job_count, MAX_THREADS, run_job, &compilation);
  bool is_linked = compilation.is_caller_compiled && link_kernels(&compilation, file);
  FOR_EACH (entry, compilation.kernels) free_kernel(entry.value);
  map_free(&compilation.kernels);
  map_free(&compilation.links);
  vec_free(&compilation.missing);
  text_free(&compilation.object);
  arena_free(&compilation.arena);
  return is_linked;
}
