"""Types of config fields that the finite-chain studies share."""

from typing import Annotated

from pydantic import Field

from beyond_iid.studies.settings import Count, Probability

Leaving = Annotated[Probability, Field(le=0.5)]  # the paper's lower bounds assume it
AtLeastTwo = Annotated[Count, Field(ge=2)]
