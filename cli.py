"""`python cli.py …` equals `grundy …`."""

from grundy.commands.main import main

if __name__ == "__main__":
    main()
