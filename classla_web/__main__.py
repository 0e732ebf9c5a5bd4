from classla_web.cli import main

main(prog_name="classla-web")
