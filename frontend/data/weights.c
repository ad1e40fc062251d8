#include "frontend/data/weights.h"
#include "backend/runtime/random.h"
#include "ir/ir.h"
#include "ir/syntax/printer.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The limit of compiled code on all globals together.
static const int64_t max_total_bytes = INT32_MAX;

static bool lacks_data(Module *module, Attr *attr) {
  return attr->kind == ATTR_RESOURCE && type_is_scalar(attr->type->element) &&
         type_has_static_shape(attr->type) &&
         !(module->resources && attrs_find(module->resources->entries, attr->bytes));
}

// Activations stay finite and normal: a vector may be a variance, so it is near 1, and a matrix is
// scaled by its fan-in. An integer may be an index, so it is 0 or 1.
static Attr *generate_elements(Attr *resource, uint64_t seed) {
  Type *type = resource->type, *element = type->element;
  int64_t count = type_count_elements(type), element_size = type_get_storage_size(element);
  const char *identity = attr_to_text(resource);
  uint64_t random = XXH3_64bits_withSeed(identity, strlen(identity), seed), bits = 0;
  bool is_matrix = type_get_rank(type) > 1 && count > type->shape.items[0];
  double scale = is_matrix ? 2 * sqrt((double)type->shape.items[0] / (double)count) : 1;
  char *bytes = must_calloc((size_t)count, (size_t)element_size);
  for (int64_t i = 0; i < count; i++) {
    bits = i % 4 ? bits >> 16 : random_draw(&random);
    double centered = (double)(bits & UINT16_MAX) * 0x1p-16 - 0.5;
    scalar_store(element, bytes + i * element_size,
                 type_is_float(element) ? scalar_from_double(element, scale * centered + !is_matrix)
                                        : scalar_wrap(element, bits & 1));
  }
  Attr *dense = attr_get(
      (struct Attr){type->ctx, ATTR_DENSE, type, .bytes = bytes, (size_t)(count * element_size)});
  free(bytes);
  return dense;
}

bool fill_missing_weights(Module *module, uint64_t seed) {
  SCOPED_MAP generated = {};
  int64_t total_bytes = 0;
  WALK (op, module->root)
    FOR_EACH (attr, op->attrs) {
      if (!lacks_data(module, attr.value)) continue;
      Type *type = attr.value->type;
      if (!map_get(&generated, attr.value)) {
        total_bytes = size_add(
            total_bytes, size_mul(type_count_elements(type), type_get_storage_size(type->element)));
        if (total_bytes == DYNAMIC || total_bytes > max_total_bytes)
          return report_error_at(module->ctx, op->loc,
                                 "the resources without data exceed the limit of 2 GB");
        if (!generated.count)
          warn_once_at(module->ctx, op->loc,
                       "the file has no data for the resource '%s'; it and any others like it are "
                       "filled with seeded random data",
                       attr.value->bytes);
        map_set(&generated, attr.value, generate_elements(attr.value, seed));
      }
      op_set_attr(op, attr.name, map_get(&generated, attr.value));
    }
  return true;
}
