from .ids import codes_in as codes_in
