// Making compiled code poll its call's cancellation flag.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef cancellation_points_pass;
