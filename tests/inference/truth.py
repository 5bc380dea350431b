"""The truth of a condition, from its text. It shares neither parser nor evaluator with the engine.

Python's parser reads the text, so text constants must be in quotes. `a overlaps b` and `a contains b` are
read as `a is b` and `a is not b`, which bind as tightly.
"""

import ast
import datetime
import operator
import re

FALSE, UNKNOWN, TRUE = 0, 0.5, 1  # Kleene's logic: `and` is min, `or` is max, and `not` is 1 − x

OPERATORS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda member, members: member in members,
    ast.NotIn: lambda member, members: member not in members,
    ast.Is: lambda one, other: bool(one & other),
    ast.IsNot: lambda text, part: part in text,
}


def plain(value):
    """Text matches regardless of case, and a date is its ISO text, which sorts as dates do."""
    if isinstance(value, list | tuple | frozenset):
        return {plain(member) for member in value}
    return str(value).lower() if isinstance(value, str | datetime.date) else value


def truth(text, knowledge, attributes):
    """FALSE, UNKNOWN or TRUE, for somebody of whom `attributes` are known."""

    def value(node):
        match node:
            case ast.Name(name) if name in knowledge.attributes:
                return plain(attributes.get(name))
            case ast.Name("today"):
                return plain(datetime.date.today())
            case ast.BinOp(ast.Name("today"), sign, ast.Constant(days)):
                return plain(
                    datetime.date.today() + datetime.timedelta(days if isinstance(sign, ast.Add) else -days)
                )
            case ast.Name(name):
                return plain(knowledge.lists[name])
        return plain(ast.literal_eval(node))

    def compare(op, left, right):
        return UNKNOWN if left is None or right is None else int(OPERATORS[type(op)](left, right))

    def judge(node):
        match node:
            case ast.BoolOp(op, operands):
                return (min if isinstance(op, ast.And) else max)(map(judge, operands))
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - judge(operand)
            case ast.Compare(left, ops, others):
                values = [value(each) for each in (left, *others)]
                return min(map(compare, ops, values, values[1:]))
            case ast.Call(ast.Name("known"), [ast.Name(name)]):
                return int(name in attributes)
            case ast.Call(ast.Name("fits"), [ast.Name(name)]):
                triggers = knowledge.stereotypes[name].triggers
                return max((truth(each.when.text, knowledge, attributes) for each in triggers), default=FALSE)
            case ast.Name("always"):
                return TRUE
            case ast.Name():
                return compare(ast.Eq(), value(node), True)
        raise NotImplementedError(ast.dump(node))

    text = re.sub(r"\b(?<!\")\d{4}-\d\d-\d\d\b", r'"\g<0>"', text)
    return judge(
        ast.parse(text.replace(" overlaps ", " is ").replace(" contains ", " is not ")).body[0].value
    )
