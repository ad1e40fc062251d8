// Constraints and type derivations that the rows of several dialects use.
#pragma once
#include "ir/ir.h"

// A `_like` constraint also accepts vectors and tensors of such elements. Integers are signless.
extern const TypeConstraint any_type, index_type, bool_type, i32_type, integer_type,
    integer_or_index, float_type, bool_like, integer_like, integer_or_index_like, float_like,
    any_vector, any_memref, ranked_memref, any_tensor, ranked_tensor, any_shaped;

extern const AttrConstraint any_attr, unit_attr, bool_attr, i32_attr, i64_attr, index_attr,
    string_attr, symbol_attr, type_attr, array_attr, dict_attr, map_attr, set_attr, i32_list_attr,
    i64_list_attr, bool_list_attr, i64_array_attr, map_array_attr, alignment_attr, alignment32_attr,
    locality_attr;

// For TypeRule.derive.
Type *derive_element(Type *shaped);
Type *derive_bool_like(Type *type);

// For AttrPart.initial.
Attr *get_false_attr(Context *ctx);

// The check behind an AttrConstraint.
bool attr_satisfies(Attr *attr, const AttrConstraint *constraint);
