// The runs of statements that become kernels, and what flows into and out of them.
#pragma once
#include "frontend/c/syntax.h"

typedef struct {
  CFunction *function;
  CNodes statements; // consecutive children of one node
  size_t begin, end; // byte offsets, including a final semicolon
  Location loc;
} CRegion;
typedef VEC(CRegion) CRegionVec;

CRegion c_make_region(CFile *file, CFunction *function, CNodes statements);
// Appends the regions that pragmas mark, in source order. A misplaced pragma gets a warning.
void c_find_marked_regions(CFile *file, CRegionVec *regions);
// The offset at which text can be inserted in front of the statement at `offset`, and in front of
// the pragmas that apply to it.
size_t c_find_insertion_offset(const CFile *file, size_t offset);
PRINTF_LIKE(3) void c_warn(Context *ctx, Location loc, const char *format, ...);

// Whether code that does not name `variable` may access it.
bool c_may_escape(const CVariable *variable);
// Whether the value that `variable` has after `region` may be read.
bool c_is_live_after(const CVariable *variable, const CRegion *region);
// Whether every reference to `variable` is in `region`.
bool c_is_private_to(const CFile *file, const CVariable *variable, const CRegion *region);
// Returns the constant that the scalar `variable` holds whenever it is read, or null. That follows
// initializers, and the arguments of a function whose calls are all known.
const CNode *c_find_constant_value(const CFile *file, const CVariable *variable);
