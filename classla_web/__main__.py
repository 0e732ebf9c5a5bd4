import sys

from classla_web.cli import main


def run() -> None:
    # No command uses pandas, but pyarrow imports it wherever it is installed, which takes longer than a search.
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    main(prog_name="classla-web")


if __name__ == "__main__":
    run()
