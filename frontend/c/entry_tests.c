// Writes the C that decides whether the kernel's assumptions hold for this call.
#include "frontend/c/translator.h"

// Bytes that the kernel accesses: through a memref, or as a cached scalar.
typedef struct {
  const View *view;
  CType *type;
  const char *range; // in C; null if the entry cannot bound it
  bool is_written, is_cached;
} Footprint;

static void write_requirements(Translator *t, Text *code) {
  FOR_EACH (requirement, t->requirements) {
    const char *range = print_expr_range(t, requirement.domain, requirement.expr);
    if (!range) reject_region(t, "the range of a subscript is too complex");
    const char *test = FORMAT(
        t, "  if ((%s) && !weft_is_within(%s, %ld, %s)) return " FAILED_RANGE_TEST ";\n",
        print_domain_condition(t, requirement.domain), range, (long)requirement.min,
        requirement.max_text ? requirement.max_text : FORMAT(t, "%ld", (long)requirement.max));
    if (map_add(&t->memo, test)) text_add(code, test);
  }
}

bool write_range_update(Translator *t, Domain domain, const char *name, const char *range,
                        Text *code) {
  const char *update = FORMAT(t, "  if (%s) %s = weft_hull(%s, %s);\n",
                              print_domain_condition(t, domain), name, name, range);
  bool is_new = map_add(&t->memo, update);
  if (is_new) text_add(code, update);
  return is_new;
}

// Defines `weft_rN` as the range of the view's first subscript. Returns false if that is unbounded.
static bool write_subscript_range(Translator *t, const View *view, Text *code) {
  const char *name = FORMAT(t, "weft_r%d", view->index),
             *size = view->rank ? view->dimensions[0].size_text : "1";
  bool is_bounded = true;
  text_printf(code, "  weft_range %s = weft_span(0, %s - 1);\n", name, size ? size : "0");
  FOR_EACH (access, t->accesses) {
    if (size || access.view != view || access.op->erased) continue;
    const char *condition = print_domain_condition(t, access.domain);
    const char *range =
        access.subscripts[0] ? print_expr_range(t, access.domain, access.subscripts[0])
        : view->shift
            ? nullptr
            : print_value_range(t, access.domain, op_get_operand(access.op, 1 + access.is_write));
    is_bounded &= range && condition;
    if (!range || !condition) continue;
    if (!write_range_update(t, access.domain, name, range, code)) continue;
    if (access.subscripts[0] && !view->shift)
      text_printf(code, "  if ((%s) && %s.min < 0) return " FAILED_RANGE_TEST ";\n", condition,
                  range);
  }
  if (!is_bounded) text_printf(code, "  %s = weft_hull(%s, weft_span(0, 1L << 40));\n", name, name);
  return is_bounded;
}

static const char *write_byte_range(Translator *t, const View *view, Text *code) {
  if (!write_subscript_range(t, view, code)) return nullptr;
  text_printf(code, "  weft_range weft_b%d = weft_bytes(%s + %ld, weft_r%d, %s, %ld", view->index,
              view->storage->address, (long)view->offset, view->index,
              view->rank ? view->dimensions[0].stride_text : "0", (long)view->element->size);
  for (int i = 1; i < view->rank; i++)
    text_printf(code, " + (%s - 1) * %s", view->dimensions[i].size_text,
                view->dimensions[i].stride_text);
  text_add(code, ");\n");
  return FORMAT(t, "weft_b%d", view->index);
}

static bool is_object(const Storage *storage) {
  return storage->is_object ||
         (storage->is_derived && storage->variable && c_is_aggregate(storage->variable->type));
}

// Whether `restrict` on the pointer to `a` excludes `b`, since `b` cannot be based on that pointer.
static bool is_excluded_by_restrict(const Storage *a, const Storage *b) {
  if (!a->variable || !b->variable || a->is_object || !a->variable->is_restrict) return false;
  return is_object(b) || b->variable->is_restrict ||
         (b->variable->parameter_index >= 0 && !b->variable->is_assigned &&
          !b->variable->is_address_taken);
}

