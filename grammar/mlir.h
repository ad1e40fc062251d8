// The parser that Tree-sitter generates from grammar.js.
#pragma once
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_mlir();
