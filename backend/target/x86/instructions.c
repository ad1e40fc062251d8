// Instruction selection for AVX2 and AVX-512.
#include "backend/target/x86/x86.h"
#include "ir/support/text.h"
#include <stdio.h>

// In the order of arith.cmpf's predicates.
static const int compare_codes[] = {0x0b, 0x00, 0x1e, 0x1d, 0x11, 0x12, 0x0c, 0x07,
                                    0x08, 0x16, 0x15, 0x19, 0x1a, 0x04, 0x03, 0x0f};

static bool has_avx2(const Target *target) { return target->vector_bytes >= 32; }
static bool has_avx512(const Target *target) { return target->vector_bytes >= 64; }
static char get_int_suffix(int bytes) { return "?bw?d???q"[bytes]; }
static const char *get_float_suffix(int bytes) {
  return bytes == 2 ? "ph" : bytes == 4 ? "ps" : "pd";
}

PRINTF_LIKE(2) static bool format_asm(Instruction *instruction, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(instruction->text, sizeof instruction->text, format, args);
  va_end(args);
  return true;
}

// 512-bit comparisons write a mask register, which is then spread over the lanes.
static bool format_comparison(Instruction *out, InstructionQuery query) {
  char name[24], suffix = get_int_suffix(query.from_bytes);
  if (query.operation == VECTOR_COMPARE_FLOAT)
    snprintf(name, sizeof name, "vcmp%s $%d,", get_float_suffix(query.from_bytes),
             compare_codes[query.predicate]);
  else
    snprintf(name, sizeof name, "vpcmp%s%c", query.operation == VECTOR_EQUAL ? "eq" : "gt", suffix);
  if (query.register_bytes < 64) return format_asm(out, "%s %%2, %%1, %%0", name);
  out->clobber = "k1";
  return format_asm(out, "%s %%2, %%1, %%%%k1\n\tvpmovm2%c %%%%k1, %%0", name, suffix);
}

static bool format_conversion(Instruction *out, InstructionQuery query, const Target *target) {
  const char *from = get_float_suffix(query.from_bytes), *to = get_float_suffix(query.to_bytes);

  if (query.operation == VECTOR_FLOAT_TO_FLOAT && query.to_bytes == 2) {
    out->operands[0] = query.register_bytes == 64 ? "v" : "x";
    return format_asm(out, "vcvtps2ph $0, %%1, %%0");
  }
  if (query.operation == VECTOR_FLOAT_TO_FLOAT)
    return format_asm(out, "vcvt%s2%s %%1, %%0", from, to);
  bool to_float = query.operation == VECTOR_SIGNED_TO_FLOAT;
  int int_bytes = to_float ? query.from_bytes : query.to_bytes;
  if (int_bytes == 8 && !has_avx512(target)) return false;
  const char *ints = int_bytes == 8 ? "qq" : "dq";
  return to_float ? format_asm(out, "vcvt%s2%s %%1, %%0", ints, to)
                  : format_asm(out, "vcvtt%s2%s %%1, %%0", from, ints);
}

