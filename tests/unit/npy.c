#include "frontend/data/npy.h"
#include "backend/runtime/random.h"
#include "frontend/data/summary.h"
#include "tests/support/unit.h"
#include <string.h>

static const char big_endian_data[] = {0, 1, 0, 2, 0, 3, 0, 4, 1, 0, -1, -2};
static const char big_endian_header[] =
    "{'descr': '>i2', 'fortran_order': False, 'shape': (2, 3), }\n";

static void add_file(Text *file, int version, const char *header) {
  text_add(file, "\x93NUMPY");
  text_add_bytes(file, (char[]){(char)version, 0, (char)strlen(header), 0, 0, 0},
                 version == 1 ? 4 : 6);
  text_add(file, header);
  text_add_bytes(file, big_endian_data, sizeof big_endian_data);
}

// `expected` is part of the summary, or of the error message.
static void check_decoding(int version, const char *header, const char *expected) {
  Context *ctx = test_context();
  SCOPED_ARENA arena = {};
  SCOPED_TEXT file = {};
  SCOPED_TEXT summary = {};
  add_file(&file, version, header);
  Datum datum;
  const char *problem = npy_decode(ctx, file.bytes, file.size, &arena, &datum);
  if (problem)
    text_add(&summary, problem);
  else
    text_add_summary(&summary, &datum);
  if (!strstr(text_get_string(&summary), expected))
    fail_msg("%s gives: %s", header, text_get_string(&summary));
  context_free(ctx);
}

static void reads_each_order_and_version(void **state) {
  for (int version = 1; version <= 3; version++)
    check_decoding(version, big_endian_header, "2x3xi16 [1, 2, 3, 4, 256, -2]");
  check_decoding(1, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}",
                 "[1, 3, 256, 2, 4, -2]");
  check_decoding(1, "{\"shape\":(6L,),\"descr\":\"<u2\",\"fortran_order\":False}",
                 "6xi16 [256, 512, 768, 1024, 1, -257]");
  check_decoding(1, "{'descr': '|b1', 'fortran_order': False, 'shape': (12,)}",
                 "[false, true, false, true,");
}

static void ignores_bytes_after_first_array(void **state) {
  check_decoding(1, "{'descr': '>i2', 'fortran_order': False, 'shape': (2,)}", "2xi16 [1, 2]");
}

static void refuses_malformed_headers(void **state) {
  check_decoding(4, big_endian_header, "version, 4,");
  check_decoding(1, "{'descr': '>i2', 'fortran_order': False, 'shape': (2, 4)}",
                 "12 bytes of data, but its shape needs 16");
  check_decoding(1, "{'descr': '>i2', 'fortran_order': False, 'shape': (-2, -3)}",
                 "shape is malformed");
  check_decoding(1, "{'descr': '>i2', 'fortran_order': False, 'shape': (4294967296, 4294967296)}",
                 "too large");
  check_decoding(1, "{'descr': '<c32', 'fortran_order': False, 'shape': ()}", "'<c32'");
  check_decoding(1, "{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (3,)}", "records");
  check_decoding(1, "{'descr': '<f4', 'shape': (3,)}", "lacks");
}

static void survives_corruption(void **state) {
  Context *ctx = test_context();
  SCOPED_ARENA arena = {};
  uint64_t random = 0;
  for (int round = 0; round < 5000; round++) {
    SCOPED_TEXT file = {};
    add_file(&file, 1 + round % 2, big_endian_header);
    Datum datum;
    assert_non_null(npy_decode(ctx, file.bytes, round % file.size, &arena, &datum));
    file.bytes[random_draw_below(&random, file.size)] = (char)random_draw(&random);
    if (!npy_decode(ctx, file.bytes, file.size, &arena, &datum))
      assert_in_range(datum_count_scalars(&datum) * type_get_storage_size(datum.element), 0,
                      sizeof big_endian_data);
  }
  context_free(ctx);
}

static void reads_what_it_writes(void **state) {
  Context *ctx = test_context();
  SCOPED_ARENA arena = {};
  Types elements = TYPES(type_get_int(ctx, 1), type_get_int(ctx, 5), type_get_index(ctx),
                         type_get_float(ctx, TYPE_F16), type_get_float(ctx, TYPE_F64));
  FOR_EACH (element, elements) {
    Type *type =
        type_get_memref(INTS(2, 3), element, attr_get_strided(ctx, INTS(1, 4), 2), nullptr);
    Datum written, read;
    assert_true(datum_new(&arena, type, type->shape, &written));
    for (int i = 0; i < 6; i++) datum_set(&written, i, scalar_wrap(element, i - 3));
    SCOPED_TEXT file = {};
    npy_encode(&written, &file);
    assert_null(npy_decode(ctx, file.bytes, file.size, &arena, &read));
    assert_true(ints_equal(datum_get_shape(&read), type->shape));
    for (int i = 0; i < 6; i++) assert_int_equal(datum_get(&read, i), datum_get(&written, i));
  }
  context_free(ctx);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_each_order_and_version),
      cmocka_unit_test(ignores_bytes_after_first_array),
      cmocka_unit_test(refuses_malformed_headers),
      cmocka_unit_test(survives_corruption),
      cmocka_unit_test(reads_what_it_writes),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
