// The lowerings from one dialect to another that users run by name.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef lower_affine_pass, scf_to_cf_pass;
