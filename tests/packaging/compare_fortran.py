"""compare_fortran.py MODULE.f90 INCLUDE_DIR compares the Fortran module with the C headers.

It prints each difference, and fails if there is one. It leaves its files in the working folder.
"""

import re
import subprocess
import sys
from pathlib import Path

SCALARS = {
    "int": [
        "int32_t",
        "pk_status",
        "pk_dtype",
        "pk_order",
        "pk_reduce_op",
        "pk_distribution",
        "pk_value_kind",
        "pk_index_kind",
    ],
    "long": ["int64_t", "size_t"],
    "pointer": ["pk_log_function", "pk_release_function"],
}
# The module has a part of the other headers, but every function and struct whose name starts so.
COVERED_IN_FULL = ("pk_scan", "pk_select", "pk_sort", "pk_argsort", "pk_random", "pk_sparse")


def run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def passed_as(c_type: str) -> str:
    """What the calling convention sees of a type."""
    if "**" in c_type:
        return "pointer to pointer"
    if "*" in c_type:
        return "pointer"
    name = c_type.split()[-1]
    return next((kind for kind, names in SCALARS.items() if name in names), name)


def variables(text: str, separator: str) -> list[tuple[str, str]]:
    """The name and the type of each parameter or field."""
    found = []
    for declaration in re.sub(r"\(\*(\w+)\)\(\)", r"*\1", text).split(separator):
        if parts := re.fullmatch(r"\s*((?:const )?\w+) (.*?)\s*", declaration, re.DOTALL):
            for one in parts[2].split(","):
                name = re.findall(r"\w+", one.replace("const", ""))[0]
                stars = "*" * one.replace("*const ", "").count("*")  # an array of handles is just an address
                found.append((name.lower(), passed_as(parts[1] + " " + stars)))
    return found


def functions(code: str) -> dict[str, object]:
    pattern = r"\b(?!return)(\w+ \**)(pk_\w+) ?\(([^;{}]*)\);"
    return {name: (passed_as(result), variables(args, ",")) for result, name, args in re.findall(pattern, code)}


def structs(code: str) -> dict[str, list[tuple[str, str]]]:
    return {
        name: variables(body, ";") for name, body in re.findall(r"typedef struct (pk_\w+) \{(.*?)\}", code, re.DOTALL)
    }


def declared_by_fortran(module: Path) -> str:
    """gfortran's own account, in C. It shows a handle as `void *` even without `value`, so that is put right."""
    code = run("gfortran", "-fsyntax-only", "-fc-prototypes", str(module))
    for name, body in re.findall(r"(?:function|subroutine) (pk_\w+)\((.*?)\n +end ", module.read_text(), re.DOTALL):
        for attributes, names in re.findall(r"type\(c_ptr\)(.*) :: (.*)", body):
            for argument in [] if "value" in attributes or "(*)" in names else names.split(", "):
                code = re.sub(rf"(\b{name} \([^;]*?void )\*+({argument})\b", r"\1**\2", code)
    return code


def compare_numbers(module: Path, include_dir: str, constants: list[str], types: dict[str, list]) -> list[str]:
    """Each language prints the constants, the sizes of the structs, and what their `size` fields start as."""
    sized = [name for name, fields in types.items() if fields[0][0] == "size"]
    in_c = constants + [f"sizeof({name})" for name in [*types, *sized]]
    in_fortran = constants + [f"c_sizeof(a_{name})" for name in types] + [f"a_{name}%size" for name in sized]
    Path("numbers.c").write_text(
        "#include <polykern/polykern.h>\n#include <stdio.h>\nint main(void) {\n"
        + "".join(f'printf("%ld\\n", (long){number});\n' for number in in_c)
        + "}\n"
    )
    Path("numbers.f90").write_text(
        "use polykern\nimplicit none\n"
        + "".join(f"type({name}) :: a_{name}\n" for name in types)
        + "".join(f"print '(i0)', {number}\n" for number in in_fortran)
        + "end\n"
    )
    run("cc", f"-I{include_dir}", "numbers.c", "-o", "numbers-c")
    run("gfortran", "-c", str(module))
    run("gfortran", "numbers.f90", "-o", "numbers-fortran")
    rows = zip(in_fortran, run("./numbers-fortran").split(), run("./numbers-c").split(), strict=True)
    return [f"{what} is {ours}, but {theirs} in C" for what, ours, theirs in rows if ours != theirs]


def main(module: Path, include_dir: str) -> int:
    headers = run("cc", "-E", "-P", f"{include_dir}/polykern/polykern.h")
    fortran = declared_by_fortran(module)
    ours, theirs = functions(fortran) | structs(fortran), functions(headers) | structs(headers)
    differences = [
        f"{name} is {ours[name]}, but {theirs.get(name)} in C" for name in ours if ours[name] != theirs.get(name)
    ]
    differences += [f"{name} is missing" for name in theirs if name.startswith(COVERED_IN_FULL) and name not in ours]

    source = module.read_text()
    constants = sorted(set(re.findall(r"\bPK_\w+", source)))
    for enum in re.findall(r"enum, bind\(c\) ! (\w+)", source):
        members = re.findall(r"\bPK_\w+", headers.split(f"typedef enum {enum} {{")[1].split("}")[0])
        differences += [f"{name} is missing" for name in members if name not in [*constants, "PK_DTYPE_RANGE"]]
    differences += compare_numbers(module, include_dir, constants, structs(fortran))

    if len(ours) != source.count("bind(c)") - source.count("enum, bind(c)"):
        differences.append("some declarations were not understood")
    print("\n".join(differences), end="", file=sys.stderr)
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
