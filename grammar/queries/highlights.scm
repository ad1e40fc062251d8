(comment) @comment
(unexpected) @error
(string) @string
[(integer) (float) (dimensions) (elements)] @number

(value) @variable
(block_label) @label
(symbol) @function
(attribute_name) @attribute

[(scalar_type) "memref<" "tensor<" "vector<" "tuple<" "complex<"] @type.builtin
(type_name) @type

["affine_map<" "affine_set<" "dense<" "sparse<" "dense_resource<" "array<" "strided<" "loc("] @attribute
["unknown" "callsite" "fused" "at" "to"] @keyword
["floordiv" "ceildiv" "mod" "+" "-" "*" "=" "->"] @operator
["(" ")" "[" "]" "{" "}" "<" ">" "{-#" "#-}"] @punctuation.bracket
["," ":" "::"] @punctuation.delimiter

; A word with a dot names an op; any other is one of an op's own keywords.
((identifier) @function.builtin (#match? @function.builtin "[.]"))
((identifier) @keyword (#match? @keyword "^[^.]+$"))
((identifier) @constant.builtin (#match? @constant.builtin "^(true|false|unit)$"))
(entry . (identifier) @property)
(affine_inputs (identifier) @variable.parameter)
(affine_map (identifier) @variable.parameter)
(affine_sum (identifier) @variable.parameter)
(affine_product (identifier) @variable.parameter)
(affine_negation (identifier) @variable.parameter)
(affine_constraint (identifier) @variable.parameter)
