// Runs libclang, and reads the types, declarations, pragmas and errors of a file.
#include "frontend/c/reader.h"
#include <stdlib.h>
#include <string.h>

static const char input_name[] = "weft-input.c";

const char *c_take_string(CReader *r, CXString string) {
  const char *bytes = r->clang.getCString(string);
  const char *copy = intern(r->file->ctx, bytes ? bytes : "");
  r->clang.disposeString(string);
  return copy;
}

Location c_read_location(CReader *r, CXSourceLocation location) {
  CXString name;
  unsigned line, column;
  r->clang.getPresumedLocation(location, &name, &line, &column);
  return (Location){c_take_string(r, name), (int)line, (int)column};
}

size_t c_read_offset(CReader *r, CXSourceLocation location) {
  unsigned offset;
  r->clang.getFileLocation(location, nullptr, nullptr, nullptr, &offset);
  return offset;
}

typedef struct {
  CReader *reader;
  CField **link;
} FieldList;

static enum CXVisitorResult append_field(CXCursor cursor, CXClientData data) {
  FieldList *list = data;
  CReader *r = list->reader;
  CField *field = *list->link = ARENA_NEW(&r->file->arena, CField, 1);
  int64_t bits = r->clang.Cursor_getOffsetOfField(cursor);
  field->type = c_read_type(r, r->clang.getCursorType(cursor));
  field->offset = bits < 0 || r->clang.Cursor_isBitField(cursor) ? DYNAMIC : bits / 8;
  list->link = &field->next;
  return CXVisit_Continue;
}

static void classify_type(CReader *r, CXType type, struct CType *result) {
  CXCursor declaration = r->clang.getTypeDeclaration(type);
  switch (type.kind) {
  case CXType_Void: result->kind = C_TYPE_VOID; break;
  case CXType_Bool ... CXType_ULongLong:
  case CXType_Char_S ... CXType_LongLong:
    result->kind = C_TYPE_INTEGER;
    result->is_bool = type.kind == CXType_Bool;
    result->is_signed = type.kind >= CXType_Char_S;
    break;
  case CXType_Enum:
    classify_type(r, r->clang.getCanonicalType(r->clang.getEnumDeclIntegerType(declaration)),
                  result);
    break;
  case CXType_Float:
  case CXType_Double: result->kind = C_TYPE_FLOAT; break;
  case CXType_Pointer:
    result->kind = C_TYPE_POINTER;
    result->element = c_read_type(r, r->clang.getPointeeType(type));
    break;
  case CXType_ConstantArray:
  case CXType_IncompleteArray:
  case CXType_VariableArray:
    result->kind = C_TYPE_ARRAY;
    result->element = c_read_type(r, r->clang.getArrayElementType(type));
    result->is_variable_length = type.kind == CXType_VariableArray;
    if (type.kind == CXType_ConstantArray) result->length = r->clang.getArraySize(type);
    break;
  case CXType_Record:
    if (declaration.kind != CXCursor_StructDecl || result->size == DYNAMIC) break;
    result->kind = C_TYPE_STRUCT;
    result->identity = r->clang.getCanonicalCursor(declaration).data[0];
    r->clang.Type_visitFields(type, append_field, &(FieldList){r, &result->fields});
    break;
  default: break;
  }
}

CType *c_read_type(CReader *r, CXType written) {
  CXType type = r->clang.getCanonicalType(written);
  struct CType *result = map_get(&r->types, type.data[0]);
  if (result) return result;
  result = ARENA_NEW(&r->file->arena, struct CType, 1);
  map_set(&r->types, type.data[0], result);
  // libclang cannot compute the size of its placeholder types.
  bool has_size = type.kind != CXType_Invalid && type.kind != CXType_Unexposed &&
                  type.kind != CXType_Dependent && type.kind != CXType_Overload;
  int64_t size = has_size ? r->clang.Type_getSizeOf(type) : -1;
  *result = (struct CType){.spelling = c_take_string(r, r->clang.getTypeSpelling(type)),
                           .size = size < 0 ? DYNAMIC : size,
                           .is_volatile = r->clang.isVolatileQualifiedType(type),
                           .length = DYNAMIC};
  classify_type(r, type, result);
  return result;
}

static void adjust_to_pointer(CFile *file, CVariable *variable) {
  CType *array = variable->type;
  struct CType *pointer = ARENA_NEW(&file->arena, struct CType, 1);
  *pointer =
      (struct CType){C_TYPE_POINTER, array->spelling, sizeof(void *), .element = array->element};
  variable->type = pointer;
  variable->declared_length = array->length;
  variable->is_const = false;
}

