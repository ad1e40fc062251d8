// What the files of the linalg dialect share.
#pragma once
#include "ir/dialects/linalg/linalg.h"
#include "ir/syntax/format.h"

// The loops of a structured op, and how they index each operand.
typedef struct {
  MapVec maps;
  IntVec is_reduction;
} Indexing;

// The `data` of a structured op's row.
typedef struct {
  // Returns false, with an error, if the op's attributes describe no loop nest.
  bool (*describe)(Op *op, Indexing *indexing);
  // The loops, one letter each and in capitals if they reduce, and then each operand's indices:
  // "mnK mK Kn mn". `-` is a scalar. `(hR)` is h * stride + R * dilation.
  const char *loops;
  // The value to yield, in postfix: "c a' b' mul add". Letters are the operands' elements, and `'`
  // converts to the type of the last. Null if the op's text or kind gives the body.
  const char *body;
  int num_inputs;   // -1 for any number
  bool is_unsigned; // `'` converts as unsigned
} Family;

static inline const Family *get_family(const OpDef *def) { return def->data; }

bool describe_generic(Op *op, Indexing *indexing);
bool describe_named(Op *op, Indexing *indexing);
bool describe_pointwise(Op *op, Indexing *indexing);
bool describe_contract(Op *op, Indexing *indexing);
bool describe_elementwise(Op *op, Indexing *indexing);
bool describe_map(Op *op, Indexing *indexing);
bool describe_reduce(Op *op, Indexing *indexing);
bool describe_transpose(Op *op, Indexing *indexing);
bool describe_broadcast(Op *op, Indexing *indexing);
// The `indexing_maps` of a matmul-like op that is given none.
Attr *get_default_indexing_maps(Context *ctx, const OpDef *def);
Attr *get_identity_indexing_maps(Context *ctx, int rank, int count);

bool verify_structured(Op *op);
// Checks that there is one result of the same type for each tensor among the inits.
bool verify_destinations(Op *op, Values inits);
void structured_collect_effects(Op *op, EffectVec *effects);

// The type that the body sees of an operand.
Type *get_body_type(Type *operand);
// Gives the region a block that computes `program` (see Family.body) for operands of these types.
// Returns false, with an error, if they do not suit it.
bool build_named_body(Region *region, Location loc, const char *program, Types operands,
                      bool is_unsigned);
// The body of a linalg.elementwise.
const char *get_elementwise_program(Attr *kind);
int get_elementwise_arity(Attr *kind);

extern const EnumDef iterator_type_enum, type_fn_enum, elementwise_kind_enum;
extern const Directive generic_syntax, named_syntax, payload_syntax, relayout_syntax;
