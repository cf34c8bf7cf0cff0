"""A made-up company's books, written out in each system's layout, with the right answers."""

import csv
import datetime
import io
import random
import zipfile
from collections import Counter
from decimal import Decimal
from typing import NamedTuple
from xml.sax.saxutils import escape

from books.reading import File

CHART = {
    "First Harbour 4417": "Bank",
    "Savings": "Bank",
    "Accounts Receivable (A/R)": "Accounts receivable (A/R)",
    "Truck": "Fixed Assets",
    "Truck:Original Cost": "Fixed Assets",
    "Accounts Payable (A/P)": "Accounts payable (A/P)",
    "Visa": "Credit Card",
    "Board of Equalization": "Other Current Liabilities",
    "Retained Earnings": "Equity",
    "Gardens": "Income",
    "Gardens:Job Materials": "Income",
    "Gardens:Job Materials:Plants": "Income",
    "Gardens:Labour": "Income",
    "Jobs": "Expenses",
    "Jobs:Job Materials": "Expenses",
    "Jobs:Job Materials:Job Materials": "Expenses",
    "Jobs:Job Materials:Plants": "Expenses",
    "Rent": "Expenses",
    "Total Rewards": "Expenses",
}
BANK, SAVINGS, RECEIVABLE, _, TRUCK, PAYABLE, CARD, TAX, RETAINED = list(CHART)[:9]
INCOME = [path for path in CHART if path.startswith("Gardens") and path != "Gardens:Job Materials"]
COSTS = list(CHART)[14:]
CODES = {path: str(1000 + 110 * at) for at, path in enumerate(CHART)}
OPENING = {BANK: 9_000_000, TRUCK: 1_349_500, PAYABLE: -410_050, RETAINED: -9_939_450}
CREDIT_SIDE = {PAYABLE, CARD, TAX, RETAINED, *(p for p in CHART if CHART[p] == "Income")}
NAMES = ("Café Léon", 'Finch, "Marlow" & Co', "Total Gas", "Quayside")
TITLES = [["Fernhill Gardens Ltd"], ["January 1-June 30, 2026"], []]


class Made(NamedTuple):
    id: int
    date: datetime.date
    kind: str
    name: str
    lines: list[tuple[str, int]]


