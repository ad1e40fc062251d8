// A schedule file: a module with a version and one schedule.nest for each run of loop nests.
#pragma once
#include "passes/manager/pass.h"
#include "passes/schedule/primitives.h"

enum { SCHEDULE_VERSION = 1 };

// Returns false, with an error, unless the parsed module is a schedule file of a known version.
bool check_schedule_file(Module *file);
void print_schedule_file(Module *file, Text *text);
// Creates the output.
void start_recording_schedules(ScheduleFiles *files, Context *ctx);
// Appends the output to `text`, and frees it.
void print_recorded_schedules(ScheduleFiles *files, Text *text);

// Appends a copy of the tree to the output, with a description of its statements. Returns it.
Op *record_schedule(ScheduleFiles *files, const ScheduleTree *tree, Op *function);
// The nest of the input that is for this problem in `function`, or null. One with statements needs
// just those; equal problems take such nests in turn. Any other nest needs the first label that it
// mentions or, if there is none, the function's first problem.
Op *find_schedule_nest(ScheduleFiles *files, Op *function, SchedulingProblem problem,
                       bool is_first);
// Ends a run of the optimizer. Returns false, with an error, if a nest of the input was not
// applied. One for a function that was not compiled is excused, provided that another was applied.
bool finish_schedule_files(ScheduleFiles *files, bool has_succeeded);
// Whether the input describes statements, and so fits only the program as it was printed for.
bool schedule_has_signatures(const ScheduleFiles *files);
