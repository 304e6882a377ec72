"""The bytes of a file or pipe as UTF-8, however they were compressed and encoded.

chardet names the encoding and `codecs` decodes it. `TextIOWrapper` will not do, since it needs the encoding before the
first byte, and a pipe may start with megabytes of ASCII. chardet also takes short Mac Roman texts for Windows-1252.
"""

import codecs
import re
import warnings
from typing import IO

from ..errors import InputError, SentorderWarning
from .compression import SIGNATURE_BYTES, OnBytes, decompressed, why_not_read

_STEP = _SAMPLE = 1 << 16
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_UTF8 = ("ascii", "utf-8", "utf-8-sig")
# With all that chardet knows, about a fifth of short Windows-1252 files with one accent pass for a rare code page.
_CODE_PAGES = (
    *(f"cp{number}" for number in (866, 874, 932, 949, *range(1250, 1259))),
    *("big5hkscs", "euc_jis_2004", "gb18030", "koi8-r", "mac-roman"),
)
_ASCII = bytes(range(1, 128))
_LONG_ASCII_RUN = re.compile(rb"(?<![\t-~])([\t-~]{100})(?:[\t-~]{2})+([\t-~]{100})")
"""Its two ends. An even number of bytes lies between them, so that UTF-16 stays in step without those."""
_UTF8_TEXT = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|(?:[\xc4-\xef][\x80-\xbf]{1,2}){4}")
_GARBLED = re.compile(
    r"[a-z][À-ÖØ-ÞŠŒŽŸ‚ƒ„ˆ‰‹•¡¢£¤¥]|[a-z][†‡”§][a-z]|\b[Šˆ]\b|ƒ[a-z]|‚[a-z](?!.{0,300}‘)|œ\d|\d§|\bÒ[A-Za-z]|[.,?!]Ó"
)
"""How the accents and quotes of Mac Roman and cp850 look in Windows-1252, for which chardet often takes them."""


class Utf8Reader:
    """Reads a file as UTF-8. Bytes that are taken to be UTF-8 already are passed on unchecked.

    Args:
        encoding: if None, the first bytes that are not ASCII settle it.
        on_bytes: is told the size of each piece that is read from the file.

    Attributes:
        encoding: the file's own; None while all has been ASCII.
    """

    def __init__(self, file: IO[bytes], name: str, encoding: str | None, on_bytes: OnBytes | None = None) -> None:
        self._file, self._name = file, name
        self.encoding = None if encoding is None else _codec(encoding)
        self._decoder: codecs.IncrementalDecoder | None = None
        self._is_guessed = False
        self._can_seek = file.seekable() and file.tell() == 0
        self._source = decompressed(file, name, on_bytes)
        start = self._source.peek(SIGNATURE_BYTES)
        if cause := why_not_read(start):
            raise InputError(f"{name}: {cause}")
        if self.encoding is not None:
            self._use(self.encoding, start)

    @property
    def can_seek(self) -> bool:
        """Whether a place in what is read is the same place in the file."""
        return self._can_seek and self._source.stream is self._file and self._decoder is None

    def seek(self, offset: int) -> None:
        self._source.unread = b""
        self._file.seek(offset)

    def read(self, size: int) -> bytes:
        """Return `size` bytes or more, until the end of the file."""
        data = self._source.read(size)
        if self.encoding is None and (not data.isascii() or 0 in data):
            sample = _sample(data + self._source.peek(_SAMPLE))
            self._use(_detected(sample, self._name), sample)
            self._is_guessed = self.encoding == "cp1252"
        if self._decoder is None:
            return data
        recoded = bytearray(self._recoded(self._decoder, data))
        while data and len(recoded) < size:
            data = self._source.read(_STEP)
            recoded += self._recoded(self._decoder, data)
        return bytes(recoded)

    def _use(self, encoding: str, start: bytes) -> None:
        if encoding in ("utf-16", "utf-32"):  # with its byte order named, a draft keeps that order and its mark
            orders = (f"{encoding}-le", f"{encoding}-be")
            encoding = next((each for each in orders if start.startswith("\ufeff".encode(each))), encoding)
        self.encoding = encoding
        if encoding != "utf-8":
            self._decoder = codecs.getincrementaldecoder(encoding)()

    def _recoded(self, decoder: codecs.IncrementalDecoder, data: bytes) -> bytes:
        if self._is_guessed and _holds_utf8(data):
            raise InputError(f"{self._name}: the file mixes UTF-8 with another encoding; repair it, or give --encoding")
        try:
            return decoder.decode(data, final=not data).encode()
        except UnicodeError as error:
            cause = getattr(error, "reason", error)
            raise InputError(f"{self._name}: not valid {self.encoding} ({cause}); give the file's --encoding") from None


def _sample(data: bytes) -> bytes:
    """Return the first stretch that is not all ASCII, with long runs of ASCII cut: chardet weighs only 16 KB."""
    start = max(len(data) - len(data.lstrip(_ASCII)) - 200, 0) // 4 * 4
    return _LONG_ASCII_RUN.sub(rb"\1\2", data[start : start + _SAMPLE])


def _holds_utf8(data: bytes) -> bool:
    """Is there an accent, a punctuation mark or a word in UTF-8? Windows-1252 would garble it, and raise no error."""
    return not data.decode(errors="ignore").isascii() and _UTF8_TEXT.search(data) is not None


def _detected(sample: bytes, name: str) -> str:
    """Return the encoding that chardet finds, if it is Unicode or reads as Windows-1252 does.

    Any other is only suggested: code pages are easily confused, and chardet's confidence does not tell when.
    """
    import chardet

    found = chardet.detect(
        sample, include_encodings=(*_UTF8, *_WIDE, *_CODE_PAGES), no_match_encoding=None, compat_names=False
    )["encoding"]
    if found in _WIDE:
        return found
    # One stray byte makes chardet rule UTF-8 out. It should cost only its line, which is refused when it is read.
    if found is None or found in _UTF8 or _holds_utf8(sample):
        return "utf-8"
    text = sample.decode("cp1252", "replace")
    is_garbled = 10 * len(_GARBLED.findall(text)) >= len(sample.translate(None, _ASCII))
    if sample.decode(found, "replace") != text or is_garbled:
        guess = "mac-roman or cp850" if sample.decode(found, "replace") == text else found
        raise InputError(
            f"{name} is not UTF-8, and its encoding cannot be told for sure (perhaps {guess}); "
            "give its --encoding, or save it as UTF-8"
        )
    message = f"{name} is not UTF-8, so it is read as Windows-1252; give --encoding if that is wrong"
    warnings.warn(message, SentorderWarning, stacklevel=2)
    return "cp1252"


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, UnicodeError):
        raise InputError(f"unknown encoding {encoding!r}") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")