bool x86_select_instruction(const Target *target, InstructionQuery query, Instruction *out) {
  if (!has_avx2(target)) return false;
  // Only the first 16 registers are reachable without AVX-512's encoding.
  bool is_wide = query.register_bytes == 64;
  const char *in_register = is_wide ? "v" : "x", *register_or_memory = is_wide ? "vm" : "xm";
  const char *floats = get_float_suffix(query.from_bytes);
  char ints = get_int_suffix(query.from_bytes);
  *out =
      (Instruction){.result = is_wide ? "=v" : "=x", .operands = {in_register, register_or_memory}};
  VectorOperation operation = query.operation;
  switch (operation) {
  case VECTOR_MIN_FLOAT: return format_asm(out, "vmin%s %%2, %%1, %%0", floats);
  case VECTOR_MAX_FLOAT: return format_asm(out, "vmax%s %%2, %%1, %%0", floats);
  case VECTOR_MIN_SIGNED ... VECTOR_MAX_UNSIGNED:
    out->operands[0] = is_wide ? "%v" : "%x";
    return (query.from_bytes < 8 || has_avx512(target)) &&
           format_asm(
               out, "vp%s%c %%2, %%1, %%0",
               (const char *[]){"mins", "maxs", "minu", "maxu"}[operation - VECTOR_MIN_SIGNED],
               ints);
  case VECTOR_MULTIPLY: return format_asm(out, "vpmullw %%2, %%1, %%0");
  case VECTOR_MULTIPLY_HALVES: return format_asm(out, "vpmuludq %%2, %%1, %%0");
  case VECTOR_MULTIPLY_PAIRS: return format_asm(out, "vpmaddwd %%2, %%1, %%0");
  case VECTOR_PERMUTE:
    if (query.from_bytes == 1) return format_asm(out, "vpshufb %%2, %%1, %%0");
    *out = (Instruction){.result = "=x", .operands = {"xm", "x"}};
    return format_asm(out, "vpermps %%1, %%2, %%0");
  case VECTOR_SUM_DIFFERENCES: return format_asm(out, "vpsadbw %%2, %%1, %%0");
  case VECTOR_SQRT: return format_asm(out, "vsqrt%s %%1, %%0", floats);
  case VECTOR_FMA:
    *out = (Instruction){.result = "=v", .operands = {"%v", "vm", "0"}};
    return format_asm(out, "vfmadd231%s %%2, %%1, %%0", floats);
  case VECTOR_FMA_INTO_FACTOR:
    *out = (Instruction){.result = "=v", .operands = {"0", "v", "vm"}};
    return format_asm(out, "vfmadd213%s %%3, %%2, %%0", floats);
  case VECTOR_ROUND_EVEN ... VECTOR_TRUNC:
    return format_asm(out, "v%s%s $%d, %%1, %%0", is_wide ? "rndscale" : "round", floats,
                      8 + operation - VECTOR_ROUND_EVEN);
  case VECTOR_COMPARE_FLOAT ... VECTOR_GREATER: return format_comparison(out, query);
  case VECTOR_BLEND:
    *out = (Instruction){.result = "=x", .operands = {"x", "xm", "x"}};
    if (query.from_bytes < 4) return !is_wide && format_asm(out, "vpblendvb %%1, %%2, %%3, %%0");
    return !is_wide && format_asm(out, "vblendv%s %%1, %%2, %%3, %%0", floats);
  case VECTOR_SIGN_EXTEND:
  case VECTOR_ZERO_EXTEND:
    out->operands[0] = register_or_memory;
    return format_asm(out, "vpmov%cx%c%c %%1, %%0", operation == VECTOR_SIGN_EXTEND ? 's' : 'z',
                      ints, get_int_suffix(query.to_bytes));
  case VECTOR_TRUNCATE:
    return has_avx512(target) &&
           format_asm(out, "vpmov%c%c %%1, %%0", ints, get_int_suffix(query.to_bytes));
  case VECTOR_SIGNED_TO_FLOAT ... VECTOR_FLOAT_TO_FLOAT:
    return format_conversion(out, query, target);
  case VECTOR_MASK_BITS:
    out->result = "=r";
    out->clobber = is_wide ? "k1" : nullptr;
    if (is_wide) return format_asm(out, "vpmov%c2m %%1, %%%%k1\n\tkmovq %%%%k1, %%0", ints);
    if (query.from_bytes == 1) return format_asm(out, "vpmovmskb %%1, %%k0");
    return format_asm(out, "vmovmsk%s %%1, %%k0", floats);
  case VECTOR_CONCATENATE:
    return is_wide ? format_asm(out, "vinsertf64x4 $1, %%2, %%g1, %%0")
                   : format_asm(out, "vinsertf128 $1, %%2, %%t1, %%0");
  case VECTOR_OPAQUE_COPY: *out = (Instruction){.result = "=v", .operands = {"0"}}; return true;
  case VECTOR_OPAQUE_STORE: out->result = "=m"; return format_asm(out, "vmovups %%1, %%0");
  case VECTOR_STREAM: out->result = "=m"; return format_asm(out, "vmovntps %%1, %%0");
  case VECTOR_FENCE: out->clobber = "memory"; return format_asm(out, "sfence");
  }
  return false;
}

char x86_get_vector_abi(const Target *target, int register_bytes) {
  return has_avx2(target) ? "bde"[register_bytes / 32] : '\0';
}
