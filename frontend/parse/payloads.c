#include "frontend/parse/payloads.h"
#include "ir/core/context.h"
#include "ir/support/file.h"
#include "ir/support/threads.h"
#include <stdatomic.h>
#include <stdlib.h>

enum { MIN_PAYLOAD_BYTES = 256, KEPT_BYTES = 3, SLICE_BYTES = 1 << 19, MAX_THREADS = 8 };

// The last character of the payload that starts at `first`, or null if none does.
static const char *find_payload_end(const char *text, const char *first, const char *end) {
  static const char opener[] = "dense<";
  size_t size = (size_t)(end - first), opener_size = strlen(opener);
  if (size < MIN_PAYLOAD_BYTES) return nullptr;
  if (!memcmp(first, "\"0x", 3)) return memchr(first + 1, '"', size - 1);
  if (*first != '[' || first - text < (ptrdiff_t)opener_size ||
      memcmp(first - opener_size, opener, opener_size) != 0)
    return nullptr;
  const char *last = first;
  while (last + 1 < end && !strchr("<>\"/\n", last[1])) last++;
  return last + 1 < end && last[1] == '>' ? last : nullptr;
}

void cut_payloads(const char *text, size_t size, PayloadVec *payloads, Text *skeleton) {
  const char *copied = text, *end = text + size;
  for (const char *c = text; c < end; c++) {
    const char *last = *c == '"' || *c == '[' ? find_payload_end(text, c, end) : nullptr;
    if (!last) continue;
    if (last - c >= MIN_PAYLOAD_BYTES) {
      text_add_bytes(skeleton, copied, (size_t)(c + KEPT_BYTES - copied));
      vec_push(payloads, (Payload){c, (uint32_t)skeleton->size - KEPT_BYTES,
                                   (uint32_t)(last - c - KEPT_BYTES)});
      copied = last;
    }
    c = last;
  }
  if (payloads->count) text_add_bytes(skeleton, copied, (size_t)(end - copied));
}

bool match_payloads(const PayloadVec *payloads, const char *skeleton, TokenVec *tokens) {
  int matched_count = 0, shifted_line = 0, shift = 0;
  bool is_in_metadata = false;
  // The text of a type or of another dialect's attribute is used as a whole.
  const Token *span_end = tokens->items;
  for (Token *token = tokens->items + 1; token < tokens->items + tokens->count; token++) {
    if (token->line != shifted_line) shift = 0;
    token->column += shift;
    span_end = MAX(span_end, token + token->span);
    if (token->size == 3 && token->kind == TOKEN_PUNCTUATION)
      is_in_metadata = !memcmp(skeleton + token->start, "{-#", 3);
    if (matched_count == payloads->count || token->start != payloads->items[matched_count].start)
      continue;
    bool is_elements = token->kind == TOKEN_ELEMENTS && token[-1].kind == TOKEN_DENSE;
    if (token < span_end || !(is_elements || (token->kind == TOKEN_STRING && is_in_metadata)))
      return false;
    shifted_line = token->line;
    shift += (int)payloads->items[matched_count++].removed_size;
  }
  return matched_count == payloads->count;
}

static int compare_starts(const void *left, const void *right) {
  return (int)((const Payload *)left)->start - (int)((const Payload *)right)->start;
}

const char *get_original_text(Parser *p, const PayloadVec *payloads, const Token *token,
                              size_t *size) {
  const Payload *payload = payloads->count
                               ? bsearch(&(Payload){.start = token->start}, payloads->items,
                                         (size_t)payloads->count, sizeof(Payload), compare_starts)
                               : nullptr;
  *size = token->size + (payload ? payload->removed_size : 0);
  return payload ? payload->text : token_get_text(p, token);
}

typedef uint8_t Digits [[gnu::vector_size(16)]];
typedef uint16_t DigitPairs [[gnu::vector_size(16)]];
typedef uint8_t DecodedBytes [[gnu::vector_size(8)]];

// Clears the lanes of `valid` at which `digits` has no hex digit.
static DecodedBytes decode_digits(Digits digits, Digits *valid) {
  Digits is_decimal = (Digits)(digits - '0' < 10), is_letter = (Digits)((digits | ' ') - 'a' < 6);
  *valid &= is_decimal | is_letter;
  DigitPairs pairs = (DigitPairs)((digits & 15) + (is_letter & 9));
  return __builtin_convertvector(pairs << 4 | pairs >> 8, DecodedBytes);
}

typedef struct {
  const char *digits;
  char *bytes; // with room for a last DecodedBytes
  size_t byte_count;
  atomic_bool is_invalid;
} HexJob;

static void decode_slice(void *shared, int index) {
  HexJob *job = shared;
  size_t done = (size_t)index * SLICE_BYTES, end = MIN(done + SLICE_BYTES, job->byte_count);
  const char *digits = job->digits;
  char *bytes = job->bytes;
  Digits block, valid = ~(Digits){};
  DecodedBytes decoded;
  for (; done + sizeof decoded <= end; done += sizeof decoded) {
    memcpy(&block, digits + 2 * done, sizeof block);
    decoded = decode_digits(block, &valid);
    memcpy(bytes + done, &decoded, sizeof decoded);
  }
  if (done < end) {
    block = (Digits){} + '0';
    memcpy(&block, digits + 2 * done, 2 * (end - done));
    decoded = decode_digits(block, &valid);
    memcpy(bytes + done, &decoded, sizeof decoded);
  }
  if (memchr(&valid, 0, sizeof valid)) job->is_invalid = true;
}

const char *intern_hex(Context *ctx, const char *digits, size_t size) {
  if (size < 2 || size % 2 || digits[0] != '0' || digits[1] != 'x') return nullptr;
  size_t byte_count = size / 2 - 1;
  char *bytes = arena_alloc(&ctx->arena, byte_count + sizeof(DecodedBytes));
  advise_huge_pages(bytes, byte_count);
  HexJob job = {digits + 2, bytes, byte_count};
  run_jobs((int)(byte_count / SLICE_BYTES) + 1, MAX_THREADS, decode_slice, &job);
  if (job.is_invalid) return nullptr;
  // As intern_bytes, without its copy.
  MapEntry *entry = map_entry_bytes(&ctx->interned, bytes, byte_count);
  if (!entry->value) entry->value = bytes;
  return entry->value;
}
