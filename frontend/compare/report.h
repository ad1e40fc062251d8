// Comparisons as text, for people and for programs.
#pragma once
#include "frontend/compare/pipeline.h"

// All but the comparison may be null.
typedef struct {
  const Comparison *comparison;
  FailingPass *failing_pass;
  const char *reduced;    // the text of the reduced program
  const char *reproducer; // the directory that it was saved in
} Report;

void report_as_text(const Report *report, bool color, Text *out);
void report_as_json(const Report *report, Text *out);
// Appends the lines that differ, with a few around them, as a unified diff.
void text_add_line_diff(Text *out, const char *before, const char *after, bool color);
