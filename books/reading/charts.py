"""Account lists: each account's name, number and type."""

from books.ledger import Type
from books.reading import names
from books.reading.extract import Extract, some_of
from books.reading.layouts import DASHED, DOTTED, Table, key
from books.reading.outline import TOTAL


def read_chart(table: Table, layout: str = "account list") -> Extract:
    book = Extract(table.name, layout, "accounts")
    keys = list(map(key, table.header))
    code_at = next((keys.index(word) for word in ("code", "number", "accnum") if word in keys), -1)
    quickbooks = not {"fullname", "detailtype", "accnttype"}.isdisjoint(keys)  # it has a card type
    accounts, odd = [], []
    for line, cells in table.filled():
        text = table.cell(cells, "account", "title", "name", "description")
        number = text if text.isdigit() and table.has("title") else ""
        text = table.cell(cells, "title") if number else text
        stated = table.cell(cells, "type", "kind")
        if not stated or key(stated) in ("nonposting", "statistical") or TOTAL.match(stated):
            continue  # a title, a total or a footer
        code = table.cell(cells, "code") or number or (cells[code_at] if code_at >= 0 else "")
        with table.reading(line):
            account = names.account_named(text, (DOTTED, DASHED) if code else (DOTTED,), code)
        if not account.path:
            raise table.fault(line, "the row has a type, but no account")
        accounts.append(account._replace(type=names.stated_type(stated, account.path, quickbooks)))
        odd += [stated] * (accounts[-1].type is Type.UNKNOWN)
    if len(odd) * 2 >= len(accounts):
        raise table.fault(table.line, "no account is listed with a type such as Bank or Income")
    book.accounts = {one.path: one for one in names.kept_apart(accounts).values()}
    if odd:
        book.warnings.append(f"These account types are not known: {some_of(sorted(set(odd)))}.")
    return book
