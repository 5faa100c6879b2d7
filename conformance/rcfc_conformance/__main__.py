from rcfc_conformance.cli import main

if __name__ == "__main__":
    main(prog_name="rcfc-conform")
