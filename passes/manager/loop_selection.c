#include "passes/manager/loop_selection.h"
#include <string.h>

bool pass_has_loop_selection(Pass *pass) { return pass_has(pass, "loop"); }

bool pass_selects_loop(Pass *pass, Op *loop) {
  if (!pass_has_loop_selection(pass)) return true;
  Attr *label = op_get_attr(loop, LABEL_ATTR);
  return label && label->kind == ATTR_STRING && !strcmp(label->bytes, pass_text(pass, "loop"));
}

bool pass_decline(Pass *pass, Op *loop, const char *format, ...) {
  SCOPED_TEXT message = {};
  TEXT_ADD_ARGUMENTS(&message, format);
  if (pass_has_loop_selection(pass))
    return report_error_at(pass->ctx, loop->loc, "%s: %s", pass->def->name,
                           text_get_string(&message));
  pass_remark(pass, loop, "%s", text_get_string(&message));
  return false;
}

bool pass_check_loop_selection(Pass *pass, Op *root) {
  WALK (op, root)
    if (!pass_has_loop_selection(pass) || (op_has(op, TRAIT_LOOP) && pass_selects_loop(pass, op)))
      return true;
  return report_error_at(pass->ctx, root->loc, "%s: no loop has {" LABEL_ATTR " = \"%s\"}",
                         pass->def->name, pass_text(pass, "loop"));
}
