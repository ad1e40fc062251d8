// Scalar expressions over the loops of a kernel. They are interned: equal means the same pointer.
#pragma once
#include "ir/dialects/dialects.h"

// An op may have MAX_OP_LOOPS loops. The others are for splitting them.
enum { MAX_OP_LOOPS = 10, MAX_LOOPS = 14, MAX_EXPRESSION_OPERANDS = 3 };

// One bit for each loop.
typedef uint32_t LoopSet;
static inline LoopSet get_loop_bit(int loop) { return 1U << loop; }

// constant + the sum of factors[i] * loop i
typedef struct {
  int64_t constant, factors[MAX_LOOPS];
} Linear;
Linear linear_from_loop(int loop);
// a + b * factor
Linear linear_add(Linear a, Linear b, int64_t factor);
LoopSet linear_get_loops(const Linear *linear);

// An index for each dimension of a tensor, or a replacement for each loop.
typedef struct {
  Linear items[MAX_LOOPS];
} IndexMap;
IndexMap make_identity_map();

typedef struct Node Node;

typedef enum {
  BUFFER_INPUT,
  BUFFER_OUTPUT,
  BUFFER_TEMPORARY,
  BUFFER_PRIVATE, // to one slice of a stage
  BUFFER_CONSTANT,
} BufferKind;

// Flat storage.
typedef struct {
  BufferKind kind;
  Type *element;
  int64_t element_count;
  Value *tensor;     // of an input or output
  const char *bytes; // of a constant; null once they have been freed
  int user_count;    // of kernels
  bool owns_bytes;
  bool was_read_forwards; // by the last product that streamed it
} Buffer;

typedef enum {
  EXPRESSION_CONSTANT,    // bits
  EXPRESSION_SCALAR,      // value, which is defined outside the graph
  EXPRESSION_INDEX,       // linear
  EXPRESSION_SLICE_INDEX, // of level `bits` of the kernel's stage
  EXPRESSION_ACCUMULATOR, // of the kernel's reduction
  EXPRESSION_OP,          // def, attrs, operands
  EXPRESSION_ELEMENT,     // node, indices; operand i is added to the index of gathered_dims[i]
  EXPRESSION_LOAD,        // buffer, at linear plus the operand, if there is one
} ExpressionKind;

typedef struct Expression Expression;
struct Expression {
  ExpressionKind kind;
  int operand_count;
  Type *type;
  const Expression *operands[MAX_EXPRESSION_OPERANDS];
  Scalar bits;
  Value *value;
  const OpDef *def;
  Attr *attrs; // a dictionary, or null
  Node *node;
  const IndexMap *indices;
  int gathered_dims[MAX_EXPRESSION_OPERANDS];
  // Dimensions that must be contiguous with the next one, whose index also covers theirs.
  LoopSet collapsed_dims;
  Buffer *buffer;
  Linear linear;
  // These are derived from the others.
  LoopSet loops;
  int tree_size; // saturates
  bool is_constant, uses_accumulator, reads_variables;
};
typedef SPAN(const Expression *) Expressions;
typedef VEC_OF(const Expression *, Expressions) ExpressionVec;

// Owns expressions.
typedef struct {
  Context *ctx;
  Arena arena;
  Map interned;
} ExpressionPool;

const Expression *intern_expression(ExpressionPool *pool, Expression fields);
const Expression *make_constant(ExpressionPool *pool, Type *type, Scalar bits);
const Expression *make_float(ExpressionPool *pool, Type *type, double value);
const Expression *make_index(ExpressionPool *pool, Linear linear);
const Expression *make_slice_index(ExpressionPool *pool, int level);
const Expression *make_accumulator(ExpressionPool *pool, Type *type);
const Expression *make_binary(ExpressionPool *pool, const OpDef *def, const Expression *left,
                              const Expression *right);
const Expression *make_element(ExpressionPool *pool, Node *node, const IndexMap *indices);
const Expression *make_load(ExpressionPool *pool, Buffer *buffer, Linear address);
// Adds `index * factor` to the address of `load`.
const Expression *offset_load(ExpressionPool *pool, const Expression *load, const Expression *index,
                              int64_t factor);

static inline bool is_op(const Expression *expression, const OpDef *def) {
  return expression->def == def;
}
static inline bool depends_on(const Expression *expression, int loop) {
  return expression->loops & get_loop_bit(loop);
}

// Appends the distinct subexpressions that are not in `visited`, operands first. Accepts null.
void collect_subexpressions(const Expression *expression, Map *visited, ExpressionVec *found);

// Rebuilds an expression from its leaves up, passing each subexpression through `rewrite`.
typedef struct Rewriter {
  ExpressionPool *pool;
  const Expression *(*rewrite)(struct Rewriter *self, const Expression *expression);
  const void *data;
} Rewriter;
// Accepts null.
const Expression *rewrite_expression(Rewriter rewriter, const Expression *expression);

// Loop i becomes loops.items[i], plus addends[i] if that is not null. Elements take no addends.
typedef struct {
  IndexMap loops;
  const Expression *addends[MAX_LOOPS];
} Substitution;
Rewriter make_substituter(ExpressionPool *pool, const Substitution *substitution);
const Expression *replace_subexpression(ExpressionPool *pool, const Expression *expression,
                                        const Expression *from, const Expression *to);
