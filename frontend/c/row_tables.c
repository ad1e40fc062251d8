// Arrays of row pointers, as in `double **a`. The kernel takes `a[i][j]` for an element of a
// strided matrix and never reads a pointer; the entry tests that the rows in use are evenly spaced.
#include "frontend/c/translator.h"

Operand load_row_pointer(Translator *t, Operand address, CType *type) {
  View *table = address.view;
  const char *name = table->storage->name;
  int64_t element_size = type->element->size;
  if (table->rank != 1 || !table->storage->address || element_size <= 0 ||
      t->options->is_whole_function)
    reject_region(t, "the pointer that is loaded from '%s' is not the same throughout the region",
                  name);
  // A row with a constant subscript must not become a storage of its own.
  if (!has_fact(t, "table", table->key)) restart_with_fact(t, "table", table->key);
  const char *variable = FORMAT(t, "weft_t%d", table->index);
  Storage *rows =
      get_derived_storage(t, FORMAT(t, "%s.base", variable), FORMAT(t, "*%s", name), nullptr);
  if (!rows->row_table) vec_push(&t->cached_locations, (CachedLocation){table, type});
  rows->row_table = table;
  Dimension dimensions[] = {{DYNAMIC, DYNAMIC, nullptr, FORMAT(t, "%s.pitch", variable)},
                            {DYNAMIC, element_size, FORMAT(t, "%s.length", variable),
                             FORMAT(t, "%ld", (long)element_size)}};
  return make_row_pointer(t, rows, dimensions, address.subscripts[0], type);
}

// Defines the range of one subscript over all accesses through `table`, and returns its name.
static const char *write_table_range(Translator *t, const View *table, int dim, Text *code) {
  const char *name = FORMAT(t, "weft_t%d_%s", table->index, dim ? "columns" : "rows");
  text_printf(code, "  weft_range %s = weft_span(0, -1);\n", name);
  FOR_EACH (access, t->accesses) {
    if (access.view->storage->row_table != table || access.op->erased) continue;
    AffineExpr *subscript = access.subscripts[dim];
    const char *range = subscript ? print_expr_range(t, access.domain, subscript) : nullptr;
    t->b.loc = access.op->loc;
    if (!range)
      reject_region(t, "a subscript of the row pointers '%s' is not affine", table->storage->name);
    write_range_update(t, access.domain, name, range, code);
  }
  return name;
}

void write_row_table_tests(Translator *t, Text *code) {
  FOR_EACH (location, t->cached_locations) {
    if (location.address) continue;
    const View *table = location.view;
    const char *rows = write_table_range(t, table, 0, code),
               *columns = write_table_range(t, table, 1, code);
    // Strides count the scalars of an element, whose sizes divide both its own and 8.
    int64_t element_size = location.type->element->size;
    text_printf(code,
                "  weft_table weft_t%d;\n"
                "  if (!weft_read_table(&weft_t%d, %s + %ld, %s, %s, %s, %ld, %ld, &weft_page))\n"
                "    return " FALL_BACK("rows are not evenly spaced") ";\n",
                table->index, table->index, table->storage->address, (long)table->offset,
                table->dimensions[0].stride_text, rows, columns, (long)element_size,
                (long)gcd(element_size, 8));
  }
}
