// libclang, loaded when it is first needed, so that all else works without it.
#pragma once
#include "ir/core/context.h"
#include <clang-c/Index.h>

// clang-format off
#define LIBCLANG_FUNCTIONS(X) \
  X(createIndex) X(disposeIndex) X(parseTranslationUnit2) X(disposeTranslationUnit) \
  X(getTranslationUnitCursor) X(visitChildren) X(getCString) X(disposeString) X(getFile) \
  X(getNumDiagnostics) X(getDiagnostic) X(getDiagnosticSeverity) X(getDiagnosticLocation) \
  X(getDiagnosticSpelling) X(disposeDiagnostic) X(getCursorLocation) X(getCursorExtent) \
  X(getRangeStart) X(getRangeEnd) X(getFileLocation) X(getPresumedLocation) \
  X(getLocationForOffset) X(Location_isInSystemHeader) X(getCursorSpelling) X(getCursorType) \
  X(getCursorResultType) X(getCursorReferenced) X(getCanonicalCursor) X(getCursorSemanticParent) \
  X(getCursorLinkage) X(getCursorKindSpelling) X(getCursorBinaryOperatorKind) \
  X(getCursorUnaryOperatorKind) X(isCursorDefinition) X(isExpression) X(isStatement) \
  X(Cursor_isNull) X(Cursor_getNumArguments) X(Cursor_getArgument) X(Cursor_getOffsetOfField) \
  X(Cursor_isBitField) X(Cursor_isAnonymousRecordDecl) X(Cursor_getVarDeclInitializer) \
  X(Cursor_hasVarDeclGlobalStorage) X(Cursor_Evaluate) X(EvalResult_getKind) \
  X(EvalResult_getAsLongLong) X(EvalResult_getAsDouble) X(EvalResult_dispose) \
  X(getCanonicalType) X(getTypeSpelling) X(getTypeDeclaration) X(getPointeeType) \
  X(getArrayElementType) X(getArraySize) X(getEnumDeclIntegerType) X(Type_getSizeOf) \
  X(Type_visitFields) X(isConstQualifiedType) X(isVolatileQualifiedType) \
  X(isRestrictQualifiedType)
// clang-format on

// The library's functions, without their prefix.
typedef struct {
#define LIBCLANG_FIELD(name) typeof(clang_##name) *(name);
  LIBCLANG_FUNCTIONS(LIBCLANG_FIELD)
} Libclang;

// Returns false with an error in `ctx`.
bool libclang_load(Libclang *clang, Context *ctx);