static bool are_disjoint(const View *a, const View *b) {
  const Storage *x = a->storage, *y = b->storage;
  if (x == y) return true;
  if (x->variable && x->variable == y->variable) return false;
  return (is_object(x) && is_object(y)) || is_excluded_by_restrict(x, y) ||
         is_excluded_by_restrict(y, x);
}

bool have_incompatible_types(Translator *t, CType *a, CType *b) {
  return t->options->has_strict_aliasing && a->size > 1 && b->size > 1 &&
         (a->kind != b->kind || a->size != b->size);
}

static void handle_untestable_pair(Translator *t, Footprint a, Footprint b) {
  Footprint cached = a.is_cached ? a : b;
  const char *reason =
      FORMAT(t,
             "'%s' may overlap '%s', and the entry cannot bound its subscripts; declare the "
             "pointers 'restrict'",
             (a.range ? b : a).view->storage->name, (a.range ? a : b).view->storage->name);
  if (have_incompatible_types(t, a.type, b.type)) return;
  if (cached.is_cached && cached.type->kind == C_TYPE_POINTER) reject_region(t, "%s", reason);
  if (cached.is_cached) restart_with_fact(t, "uncached", cached.view->key);
  t->kernel->overlap_reason = reason;
  restart_with_fact(t, "overlapping", "");
}

// Matrices whose rows were allocated in one loop are interleaved.
static const char *print_overlap_test(Translator *t, const Footprint *a, const Footprint *b) {
  const View *x = a->view->storage->row_table, *y = b->view->storage->row_table;
  const char *test = FORMAT(t, "weft_overlaps(%s, %s)", a->range, b->range);
  return x && y
             ? FORMAT(t, "%s && !weft_interleaves(&weft_t%d, &weft_t%d)", test, x->index, y->index)
             : test;
}

static void write_overlap_tests(Translator *t, const Footprint *footprints, int count, Text *code) {
  for (const Footprint *a = footprints; a < footprints + count; a++)
    for (const Footprint *b = footprints; b < a; b++) {
      if ((!a->is_written && !b->is_written) || are_disjoint(a->view, b->view) ||
          (t->kernel->overlap_reason && !a->is_cached && !b->is_cached))
        continue;
      if (a->range && b->range)
        text_printf(code, "  if (%s) return " FALL_BACK("arrays overlap") ";\n",
                    print_overlap_test(t, a, b));
      else
        handle_untestable_pair(t, *a, *b);
    }
}

void write_entry_tests(Translator *t, Text *code) {
  Footprint *footprints =
      ARENA_NEW(&t->arena, Footprint, t->views.count + t->cached_locations.count + 1);
  int count = 0;
  write_row_table_tests(t, code);
  write_requirements(t, code);
  const char *element_count = "0";
  FOR_EACH (entry, t->views) {
    const View *view = entry.value;
    if (!view->memref || !view->memref->first_use || !view->storage->address) continue;
    footprints[count++] =
        (Footprint){view, view->element, write_byte_range(t, view, code), view->is_written};
    element_count = FORMAT(
        t, "weft_max(%s, (weft_r%d.max - weft_r%d.min + 1) * %s / %ld)", element_count, view->index,
        view->index, view->rank ? view->dimensions[0].stride_text : "0", (long)view->element->size);
  }
  if (t->kernel->min_element_count)
    text_printf(code, "  if (%s < %ld) return " FALL_BACK("the arrays are small") ";\n",
                element_count, (long)t->kernel->min_element_count);
  FOR_EACH (location, t->cached_locations) {
    const char *range = location.address ? FORMAT(t, "weft_span(%s, %s + %ld)", location.address,
                                                  location.address, (long)location.type->size - 1)
                                         : FORMAT(t, "weft_t%d.pointers", location.view->index);
    footprints[count++] =
        (Footprint){location.view, location.type, range, location.is_written, true};
  }
  write_overlap_tests(t, footprints, count, code);
}
