// Values as text for people.
#pragma once
#include "backend/runtime/datum.h"

// Appends the shortest text that reads back as the same value.
void text_add_scalar(Text *text, Type *type, Scalar value);
// Appends the shape and element, "4x5xf32".
void text_add_datum_type(Text *text, const Datum *datum);
// Appends one line's worth: the type, then all elements if they are few, else their range, mean and
// first few.
void text_add_summary(Text *text, const Datum *datum);
// The sizes, followed by those of an element that is a vector.
void datum_get_scalar_shape(const Datum *datum, IntVec *shape);