CVariable *c_read_variable(CReader *r, CXCursor declaration) {
  const void *key = r->clang.getCanonicalCursor(declaration).data[0];
  CVariable *variable = map_get(&r->declarations, key);
  if (variable) return variable;
  variable = ARENA_NEW(&r->file->arena, CVariable, 1);
  map_set(&r->declarations, key, variable);
  vec_push(&r->file->variables, variable);
  CXType written = r->clang.getCursorType(declaration), type = r->clang.getCanonicalType(written);
  bool is_parameter = declaration.kind == CXCursor_ParmDecl;
  *variable = (CVariable){
      c_take_string(r, r->clang.getCursorSpelling(declaration)),
      c_read_type(r, type),
      r->function,
      .parameter_index = -1,
      .declared_length = DYNAMIC,
      .has_static_storage = !is_parameter && r->clang.Cursor_hasVarDeclGlobalStorage(declaration),
      .has_external_linkage = r->clang.getCursorLinkage(declaration) == CXLinkage_External,
      .is_const = r->clang.isConstQualifiedType(type),
      .is_restrict = r->clang.isRestrictQualifiedType(type)};
  if (is_parameter && variable->type->kind == C_TYPE_ARRAY) {
    const char *spelling = c_take_string(r, r->clang.getTypeSpelling(written));
    variable->is_restrict = strstr(spelling, "[restrict") || strstr(spelling, "[__restrict");
    adjust_to_pointer(r->file, variable);
  }
  return variable;
}

CFunction *c_read_function(CReader *r, CXCursor declaration) {
  const void *key = r->clang.getCanonicalCursor(declaration).data[0];
  CFunction *function = map_get(&r->declarations, key);
  if (function) return function;
  function = ARENA_NEW(&r->file->arena, CFunction, 1);
  map_set(&r->declarations, key, function);
  vec_push(&r->file->functions, function);
  function->name = c_take_string(r, r->clang.getCursorSpelling(declaration));
  function->result_type = c_read_type(r, r->clang.getCursorResultType(declaration));
  function->has_external_linkage = r->clang.getCursorLinkage(declaration) == CXLinkage_External;
  return function;
}

static enum CXChildVisitResult read_function_part(CXCursor cursor, CXCursor, CXClientData data) {
  CReader *r = data;
  if (cursor.kind == CXCursor_CompoundStmt) r->function->body = c_read_node(r, cursor);
  if (cursor.kind == CXCursor_UnexposedAttr) {
    size_t offset = c_read_offset(r, r->clang.getCursorLocation(cursor));
    const char *name = r->file->text + MIN(offset, r->file->size);
    r->function->is_weak |= !strncmp(name + strspn(name, "_"), "weak", strlen("weak"));
  }
  return CXChildVisit_Continue;
}

static void read_definition(CReader *r, CXCursor cursor) {
  r->function = c_read_function(r, cursor);
  r->function->loc = c_read_location(r, r->clang.getCursorLocation(cursor));
  r->function->parameters.count = 0;
  for (int i = 0; i < r->clang.Cursor_getNumArguments(cursor); i++) {
    vec_push(&r->function->parameters, c_read_variable(r, r->clang.Cursor_getArgument(cursor, i)));
    LAST(r->function->parameters)->parameter_index = i;
  }
  r->clang.visitChildren(cursor, read_function_part, r);
  r->function = nullptr;
}

static enum CXChildVisitResult read_top_level(CXCursor cursor, CXCursor, CXClientData data) {
  CReader *r = data;
  if (r->clang.Location_isInSystemHeader(r->clang.getCursorLocation(cursor))) {
    if (cursor.kind == CXCursor_VarDecl) c_read_variable(r, cursor);
  } else if (cursor.kind == CXCursor_VarDecl) {
    c_read_node(r, cursor);
  } else if (cursor.kind == CXCursor_FunctionDecl && r->clang.isCursorDefinition(cursor)) {
    read_definition(r, cursor);
  }
  return CXChildVisit_Continue;
}

