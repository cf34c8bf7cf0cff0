// accrual_propose and the tools that settle an entry. list_entries then keeps it up to date.
import { card } from "../kit/card.js";
import { accrual } from "./_accrual.js";

card((result) => accrual(result.entries?.[0] ?? result));
