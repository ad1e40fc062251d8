// Drives the translation of one region: its restarts, its results and its signature.
#include "frontend/c/translator.h"
#include "passes/rewrite/greedy.h"
#include <isl/options.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_RESTART = 1, EXIT_REFUSAL, MAX_RESTARTS = 100, ISL_QUOTA = 100000 };

void reject_region(Translator *t, const char *format, ...) {
  Text reason = {};
  TEXT_ADD_ARGUMENTS(&reason, format);
  t->kernel->refusal = intern(t->ctx, text_get_string(&reason));
  t->kernel->refusal_loc = t->b.loc.file ? t->b.loc : t->region->loc;
  text_free(&reason);
  longjmp(t->exit, EXIT_REFUSAL);
}

void restart_with_fact(Translator *t, const char *kind, const char *subject) {
  if (!map_add(&t->facts, FORMAT(t, "%s %s", kind, subject)) || t->facts.count > MAX_RESTARTS)
    reject_region(t, "its analysis needs more than %d restarts", MAX_RESTARTS);
  longjmp(t->exit, EXIT_RESTART);
}

bool has_fact(Translator *t, const char *kind, const char *subject) {
  return t->facts.count && map_get(&t->facts, FORMAT(t, "%s %s", kind, subject));
}

static void check_context(Translator *t) {
  const CRegion *region = t->region;
  const char *error = t->file->error ? t->file->error : region->function->error;
  if (error) reject_region(t, "libclang reports an error: %s", error);
  if (memmem(t->file->text, t->file->size, "scalar_storage_order", strlen("scalar_storage_order")))
    reject_region(t, "the file uses 'scalar_storage_order'");
  FOR_EACH (function, t->file->functions)
    if (!strcmp(function->name, "fetestexcept"))
      reject_region(t, "the file calls 'fetestexcept', and kernels do not raise its flags");
  // Liveness follows statements only, and not the order of evaluation within an expression.
  for (const CNode *node = region->statements.items[0]->parent; node; node = node->parent)
    if (t->file->text[node->begin] == '(') reject_region(t, "it is in a statement expression");
  size_t begin = c_find_insertion_offset(t->file, region->begin);
  FOR_EACH (pragma, t->file->pragmas)
    if (t->options->has_openmp && pragma.kind == C_PRAGMA_OPENMP && pragma.offset >= begin &&
        pragma.offset < region->end) {
      t->b.loc = pragma.loc;
      reject_region(t, "it has an OpenMP directive");
    }
}

static void declare_parameters(Translator *t) {
  FOR_EACH (parameter, t->region->function->parameters) {
    Slot *slot = get_slot(t, parameter);
    CType *element = parameter->type;
    if (element->kind == C_TYPE_STRUCT || (c_is_arithmetic(element) && slot->storage))
      reject_region(t, "the parameter '%s' must be a number or an array", parameter->name);
    if (element->kind != C_TYPE_POINTER) continue;
    Operand pointer = read_slot(t, slot);
    for (element = element->element; element->kind == C_TYPE_ARRAY; element = element->element)
      pointer = decay_array(t, pointer, element);
    get_memref(t, pointer.view, element);
  }
}

// Appends the slots, of variables from outside, whose final values the caller needs.
static Slots find_outputs(Translator *t, Slots assigned) {
  Slots outputs = {assigned.items, 0};
  FOR_EACH (slot, assigned)
    if (t->options->is_whole_function ? slot->variable->has_static_storage
                                      : c_is_live_after(slot->variable, t->region))
      outputs.items[outputs.count++] = slot;
  return outputs;
}

static void build_return(Translator *t, Slot *result, Slots outputs) {
  Value **values = ARENA_NEW(&t->arena, Value *, outputs.count + 2);
  int count = 0;
  if (result) values[count++] = get_scalar_value(t, read_slot(t, result));
  FOR_EACH (slot, outputs) {
    Operand final = read_slot(t, slot);
    if (final.view && !final.view->storage->address)
      reject_region(t, "'%s' points to a local array afterwards", slot->variable->name);
    values[count++] = get_scalar_value(t, final.view ? compute_byte_offset(t, final) : final);
  }
  if (t->options->reports_completion) values[count++] = get_constant(t, type_get_int(t->ctx, 8), 1);
  FOR_EACH (buffer, t->heap_buffers) BUILD(&t->b, &memref_dealloc, .operands = VALUES(buffer));
  BUILD(&t->b, &func_return, .operands = {values, count});
}

// An array that only the region names, and whose old contents it never reads, is its temporary:
// the optimizer may then fuse its producer with its consumer, and shrink it.
static void find_temporaries(Translator *t) {
  SCOPED_MAP needed = {}; // storages whose contents at the entry are read
  FOR_EACH (entry, t->views) {
    View *view = entry.value;
    const CVariable *variable = view->storage->variable;
    if (variable &&
        (view->storage->is_derived || !view->storage->is_object ||
         variable->type->kind != C_TYPE_ARRAY || variable->type->size == DYNAMIC ||
         !c_is_private_to(t->file, variable, t->region) || !is_written_before_read(t, view)))
      map_add(&needed, variable);
  }
  FOR_EACH (location, t->cached_locations)
    if (location.view->storage->variable) map_add(&needed, location.view->storage->variable);
  FOR_EACH (entry, t->slots) {
    const Slot *slot = entry.value;
    if (slot->binding.view && slot->binding.view->storage->variable)
      map_add(&needed, slot->binding.view->storage->variable);
  }
  FOR_EACH (entry, t->storages) {
    const Storage *storage = entry.value;
    if (storage->address && storage->variable && !map_get(&needed, storage->variable))
      map_add(&t->facts, FORMAT(t, "temporary %s", storage->key));
  }
}

