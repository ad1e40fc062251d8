"""Statements that compute with square tensors, reusing old values as in-place updates must not."""

from loops import open_box
from writer import Writer, format_affine_map, format_shaped_type, join_items


class Tensors:
    def __init__(self, w: Writer) -> None:
        self.w = w
        self.size = w.size - w.rng.randint(2, 5)
        self.type = format_shaped_type("tensor", [self.size] * 2, w.element)
        self.values = [self.emit_generate(), self.emit_generate()]

    def draw_tensor(self) -> str:
        return self.w.rng.choice(self.values + self.values[-1:] * 2)

    def draw_position(self) -> str:
        return join_items(
            [self.w.emit_index_value(self.w.draw_subscript(self.size)) for _ in range(2)]
        )

    def emit_generate(self) -> str:
        w, result = self.w, self.w.create_name()
        i, j, scale = w.create_name(), w.create_name(), w.emit_leaf()
        with w.open_block(f"{result} = tensor.generate", f"}} : {self.type}"):
            w.emit_line(f"^bb0({i}: index, {j}: index):")
            row = w.emit_value(f"arith.muli {i}, {w.emit_index(w.rng.randint(2, 9))} : index")
            place = w.emit_value(f"arith.subi {row}, {j} : index")
            number = w.emit_value(f"arith.index_cast {place} : index to i32")
            if w.is_float:
                number = w.emit_value(f"arith.sitofp {number} : i32 to {w.element}")
            w.emit_line(f"tensor.yield {w.emit_binary(number, scale, w.element)} : {w.element}")
        return result

    def emit_destination(self) -> str:
        return (
            self.draw_tensor()
            if self.w.draw_chance(0.6)
            else self.w.emit_value(f"tensor.empty() : {self.type}")
        )

    def emit_fill(self) -> str:
        w = self.w
        operands = (
            f"ins({w.emit_leaf()} : {w.element}) outs({self.emit_destination()} : {self.type})"
        )
        return w.emit_value(f"linalg.fill {operands} -> {self.type}")

    def emit_insert(self) -> str:
        element = self.w.emit_value(
            f"tensor.extract {self.draw_tensor()}[{self.draw_position()}] : {self.type}"
        )
        return self.w.emit_value(
            f"tensor.insert {element} into {self.draw_tensor()}[{self.draw_position()}] : {self.type}"
        )

    def emit_named_op(self) -> str:
        op = self.w.rng.choice(["matmul", "add", "sub", "mul"])
        out = self.draw_tensor() if op == "matmul" else self.emit_destination()
        inputs = f"ins({self.draw_tensor()}, {self.draw_tensor()} : {self.type}, {self.type})"
        return self.w.emit_value(f"linalg.{op} {inputs} outs({out} : {self.type}) -> {self.type}")

    def emit_generic(self) -> str:
        w, result = self.w, self.w.create_name()
        reads_output = w.draw_chance(0.4)
        out = self.draw_tensor() if reads_output else self.emit_destination()
        maps = join_items(
            [format_affine_map(2, w.rng.choice([[0, 1], [0, 1], [1, 0]])) for _ in range(3)]
        )
        header = (
            f"{result} = linalg.generic {{indexing_maps = [{maps}], "
            f'iterator_types = ["parallel", "parallel"]}} '
            f"ins({self.draw_tensor()}, {self.draw_tensor()} : {self.type}, {self.type}) outs({out} : {self.type})"
        )
        a, b, c = w.create_name(), w.create_name(), w.create_name()
        with w.open_block(header, f"}} -> {self.type}"):
            w.emit_line(f"^bb0({join_items([f'{arg}: {w.element}' for arg in (a, b, c)])}):")
            value = w.emit_binary(a, b, w.element)
            if reads_output:
                value = w.emit_binary(c, value, w.element)
            w.emit_line(f"linalg.yield {value} : {w.element}")
        return result

    def moved_slice(self) -> str:
        w = self.w
        sizes = [w.rng.randint(1, self.size) for _ in range(2)]
        part = format_shaped_type("tensor", sizes, w.element)
        source, target = (
            f"[{join_items([w.rng.randint(0, self.size - s) for s in sizes])}] [{join_items(sizes)}] [1, 1]"
            for _ in range(2)
        )
        whole = self.draw_tensor()
        name = w.emit_value(f"tensor.extract_slice {whole}{source} : {self.type} to {part}")
        if w.draw_chance(0.5):
            out = name if w.draw_chance(0.5) else w.emit_value(f"tensor.empty() : {part}")
            operands = f"ins({name}, {name} : {part}, {part}) outs({out} : {part})"
            name = w.emit_value(f"linalg.add {operands} -> {part}")
        place = whole + source if w.draw_chance(0.4) else self.draw_tensor() + target
        return w.emit_value(f"tensor.insert_slice {name} into {place} : {part} into {self.type}")

    def emit_transfer(self) -> str:
        w, type_ = self.w, format_shaped_type("vector", [2, 4], self.w.element)
        source = f"{self.draw_tensor()}[{self.draw_position()}], {w.emit_constant()}"
        name = w.emit_value(f"vector.transfer_read {source} : {self.type}, {type_}")
        return w.emit_value(
            f"vector.transfer_write {name}, {self.draw_tensor()}[{self.draw_position()}] : {type_}, {self.type}"
        )

    def emit_region(self, opening: str, closing: str, args: list[str], count: int) -> None:
        outer = self.values
        self.values = outer + args
        with self.w.open_block(opening, closing):
            self.emit_tensor(self.w.rng.randint(0, 2))
            yielded = join_items([self.draw_tensor() for _ in range(count)])
            self.w.emit_line(f"scf.yield {yielded} : {join_items([self.type] * count)}")
        self.values = outer

    def emit_loop(self) -> str:
        w, result = self.w, self.w.create_name()
        args = [w.create_name() for _ in range(w.rng.randint(1, 2))]
        bounds = f"{w.emit_index(0)} to {w.emit_index(w.rng.randint(0, 3))} step {w.emit_index(1)}"
        inits = join_items([f"{arg} = {self.draw_tensor()}" for arg in args])
        header = f"{result}:{len(args)} = scf.for {w.create_name()} = {bounds} iter_args({inits})"
        self.emit_region(
            f"{header} -> ({join_items([self.type] * len(args))})", "}", args, len(args)
        )
        self.values.append(f"{result}#0")
        return f"{result}#{len(args) - 1}"

    def emit_select(self) -> str:
        w, result = self.w, self.w.create_name()
        condition = w.emit_comparison(w.emit_leaf(), w.emit_leaf(), w.element)
        self.emit_region(f"{result} = scf.if {condition} -> ({self.type})", "} else {", [], 1)
        self.emit_region("", "}", [], 1)
        return result

    def emit_tensor(self, count: int) -> None:
        makers = [
            self.emit_fill,
            self.emit_insert,
            self.emit_named_op,
            self.emit_generic,
            self.moved_slice,
            self.emit_transfer,
        ]
        if self.w.depth < 3:
            makers += [self.emit_loop, self.emit_select]
        for _ in range(count):
            value = self.w.rng.choice(makers)()
            self.values.append(value)


def emit_tensor_statement(w: Writer) -> None:
    tensors = Tensors(w)
    tensors.emit_tensor(w.rng.randint(1, 4))
    for tensor in (tensors.values[-1], w.rng.choice(tensors.values)):
        with open_box(w, (tensors.size,) * 2) as at:
            element = w.emit_value(
                f"tensor.extract {tensor}[{at[0].text}, {at[1].text}] : {tensors.type}"
            )
            buffer = w.rng.choice(w.scope.buffers[:3])
            w.emit_store(w.emit_binary(w.emit_load(buffer, at), element, w.element), buffer, at)
