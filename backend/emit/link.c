// Linking objects that were compiled separately. They reach the linker as one archive, so that
// their number is not limited by that of open files.
#include "backend/emit/gcc.h"
#include <ar.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool write_archive(int descriptor, BytesSpan objects) {
  if (!descriptor_write(descriptor, ARMAG, SARMAG)) return false;
  FOR_EACH (object, objects) {
    SCOPED_TEXT header = {};
    text_printf(&header, "%013d.o/%-12d%-6d%-6d%-8d%-10zu" ARFMAG, object_index, 0, 0, 0, 644,
                object.size);
    if (!descriptor_write(descriptor, header.bytes, header.size) ||
        !descriptor_write(descriptor, object.bytes, object.size) ||
        !descriptor_write(descriptor, "\n", object.size % 2))
      return false;
  }
  return true;
}

bool link_objects(Context *ctx, BytesSpan objects, const EmitOptions *options, Text *file) {
  SCOPED_DESCRIPTOR archive = create_memory_file("weft-objects");
  if (archive < 0 || !write_archive(archive, objects))
    return report_error_at(ctx, (Location){}, "cannot pass the objects to the linker: %s",
                           strerror(errno));
  [[gnu::cleanup(gcc_close)]] Gcc gcc = {};
  if (!gcc_open(&gcc, ctx)) return false;
  EmitOptions linking = *options;
  if (options->format == CODE_OBJECT) linking.format = CODE_MERGED_OBJECT;
  const char *driver_options[] = {
      intern_printf(ctx, "-Wl,--whole-archive,/proc/%d/fd/%d,--no-whole-archive", getpid(),
                    archive),
      "-nostdlib", options->format == CODE_OBJECT ? "-r" : "-Wl,--as-needed,-lgomp,-lmvec,-lm"};
  for (int i = 0; i < COUNT_OF(driver_options); i++)
    gcc.context_add_driver_option(gcc.jit, driver_options[i]);
  return gcc_compile(&gcc, ctx, &linking, file);
}
