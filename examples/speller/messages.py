"""What an editor and the speller that it starts say to each other, as one JSON object a line."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field


class Mistake(BaseModel):
    word: str
    offset: int = Field(ge=0)
    suggestions: list[str]


class Check(BaseModel):
    type: Literal["check"] = "check"
    id: int
    text: str


class Checked(BaseModel):
    type: Literal["checked"] = "checked"
    id: int
    mistakes: list[Mistake]


class Learn(BaseModel):
    """The word is right from now on."""

    type: Literal["learn"] = "learn"
    word: str = Field(min_length=1)


ClientMessage = Annotated[Check | Learn, Field(discriminator="type")]
ServerMessage = Checked