def company(count=90, seed=1, days=181):
    dice, made = random.Random(seed), []
    for id in range(1, count + 1):
        a, b = dice.randrange(100, 900_000), dice.randrange(100, 9_000)
        kind, *lines = dice.choice((
            ("Invoice", (RECEIVABLE, a + b), (dice.choice(INCOME), -a), (TAX, -b)),
            ("Payment", (BANK, a), (RECEIVABLE, -a)),
            ("Bill", (dice.choice(COSTS), a), (dice.choice(COSTS), b), (PAYABLE, -a - b)),
            ("Bill Payment (Check)", (PAYABLE, a), (BANK, -a)),
            ("Expense", (dice.choice(COSTS), a), (dice.choice((BANK, CARD)), -a)),
            ("Deposit", (BANK, a), (dice.choice(INCOME), -a)),
            ("Transfer", (SAVINGS, b), (BANK, -b)),
        ))  # fmt: skip
        date = datetime.date(2026, 1, 1) + datetime.timedelta((id - 1) * days // count)
        made.append(Made(id, date, kind, dice.choice(NAMES), lines))
    return made


def right_changes(made):
    sums = Counter()
    for entry in made:
        for account, amount in entry.lines:
            sums[account, f"{entry.date:%Y-%m}"] += amount
    return {key: net for key, net in sums.items() if net}


def changes(ledger):
    return {(a, m): net for a, months in ledger.change.items() for m, net in months.items() if net}


def figure(minor):
    return f"{Decimal(minor).scaleb(-2):,}"


def sides(minor):
    return [figure(minor), ""] if minor >= 0 else ["", figure(-minor)]


def gross(amounts):
    return [figure(sum(max(sign * amount, 0) for amount in amounts)) for sign in (1, -1)]


def leaf(path):
    return path.rpartition(":")[2]


def numbered(path, between):
    parts = path.split(":")
    return ":".join(CODES[":".join(parts[:n])] + between + p for n, p in enumerate(parts, 1))


def as_csv(rows, name="books.csv", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return File(name, text.getvalue().encode(encoding))


def text_file(text, name="books.csv"):
    return File(name, text.encode())


def by_account(made):
    rows = {path: [] for path in CHART}
    for entry in made:
        for account, amount in entry.lines:
            rows[account].append((entry, amount))
    return rows


def tree(parent=""):
    return [path for path in CHART if path.rpartition(":")[0] == parent]


def branch_sum(rows, path):
    return sum(n for p in rows if f"{p}:".startswith(f"{path}:") for _, n in rows[p])


def account_list():
    rows = [["Account List"], [], ["Full name", "Type", "Detail type", "Total balance"]]
    return as_csv(rows + [[path, type, "", ""] for path, type in CHART.items()], "accounts.csv")


def online_ledger(made, classic=False, opening=OPENING, titles=TITLES):
    own = by_account(made)
    rows = [["General Ledger"], *titles]
    named = ["Date"] if classic else ["Distribution account", "Transaction date"]
    rows.append(["", *named, "Transaction type", "Num", "Name", "Split", "Amount", "Balance"])
    gap = [""] * (len(named) + 4)

    def section(path, depth):
        sign, name = -1 if path in CREDIT_SIDE else 1, "   " * depth * classic + leaf(path)
        balance, total = sign * opening.get(path, 0), f"Total for {leaf(path)}"
        rows.append([name])
        if balance:
            rows.append(["", "Beginning Balance", *gap, figure(balance)])
        for entry, amount in own[path]:
            balance += sign * amount
            words = [f"{entry.date:%m/%d/%Y}", entry.kind, "", entry.name, "-Split-"]
            figures = [figure(sign * amount), figure(balance)]
            rows.append(["", *[name] * (not classic), *words, *figures])
        if own[path] or not tree(path):
            rows.append([total, *gap, figure(sign * sum(n for _, n in own[path])), ""])
        for child in tree(path):
            section(child, depth + 1)
        if tree(path):
            total += "" if classic else " with sub-accounts"
            rows.append([total, *gap, "$" + figure(sign * branch_sum(own, path)), ""])

    for root in tree():
        section(root, 0)
    return [*rows, [], ["Accrual Basis Saturday, January 02, 2027 09:15 AM GMTZ"]]


def online_journal(made):
    rows = [["Journal"], *TITLES]
    rows.append(["", "Transaction date", "Transaction type", "Num", "Name", "Full name"])
    rows[-1] += ["Debit", "Credit"]
    for entry in made:
        words = ["", f"{entry.date:%m/%d/%Y}", entry.kind, "", entry.name]
        rows += [[entry.id], *([*words, account, *sides(n)] for account, n in entry.lines)]
        rows.append([*words, "", "", ""])
        rows.append([f"Total for {entry.id}", *[""] * 5, *gross([n for _, n in entry.lines])])
    return [*rows, ["", "TOTAL", *[""] * 4, *gross([n for e in made for _, n in e.lines])]]


def desktop_journal(made):
    rows = [["", "Trans #", "Type", "Date", "Num", "Name", "Memo", "Account", "Debit", "Credit"]]
    for entry in made:
        head = [entry.id, entry.kind, f"{entry.date:%m/%d/%Y}"]
        for account, amount in entry.lines:
            rows.append(["", *head, "", entry.name, "", numbered(account, " · "), *sides(amount)])
            head = ["", "", ""]
        rows.append([*[""] * 8, *gross([n for _, n in entry.lines])])
    return [*rows, ["TOTAL", *[""] * 7, *gross([n for e in made for _, n in e.lines])]]


def desktop_ledger(made):
    own, gap = by_account(made), [""] * 6
    rows = [["", "Type", "Date", "Num", "Name", "Memo", "Split", "Amount", "Balance"]]

    def section(path, name, whole):
        children = tree(path) if whole else []
        start = sum(OPENING.get(p, 0) for p in [path, *children])
        rows.append([name, *gap, "", figure(start)])
        for child in children:
            section(child, leaf(numbered(child, " · ")), True)
        if children:
            section(path, f"{name} - Other", False)
        balance = start
        for entry, amount in () if children else own[path]:
            balance += amount
            words = [entry.kind, f"{entry.date:%m/%d/%Y}", "", entry.name, "", "-SPLIT-"]
            rows.append(["", *words, figure(amount), figure(balance)])
        moved = branch_sum(own, path) if children else balance - start
        rows.append([f"Total {name}", *gap, figure(moved), figure(start + moved)])

    for root in tree():
        section(root, numbered(root, " · "), True)
    return [*rows, ["TOTAL", *gap, "0.00", "0.00"]]


def xero_transactions(made):
    rows = [["Account Transactions"], TITLES[0], ["For the period 1 January 2026 to 30 June 2026"]]
    rows += [[], ["Date", "Source", "Description", "Reference", "Debit (Source)"]]
    rows[-1] += ["Credit (Source)", "Debit (GBP)", "Credit (GBP)", "Running Balance (GBP)"]
    for path, own in by_account(made).items():
        balance, sign, gap = OPENING.get(path, 0), -1 if path in CREDIT_SIDE else 1, [""] * 5
        rows += [[], [f"{path} ({CODES[path]})"]]
        rows.append(["Opening Balance", *gap, *sides(balance), figure(sign * balance)])
        for entry, amount in own:
            balance += amount
            shown = f"({figure(-sign * balance)})" if sign * balance < 0 else figure(sign * balance)
            words = [f"{entry.date:%d %b %Y}", entry.kind, f"{entry.name} - goods", ""]
            rows.append([*words, *sides(2 * amount), *sides(amount), shown])
        rows.append([f"Total {path}", *gap, *gross([n for _, n in own]), ""])
        rows.append(["Closing Balance", *gap, *sides(balance), figure(sign * balance)])
    return [*rows, ["Total", *[""] * 5, *gross([n for e in made for _, n in e.lines]), ""]]


def xero_journal(made):
    rows = [
        ["Journal Report"],
        ["Date", "Journal ID", "Account Code", "Account", "Debit", "Credit"],
    ]
    for entry in made:
        rows.append([f"ID {entry.id + 29000} {entry.name}"])
        head = [f"{entry.date:%d %b %Y}", f"{entry.id + 29000:,}"]
        rows += [[*head, CODES[account], account, *sides(n)] for account, n in entry.lines]
        rows += [["Total", "", "", "", *gross([n for _, n in entry.lines])], []]
    return rows


def netsuite_ledger(made):
    rows = [TITLES[0], ["General Ledger"], ["From Jan 2026 to Jun 2026"], []]
    rows.append(
        ["Account", "Type", "Date", "Document Number", "Name", "Debit", "Credit", "Balance"]
    )
    for path, own in by_account(made).items():
        name, balance = numbered(path, " - "), OPENING.get(path, 0)
        rows.append([name, *[""] * 6, figure(balance)])
        for entry, amount in own:
            balance += amount
            words = [entry.kind, entry.date, f"D{entry.id}", entry.name]
            rows.append(["", *words, *sides(amount), figure(balance)])
        rows.append([f"Total - {name}", *[""] * 4, *gross([n for _, n in own]), figure(balance)])
    return rows


def sage_ledger(made):
    rows = [["Account ID", "Account Description", "Date", "Reference", "Jrnl", "Trans Description"]]
    rows[0] += ["Debit Amt", "Credit Amt", "Balance"]
    for path, own in by_account(made).items():
        head, balance = [CODES[path], path], OPENING.get(path, 0)
        for month in range(1, 7):
            rows.append(
                [*head, f"{month}/1/26", "", "", "Beginning Balance", "", "", figure(balance)]
            )
            moves = [(entry, amount) for entry, amount in own if entry.date.month == month]
            for entry, amount in moves:
                rows.append(
                    [
                        *head,
                        f"{entry.date:%m/%d/%y}",
                        entry.id,
                        "GENJ",
                        entry.name,
                        *sides(amount),
                        "",
                    ]
                )
            balance += sum(amounts := [n for _, n in moves])
            rows.append(
                [*head, "", "", "", "Current Period Change", *gross(amounts), figure(sum(amounts))]
            )
        rows.append(["", "", "6/30/26", "", "", "Ending Balance", "", "", figure(balance)])
    return rows


def gnucash(made):
    rows = [["Date", "Transaction ID", "Description", "Commodity/Currency", "Full Account Name"]]
    rows[0] += ["Account Name", "Amount Num.", "Value Num."]
    for entry in made:
        head = [f"{entry.date:%d/%m/%Y}", f"{entry.id:032x}", entry.name, "CURRENCY::EUR"]
        for account, amount in entry.lines:
            value = figure(amount).translate(str.maketrans(",.", ".,"))
            rows.append([*head, account, leaf(account), "7,00", value])
            head = [""] * 4
    return rows


def hledger(made):
    yield (
        *("txnidx", "date", "date2", "status", "code", "description", "comment", "account"),
        *("amount", "commodity", "credit", "debit", "posting-status", "posting-comment"),
    )
    for entry in made:
        for account, amount in entry.lines:
            debit, credit = (side.replace(",", "") for side in sides(amount))
            words = entry.id, entry.date, "", "", "", f"{entry.name} | goods", "", account
            yield *words, debit or f"-{credit}", "$", credit, debit, "", ""


def iif(made):
    columns = ["TRNSTYPE", "DATE", "ACCNT", "NAME", "AMOUNT"]
    rows = [["!TRNS", *columns], ["!SPL", *columns], ["!ENDTRNS"]]
    for entry in made:
        for at, (account, amount) in enumerate(entry.lines):
            words = [entry.kind, f"{entry.date:%m/%d/%y}", account, entry.name]
            rows.append(["SPL" if at else "TRNS", *words, figure(amount)])
        rows.append(["ENDTRNS"])
    return rows


def flat(made):
    rows = [[entry.date, account, figure(n)] for entry in made for account, n in entry.lines]
    return [["Date", "Account", "Amount"], *rows]


def as_xlsx(*sheets, name="books.xlsx", formulas=False):
    """A cell that starts with `=`, and with `formulas` any amount, has a cached value of zero."""
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    strings = {}

    def cell(place, value):
        if isinstance(value, datetime.date):
            return f'<c r="{place}" s="1"><v>{(value - datetime.date(1899, 12, 30)).days}</v></c>'
        text = str(value)
        number = text.replace(",", "").replace("$", "")
        if text[-3:-2] == "." and number.strip("-").replace(".", "").isdigit():
            if not formulas:
                return f'<c r="{place}"><v>{float(number) * (1 - 2e-16)!r}</v></c>'
            text = f"={number}"
        if text.startswith("="):
            return f'<c r="{place}" t="n"><f>{escape(text[1:])}</f><v>0.0</v></c>'
        return f'<c r="{place}" t="s"><v>{strings.setdefault(text, len(strings))}</v></c>'

    def sheet(rows):
        for line, row in enumerate(rows, 1):
            cells = (cell(f"{chr(65 + at)}{line}", v) for at, v in enumerate(row) if v != "")
            yield f'<row r="{line}">{"".join(cells)}</row>'

    parts, listed, linked = {}, "", ""
    for n, rows in enumerate(sheets, 1):
        body = "".join(sheet(rows))
        parts[f"worksheets/s{n}.xml"] = (
            f"<worksheet {space}><sheetData>{body}</sheetData></worksheet>"
        )
        listed += f'<sheet name="Sheet{n}" r:id="r{n}"/>'
        linked += f'<Relationship Id="r{n}" Type="{links}/worksheet" Target="worksheets/s{n}.xml"/>'
    shared = "".join(f"<si><t>{escape(text)}</t></si>" for text in strings)
    parts |= {
        "workbook.xml": f'<workbook {space} xmlns:r="{links}"><sheets>{listed}</sheets></workbook>',
        "_rels/workbook.xml.rels": f"<Relationships {space}>{linked}</Relationships>",
        "sharedStrings.xml": f"<sst {space}>{shared}</sst>",
        "styles.xml": f'<s {space}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></s>',
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in parts.items():
            archive.writestr(f"xl/{path}", text)
    return File(name, packed.getvalue())


def as_spreadsheet_xml(rows):
    def cell(at, value):
        dated = isinstance(value, datetime.date)
        kind, text = ("DateTime", f"{value}T00:00:00.000") if dated else ("String", str(value))
        return f'<Cell ss:Index="{at}"><Data ss:Type="{kind}">{escape(text)}</Data></Cell>'

    cells = ("".join(cell(at, v) for at, v in enumerate(row, 1) if v != "") for row in rows)
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    return text_file(
        f'<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet><Table>'
        f"{''.join(f'<Row>{row}</Row>' for row in cells)}</Table></Worksheet></Workbook>",
        "ledger.xls",
    )
