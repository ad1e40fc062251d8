#include "frontend/data/npy.h"
#include "frontend/data/summary.h"
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = 6, VERSION_SIZE = 2, HEADER_ALIGNMENT = 64 };

// The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
typedef struct {
  const char *next, *end;
  const char *descr;
  int descr_size, rank;
  int64_t sizes[DATUM_MAX_RANK];
  bool is_fortran, has_order, has_shape;
} Header;

static bool accept_text(Header *h, const char *word) {
  while (h->next < h->end && isspace((unsigned char)*h->next)) h->next++;
  size_t size = strlen(word);
  if ((size_t)(h->end - h->next) < size || memcmp(h->next, word, size) != 0) return false;
  h->next += size;
  return true;
}

static bool read_string(Header *h, const char **text, int *size) {
  if (!accept_text(h, "'") && !accept_text(h, "\"")) return false;
  const char *close = memchr(h->next, h->next[-1], (size_t)(h->end - h->next));
  if (!close) return false;
  *text = h->next;
  *size = (int)(close - h->next);
  h->next = close + 1;
  return true;
}

static bool read_size(Header *h, int64_t *size) {
  accept_text(h, "");
  const char *first = h->next;
  for (*size = 0; h->next < h->end && isdigit((unsigned char)*h->next); h->next++)
    *size = size_add(size_mul(*size, 10), *h->next - '0');
  bool has_digits = h->next > first;
  accept_text(h, "L");
  return has_digits && *size != DYNAMIC;
}

static const char *read_shape(Header *h) {
  h->has_shape = accept_text(h, "(");
  for (h->rank = 0; h->has_shape && !accept_text(h, ")"); accept_text(h, ",")) {
    if (h->rank == DATUM_MAX_RANK) return "it has too many dimensions";
    h->has_shape = read_size(h, &h->sizes[h->rank++]);
  }
  return h->has_shape ? nullptr : "its shape is malformed";
}

static const char *read_entry(Header *h) {
  const char *key = nullptr;
  int size = 0;
  if (!read_string(h, &key, &size) || !accept_text(h, ":")) return "its header is malformed";
#define KEY_IS(name) (size == strlen(name) && !memcmp(key, name, strlen(name)))
  if (KEY_IS("shape")) return read_shape(h);
  if (KEY_IS("descr"))
    return read_string(h, &h->descr, &h->descr_size) ? nullptr : "its elements are records";
  if (!KEY_IS("fortran_order")) return "its header has an unknown key";
  h->is_fortran = accept_text(h, "True");
  h->has_order = h->is_fortran || accept_text(h, "False");
  return h->has_order ? nullptr : "its fortran_order is neither True nor False";
}

static const char *read_header(Header *h) {
  if (!accept_text(h, "{")) return "its header is malformed";
  for (; !accept_text(h, "}"); accept_text(h, ",")) {
    const char *error_message = read_entry(h);
    if (error_message) return error_message;
  }
  return h->descr && h->has_order && h->has_shape
             ? nullptr
             : "its header lacks descr, fortran_order or shape";
}

// The bytes of a complex element; 0 for any other.
static int get_complex_size(const Header *h) {
  if (h->descr_size == 3 && !memcmp(h->descr + 1, "c8", 2)) return 8;
  return h->descr_size == 4 && !memcmp(h->descr + 1, "c16", 3) ? 16 : 0;
}

static Type *get_element_type(Context *ctx, const Header *h) {
  if (!h->descr_size || !h->descr[0] || !strchr("<>|=", h->descr[0])) return nullptr;
  if (get_complex_size(h))
    return type_get_float(ctx, get_complex_size(h) == 8 ? TYPE_F32 : TYPE_F64);
  if (h->descr_size != 3) return nullptr;
  char kind = h->descr[1];
  int size = h->descr[2] - '0';
  if (size != 1 && size != 2 && size != 4 && size != 8) return nullptr;
  if (kind == 'i' || kind == 'u') return type_get_int(ctx, 8 * size);
  if (kind == 'b' && size == 1) return type_get_int(ctx, 1);
  if (kind == 'V' && size == 2) return type_get_float(ctx, TYPE_BF16);
  if (kind != 'f' || size == 1) return nullptr;
  return type_get_float(ctx, size == 2 ? TYPE_F16 : size == 4 ? TYPE_F32 : TYPE_F64);
}

