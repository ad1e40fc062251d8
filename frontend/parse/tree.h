// From text to the leaves of its syntax tree.
#pragma once
#include "ir/syntax/tokens.h"

typedef VEC(Token) TokenVec;

typedef struct {
  const char *text;
  size_t size;
  TokenVec tokens;       // placed within the chunk, whose first line is 0
  bool ends_among_terms; // with a token that is in no type or attribute
  bool is_truncated;     // after very many errors
} Chunk;

// Parses the text with Tree-sitter and lists the leaves. A syntax error is left for their reader,
// which knows what it expected. Returns false if the library does not support the grammar's ABI.
bool collect_leaves(Chunk *chunk);
