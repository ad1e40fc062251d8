// Reads expressions and statements from libclang's cursors.
#include "frontend/c/reader.h"
#include <string.h>

enum { MAX_NESTING = 400 };

typedef VEC(CXCursor) CursorVec;

typedef struct {
  CReader *reader;
  CursorVec cursors;
  bool has_attribute; // one that libclang does not name, such as `cleanup`
} ChildList;

static enum CXChildVisitResult append_child(CXCursor cursor, CXCursor, CXClientData data) {
  ChildList *list = data;
  const Libclang *clang = &list->reader->clang;
  list->has_attribute |= cursor.kind == CXCursor_UnexposedAttr;
  if (!clang->isExpression(cursor.kind) && !clang->isStatement(cursor.kind) &&
      cursor.kind != CXCursor_VarDecl)
    return CXChildVisit_Recurse; // a typedef may have size expressions
  vec_push(&list->cursors, cursor);
  return CXChildVisit_Continue;
}

static void set_children(CReader *r, CNode *node, CNodes children) {
  node->children = (CNodes){
      children.count ? arena_copy(&r->file->arena, children.items, children.count * sizeof(CNode *))
                     : nullptr,
      children.count};
  FOR_EACH (child, children)
    if (child) {
      child->parent = node;
      node->flags |= child->flags;
    }
}
#define NODES(...) SPAN_LITERAL(CNodes, CNode *, __VA_ARGS__)

// Replaces the children of `node` by one new node that has them.
static void interpose_node(CReader *r, CNode *node, CNodeKind kind, CType *type) {
  CNode *inner = ARENA_NEW(&r->file->arena, CNode, 1);
  *inner = (CNode){kind, C_ADD, node->flags, type, .loc = node->loc};
  set_children(r, inner, node->children);
  set_children(r, node, NODES(inner));
}

static void fold_constant(CReader *r, CNode *node, CXCursor cursor) {
  CXEvalResult result = c_is_arithmetic(node->type) ? r->clang.Cursor_Evaluate(cursor) : nullptr;
  if (!result) return;
  CXEvalResultKind kind = r->clang.EvalResult_getKind(result);
  if (kind == (node->type->kind == C_TYPE_FLOAT ? CXEval_Float : CXEval_Int)) {
    *node = (CNode){C_CONSTANT, .type = node->type, .loc = node->loc, .begin = node->begin,
                    .end = node->end};
    if (kind == CXEval_Int) node->integer = r->clang.EvalResult_getAsLongLong(result);
    if (kind == CXEval_Float) node->real = r->clang.EvalResult_getAsDouble(result);
  }
  r->clang.EvalResult_dispose(result);
}

