// The passes that expand single ops into simpler ones.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef expand_strided_metadata_pass, arith_expand_pass, memref_expand_pass;
