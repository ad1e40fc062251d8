#include "backend/target/target.h"
#include "backend/target/processor.h"
#include "ir/support/vec.h"
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef HOST_ARCHITECTURE
static const Architecture *const architecture = &HOST_ARCHITECTURE;
#else
// Only what GCC's generic vectors express.
static const InstructionSet baseline = {{"baseline", MIN_VECTOR_BYTES, 16, false}};
static const Architecture *const architecture = &(const Architecture){&baseline, 1};
#endif

static const InstructionSet *detect_instruction_set() {
  return &architecture->instruction_sets[count_supported_instruction_sets() - 1];
}

static const InstructionSet *find_instruction_set(const char *name) {
  if (!strcmp(name, "native")) return detect_instruction_set();
  for (int i = 0; i < architecture->instruction_set_count; i++)
    if (!strcmp(name, architecture->instruction_sets[i].target.name))
      return &architecture->instruction_sets[i];
  return nullptr;
}

static int64_t get_cache_bytes(int name, int64_t default_bytes) {
  long bytes = sysconf(name);
  return bytes > 0 ? bytes : default_bytes;
}

enum { L3_BYTES_PER_CORE = 8 << 20 };

// The cores to tune for: at least two, so that the code can use threads wherever it runs later.
// With OMP_PROC_BIND or OMP_PLACES, libgomp narrows this thread's affinity but knows the original.
// Without them, omp_get_num_procs writes to a mask that all threads share.
static int count_cores() {
  cpu_set_t mask;
  bool has_own_mask = !omp_get_num_places() && sched_getaffinity(0, sizeof mask, &mask) == 0;
  int count = has_own_mask ? CPU_COUNT(&mask) : omp_get_num_procs();
  return MAX(count, 2);
}

bool lookup_target(const char *name, Target *target) {
  const InstructionSet *set = find_instruction_set(name);
  if (!set) return false;
  *target = set->target;
  target->l1_bytes = get_cache_bytes(_SC_LEVEL1_DCACHE_SIZE, 32 << 10);
  target->l2_bytes = get_cache_bytes(_SC_LEVEL2_CACHE_SIZE, 512 << 10);
  target->cores = count_cores();
  // The size is that of the whole processor, of which a few cores get only their share.
  target->l3_bytes = MIN(get_cache_bytes(_SC_LEVEL3_CACHE_SIZE, 8 << 20),
                         target->cores * (int64_t)L3_BYTES_PER_CORE);
  return true;
}

bool find_target(Context *ctx, const char *name, Target *target) {
  return lookup_target(name ? name : "native", target) ||
         report_error_at(ctx, (Location){}, "unknown target '%s'; there are " TARGET_NAMES, name);
}

Target get_host_target() {
  Target target;
  lookup_target("native", &target);
  return target;
}

bool host_supports_target(const Target *target) {
  return find_instruction_set(target->name) <= detect_instruction_set();
}

const char *const *target_get_gcc_options(const Target *target) {
  return find_instruction_set(target->name)->gcc_options;
}

bool target_select_instruction(const Target *target, InstructionQuery query, Instruction *out) {
  return architecture->select_instruction && architecture->select_instruction(target, query, out);
}

char target_get_vector_abi(const Target *target, int register_bytes) {
  return architecture->get_vector_abi ? architecture->get_vector_abi(target, register_bytes) : '\0';
}

bool target_is_baseline(const Target *target) {
  return find_instruction_set(target->name) == architecture->instruction_sets;
}

void target_write_entry_guard(const Target *target, const EntryGuard *guard, Text *assembly) {
  int index = (int)(find_instruction_set(target->name) - architecture->instruction_sets);
  architecture->write_entry_guard(guard, index, assembly);
}

int target_write_result_thunk(const ResultThunk *thunk, Text *assembly) {
  return architecture->write_result_thunk ? architecture->write_result_thunk(thunk, assembly) : -1;
}
