from pathlib import Path
from typing import Annotated

from crosscause.cli.options import AsJson, CaseArgument, argument, key_values, option, print_json
from crosscause.errors import InputError


def command(
    case: CaseArgument,
    name: Annotated[str | None, argument("NAME", "The tool. Leave it out to list them.")] = None,
    arguments: Annotated[list[str] | None, argument("KEY=VALUE", "Its arguments.")] = None,
    toolset: Annotated[str | None, option("TOOLSET", "Only these tools, such as browser+source.")] = None,
    image: Annotated[Path | None, option("FILE", "Save a screenshot here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Call one evidence tool by hand, as an agent would."""
    from crosscause.cases.suite import find_case
    from crosscause.files.outputs import OutputFile, check_output, write_output
    from crosscause.tools.toolbox import Toolbox
    from crosscause.tools.toolset import Toolset
    from crosscause.viewer.terminal.tools import print_result, print_specs

    opened = find_case(case)
    own = opened.manifest.files
    check_output(image, OutputFile("a screenshot", copies=own.values()), map(opened.path, own))
    with Toolbox(opened, Toolset.parse(toolset, "full") if toolset else Toolset.widest(opened)) as toolbox:
        if name is None:
            (print_json if as_json else print_specs)(toolbox.specs)
            return
        result = toolbox.call(name, key_values(arguments))
    if result.is_error:
        raise InputError(result.text)
    if result.image and image:
        write_output(image, result.image.data)
    if as_json:
        picture = result.image and {"media_type": result.image.media_type, "base64": result.image.base64}
        print_json({"text": result.text, "evidence_ids": result.evidence_ids, "image": picture, "data": result.data})
    else:
        print_result(result, image)
