"""Recognise formats that are not read, so that the error can name them."""

import re
from typing import NoReturn

from dtrust_core.validation import InputError

BINARY_SIGNATURES = {
    "an R data file": rb"RD[AXB][23]\n|[XAB]\n\0\0\0[\x02\x03]",
    "an SPSS file": rb"\$FL[23]@",
    "a Stata file": rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy file": rb"\x93NUMPY|PK\x03\x04.{26}[^\0]{1,200}?\.npy",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a Feather or Arrow file": rb"ARROW1|FEA1",
    "an ORC file": rb"ORC",
    "an Avro file": rb"Obj\x01",
    "an SQLite database": rb"SQLite format 3\0",
    "an OpenDocument file": rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis",
    "a PDF": rb"%PDF-\d",
    "a tar archive": rb".{257}ustar[\0 ]",
    "compressed with bzip2": rb"BZh\d1AY&SY",
    "compressed with xz": rb"\xfd7zXZ",
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "a 7-Zip or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8",
}
TEXT_SIGNATURES = {
    "a PDF": r"%PDF-\d\.\d\s",
    "in Weka's XRFF format": r"\s*<\?xml.*?<(!DOCTYPE )?dataset\b",
    "a web page or XML": r"\s*<(\?xml|(?i:!doctype|html|table)\b)",
    "JSON": r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*\[)',
    "in Matrix Market format": r"%%MatrixMarket",
    "in Vowpal Wabbit's format": r"([-+]?[\d.]+( [^|\n]*)? \|\w* [^|\n]*?\w:[-\d.][^\n]*\n){2}",
    "in Orange's basket format": r"(([^,=\n]++=[\d.]++,)++[^,\n]*+\n){2}",
    "a C4.5 .names file, which only describes the data": r".*?\n[^\n:,]+:\s*continuous\.\s*\n",
    "binary": r"(?:[^\0-\x08]*+[\0-\x08]){40}",
}


def check_binary_format(data: bytes) -> None:
    """Text may begin like a signature, so the file must have a control byte too."""
    for name, signature in BINARY_SIGNATURES.items():
        if re.match(signature, data[:4096], re.DOTALL) and re.search(rb"[\0-\x08]", data[:4096]):
            reject_format(name)


def check_text_format(text: str) -> None:
    for name, signature in TEXT_SIGNATURES.items():
        if re.match(signature, text[:4096], re.DOTALL):
            reject_format(name)


def reject_format(name: str) -> NoReturn:
    raise InputError(
        f"The file is {name}. That is not read here: save its table as CSV, Excel or Parquet."
    )