static void copy_elements(const Header *h, const char *elements, Datum *datum) {
  Datum stored = *datum;
  stored.data = (char *)elements;
  int part_count = get_complex_size(h) ? 2 : 1;
  for (int d = 0; h->is_fortran && d < h->rank - (part_count - 1); d++)
    stored.strides[d] = d ? size_mul(stored.strides[d - 1], h->sizes[d - 1]) : part_count;
  datum_assign(datum, &stored);
  int64_t size = type_get_storage_size(datum->element), count = datum_count_scalars(datum);
  bool is_swapped = h->descr[0] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
  for (int64_t i = 0; i < count && (is_swapped || type_is_bool(datum->element)); i++) {
    char *low = datum->data + i * size;
    if (type_is_bool(datum->element)) *low = (char)(*low != 0);
    for (char *high = low + size - 1; low < high; low++, high--) {
      char byte = *low;
      *low = *high;
      *high = byte;
    }
  }
}

const char *npy_decode(Context *ctx, const char *bytes, size_t size, Arena *arena, Datum *datum) {
  if (size < MAGIC_SIZE + VERSION_SIZE || memcmp(bytes, magic, MAGIC_SIZE) != 0)
    return "it is not a .npy file";
  int version = (unsigned char)bytes[MAGIC_SIZE];
  if (version < 1 || version > 3) return intern_printf(ctx, "its version, %d, is unknown", version);
  size_t start = MAGIC_SIZE + VERSION_SIZE + (version == 1 ? 2 : 4), length = 0;
  for (size_t i = start; size >= start && i-- > MAGIC_SIZE + VERSION_SIZE;)
    length = length << 8 | (unsigned char)bytes[i];
  if (size < start + length || length > INT32_MAX) return "it ends within its header";
  Header h = {bytes + start, bytes + start + length};
  const char *error_message = read_header(&h);
  if (error_message) return error_message;
  datum->element = get_element_type(ctx, &h);
  if (!datum->element)
    return intern_printf(
        ctx, "its elements, '%.*s', are not booleans or numbers with parts of up to 64 bits",
        MIN(h.descr_size, 16), h.descr);
  // The two parts of a complex number are a last dimension.
  if (get_complex_size(&h) && h.rank == DATUM_MAX_RANK) return "it has too many dimensions";
  if (get_complex_size(&h)) h.sizes[h.rank++] = 2;
  Ints shape = {h.sizes, h.rank};
  int64_t needed = datum_set_shape(datum, shape);
  if (needed == DYNAMIC) return "its shape is too large";
  // More arrays may follow: np.save appends to an open file, and np.load reads the first.
  if ((size_t)needed > size - start - length)
    return intern_printf(ctx, "it has %zu bytes of data, but its shape needs %" PRId64,
                         size - start - length, needed);
  if (!datum_new(arena, type_get_tensor(shape, datum->element), shape, datum))
    return "it is too large";
  copy_elements(&h, h.end, datum);
  return nullptr;
}

static void add_header(const Datum *datum, Type *element, Text *bytes) {
  SCOPED IntVec shape = {};
  SCOPED_TEXT header = {};
  datum_get_scalar_shape(datum, &shape);
  const char *kind = type_is_float(element)            ? "f"
                     : type_is_bool(element)           ? "b"
                     : element->signedness == UNSIGNED ? "u"
                                                       : "i";
  text_printf(&header, "{'descr': '%c%s%d', 'fortran_order': False, 'shape': (",
              __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', kind,
              (int)type_get_storage_size(element));
  FOR_EACH (size, shape) text_printf(&header, "%" PRId64 ", ", size);
  text_add(&header, "), }");
  while ((MAGIC_SIZE + VERSION_SIZE + 2 + header.size + 1) % HEADER_ALIGNMENT)
    text_add_char(&header, ' ');
  text_add_char(&header, '\n');
  text_add(bytes, magic);
  text_add_bytes(bytes, (unsigned char[]){1, 0, header.size & UINT8_MAX, header.size >> 8},
                 VERSION_SIZE + 2);
  text_add_bytes(bytes, header.bytes, header.size);
}

void npy_encode(const Datum *datum, Text *bytes) {
  Type *from = datum_get_scalar_type(datum), *to = from;
  if (from->kind == TYPE_BF16) to = type_get_float(from->ctx, TYPE_F32);
  if (from->kind == TYPE_INT && from->width > 1 && from->signedness != UNSIGNED)
    to = type_get_int(from->ctx, 8 * (int)type_get_storage_size(from));
  add_header(datum, to, bytes);
  for (int64_t i = 0, count = datum_count_scalars(datum); i < count; i++) {
    Scalar value = datum_get(datum, i), stored = 0;
    scalar_store(to, &stored, from->kind == TYPE_BF16 ? value << 16 : value);
    text_add_bytes(bytes, &stored, (size_t)type_get_storage_size(to));
  }
}
