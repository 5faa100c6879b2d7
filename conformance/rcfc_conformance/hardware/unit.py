"""A unit is one block of a design, with all that it takes to verify that block alone.

That is a folder of `$readmemh` files with a Verilog testbench, and a C header of the same values.
Every block has the same layout, which follows from the names and widths that its `Unit` lists. The
Verilog that declares and loads the memories is written from that list too, so it cannot disagree
with the files, and a user's own testbench can include it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from rcfc import Model
from rcfc.toolkit import c_array
from rcfc_conformance.hardware.formats import (
    VERSION,
    File,
    Label,
    bit_count,
    c_type,
    clause_table,
    is_signed,
    local_parameters,
    memory_file,
    quoted,
    verilog,
)

Memories = Mapping[str, NDArray[Any]]


class Vector(NamedTuple):
    """The values of one case, under the names that its unit lists."""

    label: Label
    memories: Memories
    numbers: Mapping[str, int]


@dataclass(frozen=True)
class Unit:
    name: str
    """Of the folder, and of the testbench in `verilog/`."""
    memories: Mapping[str, str]
    """The arrays of a case, each with its width."""
    numbers: tuple[str, ...] = ()
    """The single values of a case. Each is an s32."""
    includes: tuple[str, ...] = ()
    """The further sources that the testbench includes."""
    tables: Mapping[str, str] = field(default_factory=dict)
    """The arrays that are the same for every case, each with its width."""

    def files(
        self, model: Model, vectors: Sequence[Vector], **tables: NDArray[Any]
    ) -> Iterator[File]:
        """The C header, which lies beside the model's, and everything in the unit's folder."""
        yield self.c_header(vectors)
        for name, content in self._folder(model, vectors, tables):
            yield f"{self.name}/{name}", content

    def memory_files(self, vectors: Iterable[Vector]) -> Iterator[File]:
        for number, vector in enumerate(vectors):
            for name, width in self.memories.items():
                yield f"case{number}/{name}.hex", memory_file(name, vector.memories[name], width)

    def c_header(self, vectors: Sequence[Vector]) -> File:
        prefix = f"rcfc_{self.name.replace('-', '_')}"
        members = [
            f"  const {c_type(width)}_t *{name};\n  size_t {name}_size;"
            for name, width in self.memories.items()
        ]
        members += [f"  int32_t {name};" for name in self.numbers]
        arrays, rows = [], []
        for number, (label, memories, numbers) in enumerate(vectors):
            row = [quoted(label.id), quoted(" ".join(label.clauses))]
            for name, width in self.memories.items():
                symbol, values = f"{prefix}{number}_{name}", memories[name].ravel()
                if values.size:
                    arrays.append(c_array(symbol, values.astype(c_type(width))))
                row += [symbol if values.size else "NULL", str(values.size)]
            row += [str(numbers[name]) for name in self.numbers]
            rows.append(f"  {{{', '.join(row)}}},")
        return f"{prefix}.h", _C_HEADER.format(
            name=self.name,
            prefix=prefix,
            macro=prefix.upper(),
            count=len(vectors),
            members="\n".join(members),
            arrays="\n".join(arrays),
            rows="\n".join(rows),
        )

    @property
    def _columns(self) -> list[str]:
        return [*(f"{name}_size" for name in self.memories), *self.numbers]

    def _folder(self, model: Model, vectors: Sequence[Vector], tables: Memories) -> Iterator[File]:
        yield from self.memory_files(vectors)
        for name, width in self.tables.items():
            yield f"tables/{name}.hex", memory_file(name, tables[name], width)
        yield "cases.hex", self._index(vectors)
        yield clause_table([vector.label for vector in vectors])
        yield "cases.vh", self._loader(model, vectors, tables)
        yield "testbench.v", verilog(f"{self.name}.v")
        for name in ("run.vh", *self.includes):
            yield name, verilog(name)

    def _index(self, vectors: Sequence[Vector]) -> str:
        lines = [f"// s32 cases[][{len(self._columns)}]: {', '.join(self._columns)}"]
        for number, (label, memories, numbers) in enumerate(vectors):
            values = [memories[name].size for name in self.memories]
            values += [numbers[name] for name in self.numbers]
            words = " ".join(f"{value & 0xFFFFFFFF:08x}" for value in values)
            lines.append(f"{words} // case{number} {quoted(label.id)} {' '.join(label.clauses)}")
        return "\n".join(lines) + "\n"

    def _loader(self, model: Model, vectors: Sequence[Vector], tables: Memories) -> str:
        depths = {name: max(1, *(v.memories[name].size for v in vectors)) for name in self.memories}
        depths |= {name: tables[name].size for name in self.tables}
        parameters = {"version": VERSION, "k": model.k, "d": model.d, "cases": len(vectors)}
        parameters |= {f"max_{name}": depth for name, depth in depths.items()}
        columns = self._columns
        declarations = [
            f"reg {'signed ' if is_signed(width) else ''}[{bit_count(width) - 1}:0] "
            f"{name} [0:MAX_{name.upper()}-1];"
            for name, width in {**self.tables, **self.memories}.items()
        ]
        steps = [f"`FIELD({name}, {place})" for place, name in enumerate(columns)]
        steps += [f'`LOAD({name}, "tables", "{name}", MAX_{name.upper()})' for name in self.tables]
        steps += [f'`LOAD({name}, folder, "{name}", {name}_size)' for name in self.memories]
        return _LOADER.format(
            parameters=local_parameters(parameters | {"columns": len(columns)}),
            declarations="\n".join([*declarations, *(f"integer {name};" for name in columns)]),
            steps="\n    ".join(steps),
        )


_C_HEADER = """\
/* The cases of the RCFC block "{name}", for the model of rcfc_model.h.
   Arrays are flat, with the last index running fastest. A size counts values, not bytes. */
#ifndef {macro}_H
#define {macro}_H

#include <stddef.h>
#include <stdint.h>

#include "rcfc_model.h"

#define {macro}_CASE_COUNT {count}

struct {prefix}_case {{
  const char *id;
  const char *clauses;
{members}
}};

{arrays}
static const struct {prefix}_case {prefix}_cases[{macro}_CASE_COUNT] = {{
{rows}
}};

#endif
"""

_LOADER = """\
// The memories and numbers of one case, and the task load_case, which fills them from the files.
// Include this inside a module, and run the simulator in this folder.
{parameters}
{declarations}

// A value is unknown until a file gives it, so a short or missing file cannot pass.
`define FIELD(variable, column) \\
  variable = rows[COLUMNS*number + column]; \\
  if (^variable === 1'bx) $fatal(1, "FAIL case%0d: its row of cases.hex is missing", number);
`define LOAD(memory, place, stem, length) \\
  for (address = 0; address < length; address = address + 1) memory[address] = 64'bx; \\
  $sformat(path, "%0s/%0s.hex", place, stem); \\
  if (length > 0) $readmemh(path, memory, 0, length - 1); \\
  for (address = 0; address < length; address = address + 1) \\
    if (^memory[address] === 1'bx) \\
      $fatal(1, "FAIL case%0d %0s[%0d]: missing from the file", number, stem, address);

task load_case(input integer number);
  reg [31:0] rows [0:COLUMNS*CASES-1];
  reg [8*16-1:0] folder;
  reg [8*64-1:0] path;
  integer address;
  begin
    $readmemh("cases.hex", rows);
    $sformat(folder, "case%0d", number);
    {steps}
  end
endtask

`undef FIELD
`undef LOAD
"""
