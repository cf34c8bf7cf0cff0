"""The payments desk: airtime, data, bills and bank transfers that are never sent twice.

`payment` has the lifecycle and the limits. A request passes through `orders` (what was meant),
`teller` (propose it), `sender` (the attempts) and, when the answer is lost, `reconciler`.
"""
