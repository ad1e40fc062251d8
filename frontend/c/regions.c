// Finds the statements that `#pragma scop` and `#pragma weft` mark.
#include "frontend/c/regions.h"
#include <ctype.h>
#include <string.h>

void c_warn(Context *ctx, Location loc, const char *format, ...) {
  SCOPED_TEXT message = {};
  TEXT_ADD_ARGUMENTS(&message, format);
  vec_push(&ctx->diagnostics,
           (Diagnostic){SEVERITY_WARNING, loc, intern(ctx, text_get_string(&message))});
}

size_t c_find_insertion_offset(const CFile *file, size_t offset) {
  for (;;) {
    while (offset && isspace((unsigned char)file->text[offset - 1])) offset--;
    const char *newline = memrchr(file->text, '\n', offset);
    const char *line = newline ? newline + 1 : file->text;
    if (!offset || line[strspn(line, " \t")] != '#') return offset;
    offset = (size_t)(line - file->text);
  }
}

// The extent of a statement that ends in an expression excludes the semicolon.
static size_t find_statement_end(const CFile *file, const CNode *node) {
  if (node->kind == C_IF || (node->kind == C_LOOP && !node->is_do_while))
    return find_statement_end(file, LAST(node->children));
  if (node->kind == C_BLOCK || node->kind == C_DECLARATIONS) return node->end;
  size_t end = node->end;
  while (isspace((unsigned char)file->text[end]) || file->text[end] == '#')
    end += file->text[end] == '#' ? strcspn(file->text + end, "\n") : 1;
  return file->text[end] == ';' ? end + 1 : node->end;
}

CRegion c_make_region(CFile *file, CFunction *function, CNodes statements) {
  return (CRegion){function, statements, statements.items[0]->begin,
                   find_statement_end(file, LAST(statements)), statements.items[0]->loc};
}

// The innermost node with children on both sides of `offset`, or with its own tokens there.
static CNode *find_enclosing_node(CFile *file, size_t offset, CFunction **function) {
  FOR_EACH (candidate, file->functions) {
    CNode *node = nullptr, *inner = candidate->body;
    while (inner && inner->begin < offset && offset < inner->end) {
      node = inner;
      inner = nullptr;
      FOR_EACH (child, node->children)
        if (child && child->begin < offset && offset < child->end) inner = child;
    }
    *function = candidate;
    if (node) return node;
  }
  return nullptr;
}

static CNodes find_children_between(const CNode *parent, size_t begin, size_t end) {
  CNodes found = {};
  FOR_EACH (child, parent->children)
    if (child && child->begin > begin && child->begin < end)
      found = found.count ? (CNodes){found.items, found.count + 1}
                          : SLICE(parent->children, child_index, 1);
  return found;
}

// A kernel's statements are put in a block, which would end the scope of such a declaration.
static bool is_needed_after(const CNode *statement, size_t end) {
  if (statement->kind != C_DECLARATIONS) return false;
  FOR_EACH (declaration, statement->children) {
    if (declaration->kind != C_DECLARATION || declaration->variable->has_static_storage)
      return true;
    FOR_EACH (reference, declaration->variable->references)
      if (reference->begin >= end) return true;
  }
  return !statement->children.count;
}

// Appends the statements from the first loop to the last. Those around them gain nothing.
static void add_loops(CFile *file, CFunction *function, CNodes statements, CRegionVec *regions) {
  while (statements.count && !(statements.items[0]->flags & C_HAS_LOOP))
    statements = DROP(statements, 1);
  while (statements.count && !(LAST(statements)->flags & C_HAS_LOOP)) statements.count--;
  if (!statements.count) return;
  CRegion region = c_make_region(file, function, statements);
  FOR_EACH (statement, statements)
    if (is_needed_after(statement, region.end)) {
      add_loops(file, function, SLICE(statements, 0, statement_index), regions);
      add_loops(file, function, DROP(statements, statement_index + 1), regions);
      return;
    }
  vec_push(regions, region);
}

static void add_scop(CFile *file, CPragma start, CPragma end, CRegionVec *regions) {
  CFunction *function, *end_function;
  CNode *parent = find_enclosing_node(file, start.offset, &function);
  CNodes statements = parent ? find_children_between(parent, start.offset, end.offset) : (CNodes){};
  bool is_balanced = parent && (parent->kind == C_BLOCK
                                    ? parent == find_enclosing_node(file, end.offset, &end_function)
                                    : statements.count == 1 && LAST(statements)->end <= end.offset);
  int count = regions->count;
  if (parent && function->error) { // libclang may have dropped statements
    c_warn(file->ctx, start.loc,
           "the region is left to the compiler: libclang reports an error: %s", function->error);
    return;
  }
  if (!is_balanced) {
    c_warn(file->ctx, start.loc, "'#pragma scop' and '#pragma endscop' must be in the same block");
    return;
  }
  add_loops(file, function, statements, regions);
  if (regions->count == count && statements.count) // the loops may be in a callee
    vec_push(regions, c_make_region(file, function, statements));
  FOR_EACH (statement, statements)
    if (regions->count > count && !(LAST(*regions).statements.items[0]->flags & C_HAS_LOOP) &&
        statement->kind == C_DECLARATIONS)
      regions->count = count;
  if (regions->count == count) c_warn(file->ctx, start.loc, "the region has no loop");
}

static void add_next_loop(CFile *file, CPragma pragma, CRegionVec *regions) {
  CFunction *function;
  CNode *parent = find_enclosing_node(file, pragma.offset, &function);
  CNodes following = parent ? find_children_between(parent, pragma.offset, SIZE_MAX) : (CNodes){};
  if (following.count && following.items[0]->kind == C_LOOP)
    vec_push(regions, c_make_region(file, function, SLICE(following, 0, 1)));
  else
    c_warn(file->ctx, pragma.loc, "'#pragma weft' must be followed by a loop");
}

void c_find_marked_regions(CFile *file, CRegionVec *regions) {
  const CPragma *start = nullptr;
  FOR_EACH (pragma, file->pragmas) {
    if (regions->count && pragma.offset < LAST(*regions).end) continue;
    if (pragma.kind == C_PRAGMA_WEFT && !start) add_next_loop(file, pragma, regions);
    if (pragma.kind == C_PRAGMA_SCOP) {
      if (start) c_warn(file->ctx, start->loc, "'#pragma scop' has no '#pragma endscop'");
      start = &file->pragmas.items[pragma_index];
    } else if (pragma.kind == C_PRAGMA_ENDSCOP) {
      if (start)
        add_scop(file, *start, pragma, regions);
      else
        c_warn(file->ctx, pragma.loc, "'#pragma endscop' has no '#pragma scop'");
      start = nullptr;
    }
  }
  if (start) c_warn(file->ctx, start->loc, "'#pragma scop' has no '#pragma endscop'");
}
