// Compiling format strings.
#include "ir/syntax/format_elements.h"
#include <ctype.h>
#include <string.h>

typedef VEC(const char *) NameVec;

typedef struct {
  Context *ctx;
  const OpDef *def;
  const char *at;
  const char *mistake;
  NameVec shown;
} Compiler;

PartRef find_part(const OpDef *def, const char *name) {
  const Part *lists[] = {[PART_OPERANDS] = def->operands,
                         [PART_RESULTS] = def->results,
                         [PART_REGION] = def->regions,
                         [PART_SUCCESSOR] = def->successors};
  for (int kind = PART_OPERANDS; kind <= PART_SUCCESSOR; kind++) {
    int position = parts_find(lists[kind], name);
    if (position >= 0) return (PartRef){kind, position, lists[kind][position].arity};
  }
  const AttrPart *attr = op_def_find_attr(def, name);
  if (attr) return (PartRef){PART_ATTR, (int)(attr - def->attrs), attr->arity};
  if (!strcmp(name, "operands")) return (PartRef){PART_OPERANDS, ALL_GROUPS, VARIADIC};
  if (!strcmp(name, "results")) return (PartRef){PART_RESULTS, ALL_GROUPS, VARIADIC};
  return (PartRef){PART_NONE};
}

static void set_format_error(Compiler *c, const char *problem, const char *name) {
  if (!c->mistake) c->mistake = intern_printf(c->ctx, "its format has %s '%s'", problem, name);
}

static bool is_word_char(char c) { return isalnum((unsigned char)c) || c == '_'; }

static const char *consume_char(Compiler *c, size_t size) {
  c->at += size;
  return intern_bytes(c->ctx, c->at - size, size);
}

static const char *consume_word(Compiler *c) {
  size_t size = 0;
  while (is_word_char(c->at[size])) size++;
  return consume_char(c, size);
}

static const char *const *copy_names(Compiler *c, NameVec *names) {
  vec_push(names, nullptr);
  return arena_copy(&c->ctx->arena, names->items, sizeof *names->items * names->count);
}

static const char *const *consume_arguments(Compiler *c) {
  SCOPED NameVec names = {};
  if (*c->at != '(') return copy_names(c, &names);
  for (c->at++; *c->at && *c->at != ')'; c->at += strspn(c->at, ", "))
    vec_push(&names, consume_char(c, strcspn(c->at, ",)")));
  if (*c->at)
    c->at++;
  else
    set_format_error(c, "an unclosed", "(");
  return copy_names(c, &names);
}

static PartRef find_typed_part(Compiler *c, const char *name) {
  PartRef part = name ? find_part(c->def, name) : (PartRef){PART_NONE};
  if (part.kind != PART_OPERANDS && part.kind != PART_RESULTS)
    set_format_error(c, "the type of no operand or result,", name ? name : "");
  return part;
}

static Element compile_variable(Compiler *c) {
  const char *name = consume_word(c);
  PartRef part = find_part(c->def, name);
  if (part.kind == PART_NONE || part.kind == PART_RESULTS)
    set_format_error(c, "the unknown part", name);
  if (part.kind == PART_ATTR) vec_push(&c->shown, name);
  return (Element){ELEMENT_PART, name, part};
}

static Element compile_custom(Compiler *c, const char *name, const char *const *args) {
  Element element = {ELEMENT_DIRECTIVE, name, .args = args};
  for (const Directive *const *known = c->def->directives; known && *known; known++)
    if (!strcmp((*known)->name, name)) element.directive = *known;
  if (!element.directive) set_format_error(c, "the unknown directive", name);
  for (; *args; args++) {
    PartRef part = find_part(c->def, *args);
    if (part.kind == PART_ATTR) vec_push(&c->shown, *args);
    if (element.part.kind == PART_NONE) element.part = part;
  }
  return element;
}

static Element compile_directive(Compiler *c) {
  const char *name = consume_word(c);
  if (!strcmp(name, "attrs")) return (Element){ELEMENT_ATTRS};
  if (!strcmp(name, "attributes")) return (Element){ELEMENT_ATTRIBUTES};
  const char *const *args = consume_arguments(c);
  if (!strcmp(name, "type")) return (Element){ELEMENT_TYPES, name, find_typed_part(c, args[0])};
  if (strcmp(name, "signature") != 0) return compile_custom(c, name, args);
  return (Element){ELEMENT_SIGNATURE, name, find_typed_part(c, args[0]),
                   find_typed_part(c, args[0] ? args[1] : nullptr)};
}

static Elements compile_until(Compiler *c, char end);

static Element compile_group(Compiler *c) {
  Element group = {ELEMENT_GROUP, .inner = compile_until(c, '}')};
  FOR_EACH (element, group.inner)
    if (group.part.kind == PART_NONE) group.part = element.part;
  if (*c->at)
    c->at++;
  else
    set_format_error(c, "an unclosed", "{");
  if (group.part.kind == PART_NONE) set_format_error(c, "no part within", "{}");
  return group;
}

static Element compile_element(Compiler *c) {
  switch (*c->at) {
  case '$': c->at++; return compile_variable(c);
  case '@': c->at++; return compile_directive(c);
  case '{': c->at++; return compile_group(c);
  case ' ': return (Element){ELEMENT_SPACE, consume_char(c, strspn(c->at, " "))};
  default:
    if (is_word_char(*c->at)) return (Element){ELEMENT_TOKEN, consume_word(c)};
    return (Element){ELEMENT_TOKEN, consume_char(c, strncmp(c->at, "->", 2) ? 1 : 2)};
  }
}

static Elements compile_until(Compiler *c, char end) {
  SCOPED VEC(Element) elements = {};
  while (*c->at && *c->at != end) vec_push(&elements, compile_element(c));
  return (Elements){arena_copy(&c->ctx->arena, elements.items, sizeof(Element) * elements.count),
                    elements.count};
}

static Format compile_format(Context *ctx, const OpDef *def) {
  if (!def->format) return (Format){"it has no other"};
  Compiler c = {ctx, def, def->format};
  Elements elements = compile_until(&c, 0);
  if (def->traits & TRAIT_SEGMENTED) vec_push(&c.shown, "operandSegmentSizes");
  SCOPED NamedAttrVec initial = {};
  for (const AttrPart *part = def->attrs; part && part->name; part++)
    if (part->initial) vec_push(&initial, (NamedAttr){intern(ctx, part->name), part->initial(ctx)});
  Format format = {c.mistake, elements, copy_names(&c, &c.shown), INTERN_SPAN(ctx, initial.span)};
  vec_free(&c.shown);
  return format;
}

const Format *format_of(Context *ctx, const OpDef *def) {
  Format *format = map_get(&ctx->op_cache, def);
  if (format) return format;
  format = ARENA_NEW(&ctx->arena, Format, 1);
  *format = compile_format(ctx, def);
  map_set(&ctx->op_cache, def, format);
  return format;
}
