// Reading `loc(...)`, simplified as MLIR does.
#include "frontend/parse/reader.h"

static bool read_instance(Parser *p, Attr **location);

static Attr *get_location_attr(Parser *p, LocationKind kind, struct Attr fields) {
  fields.ctx = p->ctx;
  fields.kind = ATTR_LOCATION;
  fields.scalar = kind;
  return attr_get(fields);
}

static bool read_position(Parser *p, IntVec *numbers) {
  int64_t number;
  if (p->next->kind != TOKEN_INTEGER) return parser_report_expected(p, "a line or column");
  if (!parse_integer(p, &number)) return false;
  vec_push(numbers, number);
  return number <= UINT32_MAX || parser_report_error(p, "the line or column is too large");
}

// `line`, `line:column`, `line:column to :column` or `line:column to line:column`.
static bool read_range(Parser *p, IntVec *numbers) {
  if (!read_position(p, numbers)) return false;
  if (!accept_token(p, ":")) {
    vec_push(numbers, 0);
    return true;
  }
  if (!read_position(p, numbers)) return false;
  if (!accept_token(p, "to")) return true;
  if (peek_token(p, ":")) {
    vec_push(numbers, numbers->items[0]);
  } else if (!read_position(p, numbers)) {
    return false;
  }
  if (!parse_token(p, ":") || !read_position(p, numbers)) return false;
  if (ints_equal(SLICE(numbers->span, 0, 2), DROP(numbers->span, 2))) numbers->count = 2;
  return true;
}

static bool read_file_or_name(Parser *p, Attr **location) {
  SCOPED_TEXT name = {};
  SCOPED IntVec numbers = {};
  Attr *child = nullptr;
  if (!parse_string_bytes(p, &name)) return false;
  if (accept_token(p, ":")) {
    if (!read_range(p, &numbers)) return false;
  } else if (accept_token(p, "(") && !(read_instance(p, &child) && parse_token(p, ")"))) {
    return false;
  }
  Attrs children = {&child, child && child->scalar != LOCATION_UNKNOWN};
  *location = get_location_attr(
      p, numbers.count ? LOCATION_FILE : LOCATION_NAME,
      (struct Attr){.bytes = text_get_string(&name), name.size, numbers.span, children});
  return true;
}

static bool read_callsite(Parser *p, Attr **location) {
  Attr *callee, *caller;
  if (!parse_token(p, "(") || !read_instance(p, &callee) || !parse_token(p, "at") ||
      !read_instance(p, &caller) || !parse_token(p, ")"))
    return false;
  *location =
      get_location_attr(p, LOCATION_CALLSITE, (struct Attr){.elements = ATTRS(callee, caller)});
  return true;
}

static void add_part(Attr *part, Attr *metadata, Map *seen, AttrVec *parts) {
  if (part->scalar == LOCATION_FUSED && attrs_find(part->entries, "metadata") == metadata) {
    FOR_EACH (inner, part->elements)
      if (map_add(seen, inner)) vec_push(parts, inner);
  } else if (part->scalar != LOCATION_UNKNOWN && map_add(seen, part)) {
    vec_push(parts, part);
  }
}

static bool read_fused(Parser *p, Attr **location) {
  Attr *metadata = nullptr, *part;
  SCOPED AttrVec parts = {};
  SCOPED_MAP seen = {};
  if (accept_token(p, "<") && !(read_attr(p, nullptr, &metadata) && parse_token(p, ">")))
    return false;
  bool ok = parse_token(p, "[");
  if (!ok) return false;
  FOR_LIST (p, "]", ok)
    if ((ok = read_instance(p, &part))) add_part(part, metadata, &seen, &parts);
  if (!parts.count) vec_push(&parts, get_location_attr(p, LOCATION_UNKNOWN, (struct Attr){}));
  NamedAttrs entries = {&(NamedAttr){"metadata", metadata}, metadata != nullptr};
  *location =
      parts.count == 1 && !metadata
          ? parts.items[0]
          : get_location_attr(p, LOCATION_FUSED, (struct Attr){.elements = parts.span, entries});
  return ok;
}

static bool read_any_instance(Parser *p, Attr **location) {
  const Token *first = p->next;
  if (first->kind == TOKEN_ATTRIBUTE_NAME) {
    if (!read_alias(p, true, location)) return false;
    return (*location)->kind == ATTR_LOCATION ||
           report_error_at(p->ctx, token_get_location(p, first), "'%.*s' is not a location",
                           TOKEN_ARGS(p, first));
  }
  if (first->kind == TOKEN_STRING) return read_file_or_name(p, location);
  if (accept_token(p, "callsite")) return read_callsite(p, location);
  if (accept_token(p, "fused")) return read_fused(p, location);
  *location = get_location_attr(p, LOCATION_UNKNOWN, (struct Attr){});
  return accept_token(p, "unknown") || parser_report_expected(p, "a location");
}

static bool read_instance(Parser *p, Attr **location) {
  return enter_nesting(p) && leave_nesting(p, read_any_instance(p, location));
}

bool read_location(Parser *p, Attr **location) {
  p->next++;
  return read_instance(p, location) && parse_token(p, ")");
}