static void revise_assumptions(Translator *t) {
  FOR_EACH (location, t->cached_locations)
    if (location.content && location.view->is_written)
      restart_with_fact(t, "uncached", location.view->key);
  int fact_count = t->facts.count;
  find_temporaries(t);
  if (t->facts.count > fact_count) longjmp(t->exit, EXIT_RESTART);
  FOR_EACH (access, t->accesses)
    if (!t->options->is_whole_function && !access.op->erased && access.view->rank &&
        !access.view->shift && !access.view->dimensions[0].size_text && access.subscripts[0] &&
        is_typically_negative(t, access.domain, access.subscripts[0]))
      restart_with_fact(t, "shifted", access.view->key);
}

static void finish_signature(Translator *t) {
  Block *body = op_get_body(t->function);
  bool is_disjoint = !t->options->is_whole_function && !t->kernel->overlap_reason;
  for (int i = body->args.count - 1; i >= 0 && !t->options->is_whole_function; i--)
    if (!body->args.items[i]->first_use) block_erase_arg(body, i);
  Type *type = type_get_function(t->ctx, values_get_types(body->args),
                                 values_get_types(body->last->operands));
  op_set_attr(t->function, "function_type", attr_get_type(type));
  if (t->kernel->overlap_reason)
    op_set_attr(t->function, "weft.overlapping", attr_get_unit(t->ctx));
  if (!is_disjoint || !body->args.count) return;
  SCOPED AttrVec attributes = {};
  NamedAttrs no_alias = NAMED_ATTRS({intern(t->ctx, "llvm.noalias"), attr_get_unit(t->ctx)});
  FOR_EACH (input, type->inputs)
    vec_push(&attributes,
             attr_get_dict(t->ctx, input->kind == TYPE_MEMREF ? no_alias : (NamedAttrs){}));
  op_set_attr(t->function, "arg_attrs", attr_get_array(t->ctx, attributes.span));
}

static void translate_kernel(Translator *t, Module *module) {
  t->b = builder_at_end(op_get_body(module->root));
  t->b.loc = t->region->loc;
  check_context(t);
  t->function =
      build_func(&t->b, t->kernel->name, type_get_function(t->ctx, NO_TYPES, NO_TYPES), true, true);
  t->b = builder_at_end(op_get_body(t->function));
  t->prologue_end = build_index(&t->b, 0)->op;
  t->domain = (Domain){"true"};
  if (t->options->is_whole_function) declare_parameters(t);
  Slots assigned = collect_assigned_slots(t, t->region->statements, nullptr);
  Slot *result = nullptr;
  if (t->options->is_whole_function)
    result = translate_function_body(t, t->region->function);
  else
    translate_statements(t, t->region->statements);
  t->b.loc = t->region->loc;
  Slots outputs = find_outputs(t, assigned);
  build_return(t, result, outputs);
  promote_allocas(t->function, t->allocas.span);
  convert_ifs_to_selects(t->function);
  erase_dead_ops(t->function);
  revise_assumptions(t);
  if (!t->options->is_whole_function) write_entry_function(t, outputs);
  finish_signature(t);
}

static void reset_translator(Translator *t) {
  Map *maps[] = {&t->memo,        &t->slots,        &t->views, &t->storages,
                 &t->definitions, &t->entry_values, &t->exprs};
  void *vectors[] = {&t->symbols, &t->accesses, &t->cached_locations, &t->requirements,
                     &t->inputs,  &t->allocas,  &t->heap_buffers};
  for (int i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  for (int i = 0; i < COUNT_OF(vectors); i++) vec_free(vectors[i]);
  text_free(&t->code);
  arena_free(&t->arena);
  memset(&t->arena, 0, sizeof *t - offsetof(Translator, arena));
}

const char *c_name_kernel(Module *module, const CRegion *region) {
  const char *name = region->function->name;
  int length = (int)strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return symbol_make_unique_name(
      module->root, intern_printf(module->ctx, "weft_%d_%.*s", region->loc.line, length, name));
}

bool c_translate_region(CFile *file, const COptions *options, Module *module, CKernel *kernel) {
  Translator *t = must_calloc(1, sizeof *t);
  *t = (Translator){file, file->ctx, &kernel->region, options, kernel, isl_ctx_alloc()};
  isl_options_set_on_error(t->isl, ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(t->isl, ISL_QUOTA);
  if (setjmp(t->exit)) {
    if (t->function) op_erase(t->function);
    reset_translator(t);
  }
  if (!kernel->refusal) translate_kernel(t, module);
  kernel->function = t->function;
  reset_translator(t);
  map_free(&t->facts);
  isl_ctx_free(t->isl);
  free(t);
  return kernel->function;
}
