#include "ir/dialects/weft/tracking.h"
#include "ir/dialects/constraints.h"

const OpDef weft_buffer_info = {
    "weft.buffer_info",
    "Describes a memref's buffer, with its extent in bytes from the aligned pointer.",
    .operands = PARTS({"memref", &any_memref, ONE, EFFECT_READ}),
    .results = PARTS({"is_live", &bool_type}, {"is_writable", &bool_type}, {"begin", &index_type},
                     {"end", &index_type}),
};

Op *build_weft_buffer_info(Builder *b, Value *memref) {
  Type *flag = type_get_int(b->ctx, 1), *index = type_get_index(b->ctx);
  return BUILD(b, &weft_buffer_info, .operands = VALUES(memref),
               .results = TYPES(flag, flag, index, index));
}
