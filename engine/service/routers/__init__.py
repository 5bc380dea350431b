"""The routes, a module for each topic. To add some, write a module with a `router`, and list it in app.py."""