static void read_binary(CReader *r, CNode *node, CXCursor cursor) {
  static const COperation operations[CXBinaryOperator_Comma + 1] = {
#define ARITHMETIC(name, operation) \
  [CXBinaryOperator_##name] = (operation), [CXBinaryOperator_##name##Assign] = (operation)
      ARITHMETIC(Mul, C_MULTIPLY),
      ARITHMETIC(Div, C_DIVIDE),
      ARITHMETIC(Rem, C_REMAINDER),
      ARITHMETIC(Add, C_ADD),
      ARITHMETIC(Sub, C_SUBTRACT),
      ARITHMETIC(Shl, C_SHIFT_LEFT),
      ARITHMETIC(Shr, C_SHIFT_RIGHT),
      ARITHMETIC(And, C_BIT_AND),
      ARITHMETIC(Xor, C_BIT_XOR),
      ARITHMETIC(Or, C_BIT_OR),
      [CXBinaryOperator_LT] = C_LESS,
      [CXBinaryOperator_GT] = C_GREATER,
      [CXBinaryOperator_LE] = C_LESS_EQUAL,
      [CXBinaryOperator_GE] = C_GREATER_EQUAL,
      [CXBinaryOperator_EQ] = C_EQUAL,
      [CXBinaryOperator_NE] = C_NOT_EQUAL,
      [CXBinaryOperator_LAnd] = C_LOGICAL_AND,
      [CXBinaryOperator_LOr] = C_LOGICAL_OR,
      [CXBinaryOperator_Comma] = C_COMMA};
  enum CXBinaryOperatorKind kind = r->clang.getCursorBinaryOperatorKind(cursor);
  bool assigns = kind >= CXBinaryOperator_Assign && kind < CXBinaryOperator_Comma;
  node->kind = assigns ? C_ASSIGNMENT : C_BINARY;
  node->operation = operations[kind];
  if (assigns) node->flags |= C_HAS_SIDE_EFFECT;
}

static void read_unary(CReader *r, CNode *node, CXCursor cursor) {
  static const struct {
    CNodeKind kind;
    COperation operation;
    unsigned flags;
  } rows[CXUnaryOperator_Coawait + 1] = {
      [CXUnaryOperator_PostInc] = {C_INCREMENT, C_ADD, C_HAS_SIDE_EFFECT},
      [CXUnaryOperator_PostDec] = {C_INCREMENT, C_SUBTRACT, C_HAS_SIDE_EFFECT},
      [CXUnaryOperator_PreInc] = {C_INCREMENT, C_ADD, C_HAS_SIDE_EFFECT},
      [CXUnaryOperator_PreDec] = {C_INCREMENT, C_SUBTRACT, C_HAS_SIDE_EFFECT},
      [CXUnaryOperator_AddrOf] = {C_ADDRESS},
      [CXUnaryOperator_Deref] = {C_DEREFERENCE, .flags = C_DEREFERENCES},
      [CXUnaryOperator_Plus] = {C_UNARY},
      [CXUnaryOperator_Extension] = {C_UNARY},
      [CXUnaryOperator_Minus] = {C_UNARY, C_SUBTRACT},
      [CXUnaryOperator_Not] = {C_UNARY, C_BIT_NOT},
      [CXUnaryOperator_LNot] = {C_UNARY, C_LOGICAL_NOT}};
  enum CXUnaryOperatorKind kind = r->clang.getCursorUnaryOperatorKind(cursor);
  node->kind = rows[kind].kind;
  node->operation = rows[kind].operation;
  node->flags |= rows[kind].flags;
  node->is_postfix = kind <= CXUnaryOperator_PostDec;
}

static void read_reference(CReader *r, CNode *node, CXCursor cursor) {
  CXCursor declaration = r->clang.getCursorReferenced(cursor);
  if (declaration.kind == CXCursor_FunctionDecl) {
    c_read_function(r, declaration)->is_address_taken = true;
    node->description = "a function pointer";
  } else if (declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl) {
    node->kind = C_VARIABLE;
    node->variable = c_read_variable(r, declaration);
    vec_push(&node->variable->references, node);
  } else {
    fold_constant(r, node, cursor);
  }
}

static void read_member(CReader *r, CNode *node, CXCursor cursor) {
  CXCursor field = r->clang.getCursorReferenced(cursor);
  CXCursor record = r->clang.getCursorSemanticParent(field);
  int64_t bits = r->clang.Cursor_getOffsetOfField(field);
  node->description = "a bit-field, or a member of a union or of an anonymous struct";
  if (node->children.count != 1 || bits < 0 || record.kind != CXCursor_StructDecl ||
      r->clang.Cursor_isBitField(field) || r->clang.Cursor_isAnonymousRecordDecl(record))
    return;
  node->kind = C_MEMBER;
  node->integer = bits / 8;
  node->flags |= C_DEREFERENCES;
  CType *base = c_get_child(node, 0)->type;
  if (c_is_pointer_or_array(base)) interpose_node(r, node, C_DEREFERENCE, base->element);
}

// libclang omits the absent parts of a `for` header, so the semicolons tell which are present.
static void read_for(CReader *r, CNode *node) {
  CNode *parts[] = {nullptr, nullptr, nullptr, LAST(node->children)};
  const char *text = r->file->text;
  size_t position = node->begin;
  int part = C_LOOP_INIT;
  FOR_EACH (child, SLICE(node->children, 0, node->children.count - 1)) {
    for (; position < child->begin; position++) {
      if (text[position] == '#') position += strcspn(text + position, "\n");
      part += text[position] == ';';
    }
    parts[MIN(part, C_LOOP_INCREMENT)] = child;
    part += child->kind == C_DECLARATIONS;
    position = child->end;
  }
  set_children(r, node, (CNodes){parts, COUNT_OF(parts)});
}

static void read_loop(CReader *r, CNode *node, CXCursor cursor) {
  CNode *first = c_get_child(node, 0), *second = c_get_child(node, 1);
  if (!first || (!second && cursor.kind != CXCursor_ForStmt)) return;
  node->kind = C_LOOP;
  node->is_do_while = cursor.kind == CXCursor_DoStmt;
  if (cursor.kind == CXCursor_ForStmt)
    read_for(r, node);
  else if (node->is_do_while)
    set_children(r, node, NODES(nullptr, second, nullptr, first));
  else
    set_children(r, node, NODES(nullptr, first, nullptr, second));
  node->flags = (node->flags & ~(C_BREAKS | C_CONTINUES)) | C_HAS_LOOP;
}

// The operand of a cast, and the initializer of a declaration, follow the type's size expressions.
static void move_last_child_first(CReader *r, CNode *node, bool is_present) {
  SCOPED CNodeVec children = {};
  vec_push(&children, is_present ? LAST(node->children) : nullptr);
  vec_append(&children, SLICE(node->children, 0, node->children.count - is_present));
  set_children(r, node, children.span);
}

static void read_declaration(CReader *r, CNode *node, CXCursor cursor, bool has_attribute) {
  bool has_initializer = !r->clang.Cursor_isNull(r->clang.Cursor_getVarDeclInitializer(cursor));
  CVariable *variable = node->variable = c_read_variable(r, cursor);
  node->kind = C_DECLARATION;
  move_last_child_first(r, node, has_initializer && node->children.count);
  if (has_initializer || !variable->declaration) variable->declaration = node;
  // `cleanup`, `alias`, `section` or `used` may make other code access it.
  variable->is_address_taken |= has_attribute;
  if (has_attribute) node->description = "a variable with an attribute";
}

// libclang exposes no kind for an implicit conversion, which has the extent of its operand.
static bool is_implicit_cast(const CNode *node) {
  const CNode *operand = c_get_child(node, 0);
  return node->children.count == 1 && operand->begin == node->begin && operand->end == node->end;
}

static void read_expression(CReader *r, CNode *node, CXCursor cursor) {
  switch (cursor.kind) {
  case CXCursor_DeclRefExpr: return read_reference(r, node, cursor);
  case CXCursor_MemberRefExpr: return read_member(r, node, cursor);
  case CXCursor_UnaryOperator: return read_unary(r, node, cursor);
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator: return read_binary(r, node, cursor);
  case CXCursor_UnaryExpr: return fold_constant(r, node, cursor);
  case CXCursor_ConditionalOperator: node->kind = C_CONDITIONAL; return;
  case CXCursor_InitListExpr: node->kind = C_INITIALIZERS; return;
  case CXCursor_UnexposedExpr: node->kind = is_implicit_cast(node) ? C_CAST : C_UNSUPPORTED; return;
  case CXCursor_CStyleCastExpr:
  case CXCursor_CompoundLiteralExpr:
    node->is_explicit_cast = cursor.kind == CXCursor_CStyleCastExpr;
    node->kind = node->is_explicit_cast ? C_CAST : C_COMPOUND_LITERAL;
    return move_last_child_first(r, node, true);
  case CXCursor_ArraySubscriptExpr:
    node->kind = C_DEREFERENCE;
    node->flags |= C_DEREFERENCES;
    return interpose_node(
        r, node, C_BINARY,
        c_get_child(node, !c_is_pointer_or_array(c_get_child(node, 0)->type))->type);
  case CXCursor_CallExpr:
    node->flags |= C_HAS_SIDE_EFFECT;
    node->description = "a call through a function pointer";
    if (!node->callee) return;
    node->kind = C_CALL;
    vec_push(&node->callee->calls, node);
    return;
  default: return;
  }
}

static void read_statement(CReader *r, CNode *node, CXCursor cursor) {
  static const struct {
    enum CXCursorKind cursor;
    CNodeKind kind;
    unsigned flags;
    const char *description;
  } rows[] = {{CXCursor_CompoundStmt, C_BLOCK},
              {CXCursor_NullStmt, C_BLOCK},
              {CXCursor_DeclStmt, C_DECLARATIONS},
              {CXCursor_IfStmt, C_IF},
              {CXCursor_BreakStmt, C_BREAK, C_BREAKS},
              {CXCursor_ContinueStmt, C_CONTINUE, C_CONTINUES},
              {CXCursor_ReturnStmt, C_RETURN, C_RETURNS},
              {CXCursor_LabelStmt, C_UNSUPPORTED, C_HAS_LABEL, "a label"},
              {CXCursor_CaseStmt, C_UNSUPPORTED, C_HAS_LABEL, "a 'case' label"},
              {CXCursor_DefaultStmt, C_UNSUPPORTED, C_HAS_LABEL, "a 'default' label"},
              {CXCursor_SwitchStmt, C_UNSUPPORTED, 0, "a 'switch' statement"},
              {CXCursor_GotoStmt, C_UNSUPPORTED, 0, "a 'goto' statement"},
              {CXCursor_GCCAsmStmt, C_UNSUPPORTED, 0, "an 'asm' statement"}};
  for (int i = 0; i < COUNT_OF(rows); i++)
    if (rows[i].cursor == cursor.kind) {
      node->kind = rows[i].kind;
      node->flags |= rows[i].flags;
      node->description = rows[i].description;
    }
  if (cursor.kind >= CXCursor_WhileStmt && cursor.kind <= CXCursor_ForStmt)
    read_loop(r, node, cursor);
}

// Literals, and operators or `__builtin_inff()` and the like on constants.
static bool may_be_constant(const CNode *node) {
  FOR_EACH (child, node->children)
    if (child && child->kind != C_CONSTANT &&
        (child->kind != C_UNSUPPORTED || child->children.count))
      return false;
  if (node->kind == C_CALL)
    return !strncmp(node->callee->name, "__builtin_nan", strlen("__builtin_nan")) ||
           (!node->children.count && !node->callee->body);
  return node->kind == C_UNSUPPORTED || node->kind == C_CAST || node->kind == C_UNARY ||
         node->kind == C_BINARY || node->kind == C_CONDITIONAL;
}

// Returns null unless the call names its function.
static CFunction *find_callee(CReader *r, CXCursor call, CXCursor function_operand) {
  CXCursor declaration = r->clang.getCursorReferenced(function_operand);
  return call.kind == CXCursor_CallExpr && function_operand.kind != CXCursor_CallExpr &&
                 declaration.kind == CXCursor_FunctionDecl
             ? c_read_function(r, declaration)
             : nullptr;
}

CNode *c_read_node(CReader *r, CXCursor cursor) {
  CNode *node = ARENA_NEW(&r->file->arena, CNode, 1);
  CXSourceRange extent = r->clang.getCursorExtent(cursor);
  node->type = c_read_type(r, r->clang.getCursorType(cursor));
  node->loc = c_read_location(r, r->clang.getRangeStart(extent));
  node->begin = c_read_offset(r, r->clang.getRangeStart(extent));
  node->end = c_read_offset(r, r->clang.getRangeEnd(extent));
  ChildList list = {r};
  if (++r->depth < MAX_NESTING)
    r->clang.visitChildren(cursor, append_child, &list);
  else
    *(r->function ? &r->function->error : &r->file->error) = "the code is nested too deeply";
  SCOPED CNodeVec children = {};
  if (list.cursors.count) node->callee = find_callee(r, cursor, list.cursors.items[0]);
  FOR_EACH (child, list.cursors)
    if (child_index || !node->callee) vec_push(&children, c_read_node(r, child));
  vec_free(&list.cursors);
  if (r->depth-- >= MAX_NESTING) return node;
  // An unexposed statement with one child has attributes, as from `#pragma unroll`.
  if (children.count == 1 &&
      (cursor.kind == CXCursor_ParenExpr || cursor.kind == CXCursor_UnexposedStmt)) {
    CNode *inner = children.items[0];
    if (inner->kind != C_LOOP) inner->begin = node->begin, inner->end = node->end;
    return inner;
  }
  set_children(r, node, children.span);
  if (cursor.kind == CXCursor_VarDecl) {
    read_declaration(r, node, cursor, list.has_attribute);
  } else if (r->clang.isExpression(cursor.kind)) {
    read_expression(r, node, cursor);
    if (may_be_constant(node)) fold_constant(r, node, cursor);
  } else {
    read_statement(r, node, cursor);
  }
  if (node->kind == C_UNSUPPORTED && !node->description)
    node->description =
        intern_printf(r->file->ctx, "a construct of kind %s",
                      c_take_string(r, r->clang.getCursorKindSpelling(cursor.kind)));
  return node;
}
