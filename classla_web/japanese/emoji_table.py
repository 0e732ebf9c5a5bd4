"""Which emoji each carrier means by a code."""

import csv
from collections import defaultdict
from functools import cache
from importlib.resources import files

CARRIERS = ("docomo", "au", "softbank")  # in the order that settles ties
_AU_FORM_OFFSET = 0x700  # au's UTF-8 forms send the Shift_JIS code less this

Readings = dict[str, str]  # carrier -> the emoji's id in emoji4unicode


class EmojiTable:
    def __init__(self) -> None:
        lines = files(__package__).joinpath("emoji.tsv").read_text("utf-8").splitlines()
        self.private_use: dict[int, Readings] = defaultdict(dict)
        self.shift_jis: dict[int, Readings] = defaultdict(dict)
        self.au_numbers: dict[int, Readings] = {}
        self.unicode: dict[str, str] = {}
        for row in csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t"):
            self.unicode["".join(chr(int(code, 16)) for code in row["unicode"].split())] = row["id"]
            for carrier in filter(row.get, CARRIERS):
                self.private_use[int(row[carrier], 16)][carrier] = row["id"]
                self.shift_jis[int(row[f"{carrier}_shift_jis"], 16)][carrier] = row["id"]
            if row["au"]:
                self.private_use[int(row["au_shift_jis"], 16) - _AU_FORM_OFFSET]["au"] = row["id"]
                self.au_numbers[int(row["au_number"])] = {"au": row["id"]}


emoji_table = cache(EmojiTable)
