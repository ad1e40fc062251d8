// The tokens of a whole text.
#pragma once
#include "frontend/parse/tree.h"
#include "ir/core/limits.h"

// A chunk is parsed at once, so this bounds the memory of its tree.
enum { MAX_CHUNK_TOKENS = MAX_TOKENS / 2 };

typedef enum {
  TOKENS_ALL,
  TOKENS_FIRST,           // the rest is left out, after very many errors
  TOKENS_TOO_MANY,        // past MAX_TOKENS or MAX_CHUNK_TOKENS; none are listed
  TOKENS_UNSUPPORTED_ABI, // the Tree-sitter library refuses the grammar; none are listed
} TokenizeStatus;

// Lists them between two TOKEN_ENDs.
TokenizeStatus tokenize_chunk(const char *text, size_t size, int first_line, TokenVec *tokens);
// The same, in chunks of at least `chunk_bytes`. The tokens of a valid text do not depend on it.
TokenizeStatus tokenize_in_chunks(size_t chunk_bytes, const char *text, size_t size, int first_line,
                                  TokenVec *tokens);
