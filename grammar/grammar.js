// MLIR without the names of its ops. Only an op's own format knows where the op ends, so between
// brackets there is a run of terms; types, attributes, maps, sets and locations are parsed in full.
// The grammar is LR(1), and every token is visible, since the reader consumes them all.

const STRING = /"([^"\\\n]|\\.)*"/;
const SUFFIX = /[0-9]+|[a-zA-Z_$.\-][\w$.\-]*/;
const CLOSERS = [')', ']', '}'];

const commas1 = (rule) => seq(rule, repeat(seq(',', rule)));
const commas = (rule) => optional(commas1(rule));
const anyPrefix = (first, ...rest) => (rest.length ? seq(first, optional(anyPrefix(...rest))) : first);
// A word and its bracket are one token, so that the word alone is no keyword.
const opener = (word, bracket = '<') => alias(token(seq(word, /\s*/, bracket)), word + bracket);
// Tree-sitter's recovery from many errors takes quadratic time, so among terms nothing is an error:
// a wrong bracket or a stray character becomes a node `unexpected`.
const terms = ($, open, close) => seq(open, repeat($._term),
  choice(...CLOSERS.map((closer) => (closer === close ? closer : alias(closer, $.unexpected)))));
const shaped = ($, word) =>
  seq(opener(word), optional($.dimensions), $._type, optional($._type_parameters), '>');

