// Payloads: the long hex strings and number lists that hold a model's weights. They are cut out of
// the text before Tree-sitter parses it, and decoded directly from the caller's copy.
#pragma once
#include "frontend/parse/chunks.h"

typedef struct {
  const char *text; // in the original, from its `"` or `[`
  uint32_t start;   // of what remains of it in the skeleton
  uint32_t removed_size;
} Payload;
typedef VEC(Payload) PayloadVec;

// Lists the candidates for payloads in `text`. If there are any, writes the rest to `skeleton`.
void cut_payloads(const char *text, size_t size, PayloadVec *payloads, Text *skeleton);
// Gives `tokens`, which are the skeleton's, their original columns. Returns false if a candidate is
// neither the elements of a `dense<...>` nor a resource; the original must then be tokenized.
bool match_payloads(const PayloadVec *payloads, const char *skeleton, TokenVec *tokens);
// The original text of `token`, with its length in `size`.
const char *get_original_text(Parser *p, const PayloadVec *payloads, const Token *token,
                              size_t *size);
// The interned bytes of `0x12AB`, of which there are `size / 2 - 1`. Null for any other text.
const char *intern_hex(Context *ctx, const char *digits, size_t size);
