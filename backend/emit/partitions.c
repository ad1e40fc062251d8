#include "backend/emit/partitions.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// In ops. The main process also runs the assembler, and a helper must repay GCC's start.
enum { MAIN_OVERHEAD = 200, MIN_HELPER_LOAD = 200 };

static int compare_by_descending_size(const void *a, const void *b) {
  const GccRoot *first = a, *second = b;
  return second->op_count - first->op_count ?: strcmp(first->name, second->name);
}

// Gives the largest root that is left to the partition with the least load. Number 0 is the main.
static void assign_partitions(Gcc *gcc, int partition_count, int *loads) {
  loads[0] = MAIN_OVERHEAD + gcc->op_count;
  FOR_EACH (root, gcc->roots) loads[0] -= root.op_count;
  qsort(gcc->roots.items, gcc->roots.count, sizeof(GccRoot), compare_by_descending_size);
  FOR_EACH (root, gcc->roots) {
    int lightest = 0;
    for (int i = 1; i < partition_count && root.op_count; i++)
      if (loads[i] < loads[lightest]) lightest = i;
    gcc->roots.items[root_index].partition = lightest;
    loads[lightest] += root.op_count;
  }
}

// GCC keeps a function whose address initializes an exported variable.
static void keep_root(Gcc *gcc, GccRoot root, Text *assembly) {
  SCOPED_TEXT name = {};
  text_printf(&name, "weft_root_%s", root.name);
  Rvalue *address = gcc->function_get_address(root.function, nullptr);
  gcc->global_set_initializer_rvalue(
      gcc->context_new_global(gcc->jit, nullptr, GCC_JIT_GLOBAL_EXPORTED,
                              gcc->rvalue_get_type(address), text_get_string(&name)),
      address);
  text_printf(assembly, ".weak %s\n.hidden %s\n", name.bytes, name.bytes);
}

// Returns false unless the whole assembly of the partition was written to `pipe`.
static bool compile_partition(Gcc *gcc, int partition, int pipe) {
  SCOPED_TEXT assembly = {}, included = {}, path = {};
  text_add(&included, ".pushsection .text\n");
  FOR_EACH (root, gcc->roots)
    if (root.partition == partition) keep_root(gcc, root, &included);
  SCOPED_DESCRIPTOR file = create_memory_file("weft-partition");
  text_printf(&path, "/proc/self/fd/%d", file);
  gcc->context_compile_to_file(gcc->jit, GCC_JIT_OUTPUT_KIND_ASSEMBLER, text_get_string(&path));
  const char *error = gcc->context_get_first_error(gcc->jit);
  if (error) dprintf(STDERR_FILENO, "%s", error);
  if (error || !descriptor_read(file, &assembly)) return false;
  append_with_unique_labels(&included, text_get_string(&assembly), "partition", partition);
  text_add(&included, ".popsection\n");
  return descriptor_write(pipe, included.bytes, included.size) && close(pipe) == 0;
}

// Returns -1 if it cannot be started.
static pid_t start_helper(Gcc *gcc, int partition) {
  int ends[2];
  if (pipe(ends) != 0) return -1;
  pid_t parent = getpid(), helper = fork();
  if (helper == 0)
    _exit(prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent ||
          !compile_partition(gcc, partition, ends[1]));
  close(ends[1]);
  if (helper > 0) text_printf(&gcc->assembly, ".include \"/proc/self/fd/%d\"\n", ends[0]);
  return helper;
}

HelperProcesses start_helpers(Gcc *gcc, int core_count) {
  HelperProcesses helpers = {};
  if (!gcc->roots.count) return helpers;
  int loads[MAX_PARTITIONS] = {};
  bool is_delegated[MAX_PARTITIONS] = {};
  assign_partitions(gcc, MIN(core_count, MAX_PARTITIONS), loads);
  for (int i = 1; i < MAX_PARTITIONS; i++) {
    pid_t helper = loads[i] >= MIN_HELPER_LOAD ? start_helper(gcc, i) : -1;
    is_delegated[i] = helper > 0;
    if (is_delegated[i]) helpers.ids[helpers.count++] = helper;
  }
  FOR_EACH (root, gcc->roots)
    if (!is_delegated[root.partition]) keep_root(gcc, root, &gcc->assembly);
  return helpers;
}

bool wait_for_helpers(const HelperProcesses *helpers) {
  bool have_succeeded = true;
  for (int i = 0; i < helpers->count; i++) {
    int status = -1;
    while (waitpid(helpers->ids[i], &status, 0) < 0 && errno == EINTR) continue;
    if (WIFSIGNALED(status)) dprintf(STDERR_FILENO, "%s", strsignal(WTERMSIG(status)));
    have_succeeded &= status == 0;
  }
  return have_succeeded;
}
