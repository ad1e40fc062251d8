// Reporting faults, and the origin of an undefined value.
#include "backend/interpret/machine.h"
#include <string.h>

enum { MAX_CALLERS_SHOWN = 4 };

[[noreturn]] static void abort_run(Machine *m, RunStatus status) {
  int shown = 0;
  for (Caller *caller = m->caller; caller && shown++ < MAX_CALLERS_SHOWN; caller = caller->outer)
    note_at(m->ctx, caller->call->loc, "called from here");
  m->status = status;
  longjmp(m->exit, 1);
}

void stop_machine(Machine *m, RunStatus status, const char *format, ...) {
  Text message = {};
  TEXT_ADD_ARGUMENTS(&message, format);
  report_error_at(m->ctx, m->op->loc, "%s", text_get_string(&message));
  text_free(&message);
  abort_run(m, status);
}

const char *format_index(Machine *m, Ints index) {
  SCOPED_TEXT text = {};
  text_add_index(&text, index);
  return intern(m->ctx, text_get_string(&text));
}

const char *format_shape(Machine *m, const View *view) { return format_index(m, view_shape(view)); }

void report_undefined(Machine *m, Taint taint, const char *reaches) {
  const Origin *origin = taint < MAX_TAINT ? &m->origins.items[taint - FIRST_ORIGIN] : nullptr;
  const char *what = !origin                          ? "an undefined value"
                     : origin->cause == NEVER_WRITTEN ? "an uninitialized value"
                     : origin->cause == IN_FLIGHT     ? "a value of a DMA that was not waited for"
                                                      : "a poison value";
  report_error_at(m->ctx, m->op->loc, "%s reaches %s", what, reaches);
  if (origin && !origin->cause)
    note_at(m->ctx, origin->op->loc, "the poison value is created here");
  if (origin && origin->cause) {
    note_at(m->ctx, origin->op->loc, "it is read here, at index %s of shape %s",
            format_index(m, (Ints){origin->index, origin->rank}),
            format_index(m, (Ints){origin->sizes, origin->rank}));
    note_at(m->ctx, origin->allocation->loc, "from memory that is allocated here");
  }
  abort_run(m, RUN_FAULTED);
}

void report_out_of_bounds(Machine *m, const View *view, const int64_t *index) {
  fault(m, "index %s is out of bounds for shape %s", format_index(m, (Ints){index, view->d.rank}),
        format_shape(m, view));
}

void report_freed(Machine *m, const Buffer *buffer, const char *what) {
  report_error_at(m->ctx, m->op->loc, "%s", what);
  note_at(m->ctx, buffer->freed_by->loc, "the memory is freed here");
  note_at(m->ctx, buffer->made_by->loc, "and was allocated here");
  abort_run(m, RUN_FAULTED);
}

// Once the numbers run out, the rest share the last, which names no op.
static Taint get_op_taint(Machine *m) {
  Taint taint = POINTER_TO_INT(map_get(&m->taints, m->op));
  if (taint) return taint;
  taint = FIRST_ORIGIN + m->origins.count;
  if (taint == MAX_TAINT) return taint;
  vec_push(&m->origins, (Origin){m->op});
  map_set(&m->taints, m->op, INT_TO_POINTER(taint));
  return taint;
}

Taint make_poison_taint(Machine *m) { return get_op_taint(m); }

Taint taint_of_read(Machine *m, Taint cause, const View *view, const int64_t *index) {
  Taint taint = get_op_taint(m);
  if (taint == MAX_TAINT) return taint;
  Origin *origin = &m->origins.items[taint - FIRST_ORIGIN];
  origin->allocation = view->buffer->made_by;
  origin->cause = cause;
  origin->rank = view->d.rank;
  memcpy(origin->index, index, sizeof *index * view->d.rank);
  memcpy(origin->sizes, view->d.sizes, sizeof *index * view->d.rank);
  return taint;
}

void require_same_shape(Machine *m, const View *a, const View *b) {
  if (!ints_equal(view_shape(a), view_shape(b)))
    fault(m, "the shapes %s and %s differ", format_shape(m, a), format_shape(m, b));
}

void require_rank(Machine *m, int rank) {
  if (rank > DATUM_MAX_RANK)
    stop_machine(m, RUN_UNSUPPORTED, "cannot interpret more than %d dimensions", DATUM_MAX_RANK);
}
