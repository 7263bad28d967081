"""Which kinds of example make up each class, at first and after each update. All groupings are ours."""

from beyond_iid.retention.phases import Definition

PARITY: Definition = [{"even": "024", "odd": "13"}, {"even": "68", "odd": "579"}]
PARITY_IN_FIVE_STEPS: Definition = [PARITY[0], *({("even", "odd")[int(d) % 2]: d} for d in "56789")]
