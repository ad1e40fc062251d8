// Reading `builtin.module(func.func(cse,affine-loop-tile{tile-size=4}),inline)` into steps.
#include "passes/manager/pipeline.h"
#include "ir/support/spelling.h"
#include <fnmatch.h>
#include <string.h>

enum { MAX_PIPELINE_DEPTH = 32 };

typedef struct {
  PassManager *manager;
  const char *text, *at;
  PassStepVec *steps;
  VEC_OF(const char *, Names) anchors;
  int depth;
} PipelineReader;

bool is_llvm_lowering(const char *name) {
  return !fnmatch("*-to-llvm", name, 0) || !strcmp(name, "reconcile-unrealized-casts");
}

bool step_parse(PassManager *manager, const char *name, const char *options, PassStep *step) {
  Context *ctx = manager->ctx;
  *step = (PassStep){pass_manager_find(manager, name)};
  if (step->def) {
    step->text =
        options && *options ? intern_printf(ctx, "%s{%s}", name, options) : step->def->name;
    return options_parse(ctx, step->def, options ? options : "", &step->values);
  }
  if (is_llvm_lowering(name)) return report_error_at(ctx, (Location){}, LLVM_LOWERING_ERROR, name);
  Spelling spelling = {name};
  FOR_EACH (def, manager->registry) spelling_consider(&spelling, def->name);
  return report_error_at(ctx, (Location){}, "there is no pass '%s'%s", name,
                         spelling.best ? intern_printf(ctx, "; did you mean '%s'?", spelling.best)
                                       : "");
}

static bool report_expected(PipelineReader *r, const char *what) {
  return report_error_at(r->manager->ctx, (Location){},
                         "expected %s at character %d of the pipeline '%s'", what,
                         (int)(r->at - r->text) + 1, r->text);
}

static char peek_char(PipelineReader *r) {
  r->at += strspn(r->at, " \t\r\n");
  return *r->at;
}

static bool accept_char(PipelineReader *r, char c) {
  bool is_next = peek_char(r) == c;
  r->at += is_next;
  return is_next;
}

static bool read_pass(PipelineReader *r, const char *name) {
  Context *ctx = r->manager->ctx;
  const char *options = nullptr;
  if (accept_char(r, '{')) {
    const char *start = r->at;
    for (int open = 1; open; r->at++) {
      if (!*r->at) return report_expected(r, "'}'");
      open += (*r->at == '{') - (*r->at == '}');
    }
    options = intern_bytes(ctx, start, r->at - 1 - start);
  }
  PassStep step;
  if (!step_parse(r->manager, name, options, &step)) return false;
  step.anchors = INTERN_SPAN(ctx, r->anchors.span);
  vec_push(r->steps, step);
  return true;
}

static bool read_list(PipelineReader *r, char end);

// The outermost `builtin.module` is the root itself.
static bool read_nested(PipelineReader *r, const char *anchor) {
  Context *ctx = r->manager->ctx;
  bool is_any = !strcmp(anchor, "any");
  bool is_root = !r->depth && (is_any || !strcmp(anchor, "builtin.module"));
  const OpDef *def = context_find_op(ctx, anchor, strlen(anchor));
  if (!is_any && !(def && (def->traits & TRAIT_ISOLATED)))
    return report_error_at(ctx, (Location){}, "passes cannot run on '%s'; try 'func.func'", anchor);
  if (++r->depth > MAX_PIPELINE_DEPTH) return report_expected(r, "less nesting");
  if (!is_root) vec_push(&r->anchors, anchor);
  if (!read_list(r, ')')) return false;
  r->anchors.count -= !is_root;
  r->depth--;
  return accept_char(r, ')');
}

static bool read_list(PipelineReader *r, char end) {
  for (bool is_first = true; peek_char(r) != end; is_first = false) {
    if (!is_first && !accept_char(r, ',')) return report_expected(r, end ? "',' or ')'" : "','");
    peek_char(r);
    size_t size = strcspn(r->at, ",(){} \t\r\n");
    if (!size) return report_expected(r, "the name of a pass");
    const char *name = intern_bytes(r->manager->ctx, r->at, size);
    r->at += size;
    if (!(accept_char(r, '(') ? read_nested : read_pass)(r, name)) return false;
  }
  return true;
}

bool pipeline_parse(PassManager *manager, const char *text, PassStepVec *steps) {
  PipelineReader reader = {manager, text, text, steps};
  int before = steps->count;
  bool is_valid = read_list(&reader, 0);
  if (!is_valid) steps->count = before;
  vec_free(&reader.anchors);
  return is_valid;
}
