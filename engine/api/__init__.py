"""What `grundy.load` returns: a thin face over the layers below."""
