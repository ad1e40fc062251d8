// The pieces of an op that have been read so far.
#pragma once
#include "ir/syntax/format_elements.h"

typedef struct {
  OperandRefVec refs; // none for results
  TypeVec types;
  bool lists_types; // the text must give one type for each operand
} ParsedGroup;

struct ParsedOp {
  Parser *parser;
  const OpDef *def;
  Location loc;
  int num_operand_groups, num_result_groups;
  // Each list is preceded by a group at ALL_GROUPS, for what is not divided among the others.
  ParsedGroup *operands, *results;
  NamedAttrVec attrs;
  RegionVec regions;
  RegionVec written_regions;
  BlockVec successors;
};

void parsed_init(ParsedOp *op, Parser *p, const OpDef *def, Location loc);
void parsed_free(ParsedOp *op);
ParsedGroup *parsed_get_group(ParsedOp *op, PartRef part);
// Returns the op in no block, or null after an error.
Op *parsed_finish(ParsedOp *op);
