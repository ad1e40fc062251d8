#include "passes/schedule/file.h"
#include "ir/dialects/builtin/builtin.h"
#include "ir/syntax/printer.h"
#include "passes/schedule/encoding.h"
#include <string.h>

void start_recording_schedules(ScheduleFiles *files, Context *ctx) {
  files->output = module_new_empty(ctx);
  Builder b = builder_at_end(op_get_body(files->output->root));
  BUILD(&b, &schedule_version,
        .attrs = NAMED_ATTRS({"version", attr_get_i64(ctx, SCHEDULE_VERSION)}));
}

bool check_schedule_file(Module *file) {
  Op *version = op_get_body(file->root)->first;
  if (!op_is(version, &schedule_version))
    return report_error_at(file->ctx, (version ? version : file->root)->loc,
                           "a schedule starts with 'schedule.version %d'", SCHEDULE_VERSION);
  if (op_get_int(version, "version") != SCHEDULE_VERSION)
    return report_error_at(file->ctx, version->loc,
                           "the schedule has version %lld, but this release reads version %d",
                           (long long)op_get_int(version, "version"), SCHEDULE_VERSION);
  for (Op *op = version->next; op; op = op->next)
    if (!op_is(op, &schedule_nest))
      return op_report_error(op, "must be nested in a 'schedule.nest'");
  return true;
}

static NamedAttrs describe_statement(SchedulingProblem problem, Scope scope,
                                     const StatementDomain *domain) {
  Context *ctx = op_get_context(problem.scop->first);
  NamedAttrs attrs = NAMED_ATTRS(
      {"name", attr_get_string(ctx, domain->name)},
      {"signature", attr_get_string(ctx, describe_domain(problem.scop, scope, domain))});
  return attr_get_dict(ctx, attrs)->entries;
}

Op *record_schedule(ScheduleFiles *files, const ScheduleTree *tree, Op *function) {
  Module *file = files->output;
  Builder b = builder_at_end(op_get_body(file->root));
  Op *nest = build_clone(&b, tree->root, nullptr);
  op_set_attr(nest, "function", attr_get_symbol(file->ctx, symbol_get_name(function)));
  // A single instance needs no nodes.
  WALK (op, nest)
    FOR_EACH (region, op->regions)
      if (op != nest && region->first && !region->first->first) block_erase(region->first);
  b = builder_at_start(op_get_body(nest));
  FOR_EACH (domain, tree->problem.domains)
    BUILD(&b, &schedule_statement,
          .attrs = describe_statement(tree->problem, tree->scope, &domain));
  return nest;
}

void print_schedule_file(Module *file, Text *text) {
  FOR_OPS (op, op_get_body(file->root)) {
    op_print(op, (PrintOptions){.local_scope = true}, text);
    if (text->bytes[text->size - 1] != '\n') text_add_char(text, '\n');
  }
}

void print_recorded_schedules(ScheduleFiles *files, Text *text) {
  print_schedule_file(files->output, text);
  module_free(files->output);
  files->output = nullptr;
}

static bool has_statements(Op *nest, SchedulingProblem problem, Scope scope) {
  Op *op = op_get_body(nest)->first;
  FOR_EACH (domain, problem.domains) {
    if (!op_is(op, &schedule_statement)) return false;
    FOR_EACH (attr, describe_statement(problem, scope, &domain))
      if (op_get_attr(op, attr.name) != attr.value) return false;
    op = op->next;
  }
  return !op_is(op, &schedule_statement);
}

static Attr *find_first_label(Op *nest) {
  WALK (op, nest) {
    Attr *axes = op_get_attr(op, "axes"),
         *axis = axes ? axes->elements.items[0] : op_get_attr(op, "axis");
    if (axis && axis->kind == ATTR_STRING) return axis;
  }
  return nullptr;
}

// The versions that the compiler makes of a function add a suffix after a dot to its name.
static bool is_version_of(Op *function, const char *name) {
  const char *own = symbol_get_name(function);
  size_t length = strlen(name);
  return !strncmp(own, name, length) && (!own[length] || own[length] == '.');
}

static bool is_nest_for(Op *nest, Op *function, SchedulingProblem problem, Scope scope,
                        bool is_first) {
  if (!op_is(nest, &schedule_nest)) return false;
  if (op_get_body(nest) && op_is(op_get_body(nest)->first, &schedule_statement))
    return has_statements(nest, problem, scope);
  Attr *name = op_get_attr(nest, "function"), *label = find_first_label(nest);
  if (name && !is_version_of(function, name->bytes)) return false;
  FOR_EACH (domain, problem.domains)
    if (label && find_labelled_dim(domain.statement, label) >= 0) return true;
  return !label && is_first;
}

Op *find_schedule_nest(ScheduleFiles *files, Op *function, SchedulingProblem problem,
                       bool is_first) {
  if (!files->input) return nullptr;
  map_add(&files->functions, intern(files->input->ctx, symbol_get_name(function)));
  Scope scope = create_root_scope(problem);
  Op *found = nullptr;
  FOR_OPS (nest, op_get_body(files->input->root)) {
    if (!is_nest_for(nest, function, problem, scope, is_first)) continue;
    found = nest;
    if (map_add(&files->applied, nest)) break;
  }
  return found;
}

static bool check_nests_applied(const ScheduleFiles *files) {
  if (!files->input) return true;
  FOR_OPS (nest, op_get_body(files->input->root)) {
    Attr *name = op_get_attr(nest, "function");
    if (!op_is(nest, &schedule_nest) || map_get(&files->applied, nest) ||
        (name && files->applied.count &&
         !map_get(&files->functions, intern(name->ctx, name->bytes))))
      continue;
    Attr *label = find_first_label(nest);
    bool has_signature = op_get_body(nest) && op_is(op_get_body(nest)->first, &schedule_statement);
    return op_report_error(nest, "does not fit the program: no affine loop nest%s%s %s%s",
                           name ? " in @" : "", name ? name->bytes : "",
                           has_signature ? "has these statements"
                           : label       ? "has the weft.label "
                                         : "is left to schedule",
                           label && !has_signature ? attr_to_text(label) : "");
  }
  return true;
}

bool finish_schedule_files(ScheduleFiles *files, bool has_succeeded) {
  if (!files) return has_succeeded;
  has_succeeded = has_succeeded && check_nests_applied(files);
  map_free(&files->applied);
  map_free(&files->functions);
  return has_succeeded;
}

bool schedule_has_signatures(const ScheduleFiles *files) {
  if (files && files->input)
    WALK (op, files->input->root)
      if (op_is(op, &schedule_statement)) return true;
  return false;
}
