"""The list of commands. Each loads its mathematics only when it runs."""

from typing import Annotated

import typer

from symbound import __version__
from symbound.cli import data_commands, formula_commands, proof_commands
from symbound.cli.options import flattened

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _version(asked: bool) -> None:
    if asked:
        print("symbound", __version__)
        raise typer.Exit


@app.callback(epilog="Exit status: 0 done; 1 refuted, undecided or not certified; 2 bad input.")
def symbound(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Derive, prove and certify finite-sample risk bounds for exponential-family regression.

    \b
    symbound certify beetles.csv "killed ~ dose" --family binomial --trials exposed
    """


for command in (
    data_commands.certify,
    data_commands.fit,
    data_commands.simulate,
    formula_commands.derive,
    formula_commands.generate,
    formula_commands.table,
):
    app.command()(flattened(command))

# A claim may start with a minus sign, and must not be taken for an option.
for search in (proof_commands.prove, proof_commands.infimum, proof_commands.supremum):
    app.command(context_settings={"ignore_unknown_options": True})(flattened(search))
app.command()(flattened(proof_commands.check))