// A reference that is no operand of a conversion is an lvalue.
static void classify_references(CFile *file, CVariable *variable) {
  FOR_EACH (reference, variable->references) {
    CNode *parent = reference->parent;
    bool is_target = parent && (parent->kind == C_ASSIGNMENT || parent->kind == C_INCREMENT) &&
                     c_get_child(parent, 0) == reference;
    variable->is_assigned |= is_target;
    variable->is_address_taken |=
        !parent || parent->kind == C_ADDRESS || parent->kind == C_UNSUPPORTED;
  }
  // `typeof` of an array parameter is a pointer type that libclang reports as an array.
  CNode *initializer = variable->declaration ? c_get_child(variable->declaration, 0) : nullptr;
  if (variable->type->kind == C_TYPE_ARRAY &&
      (variable->is_assigned ||
       (initializer && initializer->kind != C_INITIALIZERS && initializer->kind != C_UNSUPPORTED)))
    adjust_to_pointer(file, variable);
}

static void read_errors(CReader *r, CXTranslationUnit unit) {
  CFile *file = r->file;
  for (unsigned i = 0; i < r->clang.getNumDiagnostics(unit); i++) {
    CXDiagnostic diagnostic = r->clang.getDiagnostic(unit, i);
    CXSourceLocation location = r->clang.getDiagnosticLocation(diagnostic);
    const char **error = r->clang.Location_isInSystemHeader(location) ? nullptr : &file->error;
    size_t offset = c_read_offset(r, location);
    FOR_EACH (function, file->functions)
      if (function->body && function->body->begin <= offset && offset < function->body->end)
        error = &function->error;
    if (error && !*error && r->clang.getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
      Location loc = c_read_location(r, location);
      *error = intern_printf(file->ctx, "%s:%d: %s", loc.file, loc.line,
                             c_take_string(r, r->clang.getDiagnosticSpelling(diagnostic)));
    }
    r->clang.disposeDiagnostic(diagnostic);
  }
  file->is_complete = !file->error;
  FOR_EACH (function, file->functions) file->is_complete &= !function->error;
}

static void read_pragmas(CReader *r, CXTranslationUnit unit) {
  static const char *const names[] = {"scop", "endscop", "weft", "omp"};
  CFile *file = r->file;
  CXFile input = r->clang.getFile(unit, input_name);
  for (const char *line = file->text; (line = strstr(line, "#pragma")); line++) {
    const char *start = line, *name = line + strlen("#pragma");
    while (start > file->text && (start[-1] == ' ' || start[-1] == '\t')) start--;
    if (start > file->text && start[-1] != '\n') continue;
    name += strspn(name, " \t");
    size_t length = strcspn(name, " \t\r\n"), offset = (size_t)(line - file->text);
    for (int kind = 0; kind < COUNT_OF(names); kind++)
      if (length == strlen(names[kind]) && !strncmp(name, names[kind], length)) {
        Location loc = c_read_location(r, r->clang.getLocationForOffset(unit, input, offset));
        vec_push(&file->pragmas, (CPragma){kind, offset, loc});
      }
  }
}

CFile *c_parse_file(Context *ctx, const char *text, size_t size, CFlags flags) {
  CReader r = {};
  if (!libclang_load(&r.clang, ctx)) return nullptr;
  CXIndex index = r.clang.createIndex(false, false);
  CXTranslationUnit unit = nullptr;
  r.clang.parseTranslationUnit2(index, input_name, flags.items, flags.count,
                                &(struct CXUnsavedFile){input_name, text, size}, 1,
                                CXTranslationUnit_KeepGoing, &unit);
  if (unit) {
    r.file = must_calloc(1, sizeof(CFile));
    *r.file = (CFile){ctx, .text = text, .size = size};
    r.clang.visitChildren(r.clang.getTranslationUnitCursor(unit), read_top_level, &r);
    FOR_EACH (variable, r.file->variables) classify_references(r.file, variable);
    read_errors(&r, unit);
    read_pragmas(&r, unit);
    r.clang.disposeTranslationUnit(unit);
  } else {
    report_error_at(ctx, (Location){}, "libclang cannot parse the file with these flags");
  }
  r.clang.disposeIndex(index);
  map_free(&r.types);
  map_free(&r.declarations);
  return r.file;
}

void c_free_file(CFile *file) {
  if (!file) return;
  FOR_EACH (variable, file->variables) vec_free(&variable->references);
  FOR_EACH (function, file->functions) {
    vec_free(&function->parameters);
    vec_free(&function->calls);
  }
  vec_free(&file->functions);
  vec_free(&file->variables);
  vec_free(&file->pragmas);
  arena_free(&file->arena);
  free(file);
}
