// The ub dialect: poison.
#include "ir/dialects/ub/ub.h"
#include "ir/dialects/constraints.h"
#include "ir/syntax/format.h"

static Attr *get_poison_attr(Context *ctx) {
  static const char text[] = "#ub.poison";
  return attr_get((struct Attr){ctx, ATTR_OPAQUE, .bytes = text, .size = sizeof text - 1});
}

static const AttrConstraint poison_attr = {"a kind of poison", nullptr, ATTR_OPAQUE};

const OpDef ub_poison = {
    "ub.poison",
    "A value that no result may depend on.",
    .results = PARTS({"result", &any_type}),
    .attrs = ATTR_PARTS({"value", &poison_attr, OPTIONAL, get_poison_attr}),
    .traits = TRAIT_PURE | TRAIT_CONSTANT,
    .format = "@attrs{ <$value>} : @type(result)",
};

const Dialect ub_dialect = {"ub", OP_TABLE(UB_OPS)};