export default grammar({
  name: 'mlir',
  extras: ($) => [/[\s\x00]/, $.comment],
  word: ($) => $.identifier,
  inline: ($) => [$._term, $._type, $._plain_type, $._plain_attribute, $._opaque_part, $._affine_operand],

  rules: {
    // Closing brackets may stand alone, so that a piece from the middle of a file parses too.
    source_file: ($) => repeat(choice($.alias_definition, $.file_metadata, $._term, ...CLOSERS)),

    alias_definition: ($) => prec(1, seq(field('name', choice($.attribute_name, $.type_name)), '=')),
    file_metadata: ($) => seq('{-#', repeat($._term), '#-}'),

    _term: ($) => choice(
      $._phrase, $.block_label, $.integer, $.float, $.string, $.symbol,
      $._plain_type, $._plain_attribute, $.parentheses, $.brackets, $.braces,
      ',', ':', '::', '=', '->', '<', '>', '+', '-', '*', '?', '|', $.unexpected,
    ),
    // The usual shape of an op, `%r = name %a, %b[...] : type`, as far as the text follows it. This
    // accepts nothing new, but one node in place of ten halves the time to parse.
    _phrase: ($) => prec.right(choice(
      anyPrefix($.value, ',', $.value, ',', $.value),
      seq($.value, '=', optional(choice($.integer, $.value))),
      seq(
        optional(seq($.value, '=')), $.identifier,
        optional(choice(anyPrefix($.value, ',', $.value), $.integer, $.float)),
        optional($.brackets), optional(anyPrefix(':', $._plain_type)),
      ),
    )),
    parentheses: ($) => terms($, '(', ')'),
    brackets: ($) => choice(
      prec(1, seq('[', $.value, optional(seq(',', $.value)), ']')),
      terms($, '[', ']'),
    ),
    // A region or a dictionary: `{a.b}` can be either.
    braces: ($) => terms($, '{', '}'),

    // Types
    _type: ($) => choice($._plain_type, $.function_type),
    _plain_type: ($) => choice(
      $.scalar_type, $.memref_type, $.tensor_type, $.vector_type, $.tuple_type, $.complex_type,
      $.type_name, $.dialect_type,
    ),
    memref_type: ($) => shaped($, 'memref'),
    tensor_type: ($) => shaped($, 'tensor'),
    vector_type: ($) => shaped($, 'vector'),
    _type_parameters: ($) => repeat1(seq(',', $._attribute)),
    tuple_type: ($) => seq(opener('tuple'), commas($._type), '>'),
    complex_type: ($) => seq(opener('complex'), $._type, '>'),
    function_type: ($) => seq($.type_list, '->', choice($.type_list, $._plain_type)),
    type_list: ($) => seq('(', commas($._type), ')'),
    dialect_type: ($) => seq($.type_name, $.dialect_body),

    // Attributes
    _attribute: ($) => choice(
      seq(choice($._number, $.string, $._plain_attribute), optional(seq(':', $._type))),
      seq($.symbol, repeat(seq('::', $.symbol))),
      $.identifier, $._type, $.array, $.dictionary,
    ),
    _plain_attribute: ($) => choice(
      $.affine_map, $.affine_set, $.dense_elements, $.dense_resource, $.dense_array,
      $.strided_layout, $.location, $.attribute_name, $.dialect_attribute,
    ),
    _number: ($) => seq(optional('-'), choice($.integer, $.float)),
    array: ($) => seq('[', commas($._attribute), ']'),
    dictionary: ($) => seq('{', commas($.entry), '}'),
    entry: ($) => seq(choice($.identifier, $.string), optional(seq('=', $._attribute))),
    dense_elements: ($) => seq(choice(opener('dense'), opener('sparse')), optional($.elements), '>'),
    dense_resource: ($) => seq(opener('dense_resource'), choice($.identifier, $.string), '>'),
    dense_array: ($) =>
      seq(opener('array'), $._type, optional(seq(':', commas1(choice($._number, $.identifier)))), '>'),
    strided_layout: ($) => seq(
      opener('strided'), '[', commas($._stride), ']',
      optional(seq(',', $.identifier, ':', $._stride)), '>',
    ),
    _stride: ($) => choice('?', $._number),
    dialect_attribute: ($) => seq($.attribute_name, $.dialect_body),

    // Another dialect's syntax: anything whose brackets balance.
    dialect_body: ($) => seq(alias(token.immediate(prec(1, '<')), '<'), repeat($._opaque_part), '>'),
    _opaque_part: ($) =>
      choice($.identifier, $.string, ',', '|', '->', '-', $.dialect_text, $._opaque_group),
    _opaque_group: ($) => choice(
      ...['<>', '()', '[]', '{}'].map(([open, close]) => seq(open, repeat($._opaque_part), close)),
    ),

    // Affine maps and integer sets
    affine_map: ($) =>
      seq(opener('affine_map'), $.affine_inputs, '->', '(', commas($._affine_expression), ')', '>'),
    affine_set: ($) =>
      seq(opener('affine_set'), $.affine_inputs, ':', '(', commas($.affine_constraint), ')', '>'),
    affine_inputs: ($) =>
      seq('(', commas($.identifier), ')', optional(seq('[', commas($.identifier), ']'))),
    affine_constraint: ($) =>
      seq($._affine_expression, choice('>', '<', '='), '=', $._affine_expression),
    _affine_expression: ($) =>
      choice($._affine_operand, $.affine_negation, $.affine_sum, $.affine_product),
    _affine_operand: ($) => choice($.identifier, $.integer, seq('(', $._affine_expression, ')')),
    affine_negation: ($) => seq(repeat1('-'), $._affine_operand),
    affine_product: ($) => prec.left(2,
      seq($._affine_expression, choice('*', 'floordiv', 'ceildiv', 'mod'), $._affine_expression)),
    affine_sum: ($) =>
      prec.left(1, seq($._affine_expression, choice('+', '-'), $._affine_expression)),

    // Locations
    location: ($) => seq(opener('loc', '('), $._location, ')'),
    _location: ($) => choice(
      'unknown', $.attribute_name, $.file_location, $.name_location, $.callsite_location,
      $.fused_location,
    ),
    file_location: ($) => seq(
      $.string, ':', $.integer,
      optional(seq(':', $.integer, optional(seq('to', optional($.integer), ':', $.integer)))),
    ),
    name_location: ($) => seq($.string, optional(seq('(', $._location, ')'))),
    callsite_location: ($) => seq('callsite', '(', $._location, 'at', $._location, ')'),
    fused_location: ($) =>
      seq('fused', optional(seq('<', $._attribute, '>')), '[', commas($._location), ']'),

    // Tokens. Of two that match the same text, the earlier wins.
    scalar_type: () => /[su]?i[0-9]+|b?f16|t?f32|f64|f80|f128|f[468]E[0-9]M\w+|index|none/,
    identifier: () => /[a-zA-Z_][\w$.]*/,
    value: () => token(seq('%', SUFFIX, optional(/#[0-9]+/))),
    block_label: () => token(seq('^', SUFFIX)),
    attribute_name: () => token(seq('#', SUFFIX)),
    type_name: () => token(seq('!', SUFFIX)),
    symbol: () => token(seq('@', choice(/[a-zA-Z_][\w$.]*/, STRING))),
    string: () => STRING,
    integer: () => /[0-9]+|0x[0-9a-fA-F]+/,
    float: () => /[0-9]+\.[0-9]*([eE][+\-]?[0-9]+)?/,
    dimensions: () => /(([0-9]+|\?|\*|\[\s*[0-9]+\s*\])\s*x\s*)+/,
    // One token, because it may hold millions of numbers.
    elements: () => token(prec(1, repeat1(choice(/[^\x00<>"\/]/, STRING, /\/\/[^\n]*\n/)))),
    // Its `//` starts no comment.
    dialect_text: () => token(prec(1, /[^\s\x00a-zA-Z_",|\-<>()\[\]{}]+/)),
    comment: () => /\/\/[^\r\n]*/,
    unexpected: () => /[^\s\x00]|"([^"\\\n]|\\.)*/, // or a string without its end
  },
});
