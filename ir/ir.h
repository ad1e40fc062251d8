// The core of the IR in one include.
#pragma once
#include "ir/affine/expr.h"
#include "ir/core/attr.h"
#include "ir/core/builder.h"
#include "ir/core/effects.h"
#include "ir/core/op_def.h"
#include "ir/core/symbol.h"
#include "ir/core/type.h"
#include "ir/core/walk.h"
