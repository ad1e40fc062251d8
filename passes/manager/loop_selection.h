// Loop selection: with the option `loop=NAME`, a loop pass changes only the loops that carry
// `{weft.label = "NAME"}`, and it is an error if there is none or if one cannot be changed.
#pragma once
#include "passes/manager/pass.h"

#define LABEL_ATTR "weft.label"
// For the row of a loop pass.
#define LOOP_SELECTION_OPTION \
  {"loop", OPTION_TEXT, nullptr, "Change just the loops with this weft.label, or fail"}

// Whether the option `loop` is given. The pass then considers loops at any depth.
bool pass_has_loop_selection(Pass *pass);
// Whether `loop` has the selected label. True for every loop without a selection.
bool pass_selects_loop(Pass *pass, Op *loop);
// Reports why `loop` is not transformed: as a remark or, with a selection, as an error. Returns
// false.
PRINTF_LIKE(3) bool pass_decline(Pass *pass, Op *loop, const char *format, ...);
// For the manager. Returns false, with an error, if the selection matches no loop in `root`.
bool pass_check_loop_selection(Pass *pass, Op *root);
