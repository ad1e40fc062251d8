// The cases of expand_node. Each gets a node whose `inner` is still its `outer`.
#pragma once
#include "passes/schedule/encoding.h"

void expand_loop(ScheduleNode *node);
void expand_wavefront(ScheduleNode *node);
void expand_allocate(ScheduleNode *node);
void expand_promote(ScheduleNode *node);
void expand_cache(ScheduleNode *node);
void expand_snapshot(ScheduleNode *node);
void expand_pack(ScheduleNode *node);
void expand_microkernel(ScheduleNode *node);

// Adds a temporary to the scope's arrays.
Value *declare_temporary(ScheduleNode *node, Type *element, TemporaryKind kind);
// Records that the node allocates it, for all elements of its problem or, if it has one, of its
// copy.
void allocate_in_node(ScheduleNode *node, Value *temporary);
// Returns the only domain at the node, or null after refusing the schedule.
const StatementDomain *get_only_domain(const ScheduleNode *node);
// A name for a statement that the node derives from `domain`: "S1.load".
const char *derive_name(const ScheduleNode *node, const StatementDomain *domain,
                        const char *suffix);
