"""The checklist for books that come without one."""

from books.reading.table import File

USUAL = File(
    "the usual checklist",
    b"""\
Id,Task,Owner,Reviewer,Due,Days,After,Evidence
cut-off,Cut off the month,Controller,CFO,1,1,,Cut-off notice
bank,Reconcile the bank,Accountant,Controller,2,1,cut-off,Statements
payables,Close payables,Payables,Controller,3,2,cut-off,Aged payables
receivables,Close receivables,Billing,Controller,2,1,cut-off,Aged receivables
payroll,Post payroll,Payroll,Controller,2,1,cut-off,Payroll register
accruals,Post accruals,Controller,CFO,4,1,payables;payroll,Entries and their basis
prepaids,Release prepaids,Accountant,Controller,4,0.5,payables,Prepaid schedule
depreciation,Post depreciation,Accountant,Controller,4,0.5,payables,Asset register
balances,Reconcile the balance sheet,Accountant,Controller,5,1,\
bank;receivables;accruals;prepaids;depreciation,Reconciliations
variances,Review variances,Controller,CFO,6,1,balances,Commentary
sign-off,Sign off,CFO,,7,0.5,variances,Close pack
lock,Lock the month,Controller,,7,0,sign-off,
""",
)
