if __name__ == "__main__":  # a worker process runs this file again, outside its package
    from .commands.main import main

    main(prog_name="grundy")
