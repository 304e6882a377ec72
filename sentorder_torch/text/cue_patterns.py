"""Cues that the tokeniser's pieces do not show, read from the text with patterns.

Chinese and Japanese have no words to look up. Korean, Arabic and French write a number in one word with its unit, and
Vietnamese numbers its months. What is found here takes the place of any cue of its kind that the pieces gave.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from . import cue_kinds as kinds
from . import cue_words as words
from .cue_kinds import DOUBTFUL, HOUR, PLAUSIBLE, SURE
from .spelling import untokenised
from .tokeniser import Ids

SENTENCE, KIND, VALUE, AT, FAMILY, FLAGS = range(6)
"""The columns of what `matched_cues` returns. The last five are the arguments of `cue_kinds.note`."""


class Cue(NamedTuple):
    kind: int
    value: int
    family: int = 0
    flags: int = SURE


_Reader = Callable[[re.Match[str]], Iterator[Cue]]


class _Rule(NamedTuple):
    pattern: str
    read: _Reader
    sign: str = "^"
    """What a match has within `_REACH` characters of its start. Looking for it first is several times as fast."""


_Rules = Sequence[_Rule]

_LEADING_CHARACTERS, _REACH = 6, 14
# Lists that may be nested in each other, and so are not compared.
_HAN_LIST, _BRACKETED_HAN_LIST, _CIRCLED_LIST, _CHAPTERS = range(2000, 2004)
_START = r"^[\s#*\-•(\[【]{0,4}"
_HAN_DIGITS = "〇零一二三四五六七八九"
_HAN = f"[{_HAN_DIGITS}十]"
_NO_NUMBER_BEFORE = rf"(?<![\d{_HAN_DIGITS}十百千万萬两兩几幾数數])(?<!\d[.,])"
_COUNT = rf"(?:\d{{1,3}}|{_HAN}{{1,3}})"


def _numbered(spellings: str, start: int = 1) -> dict[str, int]:
    """Give each group of spellings, such as "a/b", the next value."""
    return {each: value for value, alike in enumerate(spellings.split(", "), start) for each in alike.split("/")}


def _any(spellings: dict[str, int]) -> str:
    return "|".join(sorted(spellings, key=len, reverse=True))


def _number(written: str) -> int:
    """Read digits of any script, or Han numerals: 二十三 is 23, and 二〇二四 is 2024."""
    tens, has_ten, units = written.replace("两", "二").replace("兩", "二").rpartition("十")
    value = 0
    for digit in units:
        value = 10 * value + int(unicodedata.numeric(digit))
    return value + 10 * (_number(tens) if tens else bool(has_ten))


def _year(year: int, flags: int = SURE) -> Cue:
    return Cue(kinds.YEAR, kinds.YEAR_ZERO + year, 0, flags)


def _date(month: int, day: str | None) -> Iterator[Cue]:
    if 1 <= month <= 12:
        yield Cue(kinds.MONTH, month - 1)
        if day and 1 <= _number(day) <= 31:
            yield Cue(kinds.DAY, _number(day), month)


def _time(hour: str, minutes: int, half: int | None) -> Iterator[Cue]:
    """`half` is 0 before noon and 12 after it. Without it, a `DIAL` stands for a time that may be either."""
    hours = _number(hour)
    if hours <= 24 and minutes < 60:
        is_open = half is None and 1 <= hours <= 12 and hour[0] != "0"
        hours = hours % 24 if half is None else hours % 12 + half
        yield Cue(kinds.DIAL if is_open else kinds.CLOCK, hours * HOUR + 60 * minutes)


def _counted(kind: int, family: int = 0, flags: int = SURE, names: dict[str, int] | None = None) -> _Reader:
    """Return a reader of the pattern's one group that matched, which is a number or one of the `names`."""

    def read(found: re.Match[str]) -> Iterator[Cue]:
        written = found[found.lastindex or 0]
        yield Cue(kind, names[written] if names and written in names else _number(written), family, flags)

    return read


def _letters(alphabet: str, closers: str) -> _Rule:
    """Return the rule for a list that is lettered in this alphabet."""
    names = _numbered(alphabet)
    return _Rule(rf"{_START}({_any(names)}) ?(?:{closers})", _counted(kinds.LETTER, ord(alphabet[0]), names=names))


# Chinese, Japanese and Korean

_BEFORE_CHRIST = "[公西紀纪]元前|기원전"
_YEAR_BEFORE_ERA = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911, "民国": 1911}
_ASIAN_YEAR = (
    rf"(?:(?P<bc>{_BEFORE_CHRIST}|(?<![^\W于於在至到])前(?=\d{{3}}))|(?P<ad>[公西]元|西暦|서기|기원후)"
    rf"|(?P<reign>{_any(_YEAR_BEFORE_ERA)})|{_NO_NUMBER_BEFORE}) ?"
    rf"(?P<year>\d{{1,4}}|{_HAN}{{1,4}}|元) ?(?:[-~〜–] ?\d{{1,4}} ?)?[年년]"
)
_BEFORE_A_SPAN = re.compile(r"(?:[约約有达達近过過了历歷今经經逢每隔]|(?<!\w)(?:약|무려)) ?$")
_AFTER_A_SPAN = re.compile(
    r" ?(?:[間间多余餘来來前分]|以[上来來]|之久|左右|ぶり|もの|近く|[的の]?.{0,2}[历歷歴]史"
    r"|동안|[간전](?:[에의부까]|(?!\w))|이상|넘|만에|가까이|의 역사)"
)
_MONTH_NEXT = re.compile(rf" ?{_COUNT} ?[月월]")
_ASIAN_DATE = (
    rf"(?P<other>[每毎]年|매년 ?|[农農旧舊阴陰][历曆暦]|음력 ?)?{_NO_NUMBER_BEFORE}(?P<month>{_COUNT}) ?[月월]"
    rf"(?: ?(?P<day>{_COUNT}) ?[日号號일])?"
)
_HALVES = _numbered("午前/上午/早上/早晨/清晨/凌晨/오전/새벽/아침, 午後/午后/下午/傍晚/晚上/오후/저녁", 0)
_ASIAN_TIME = (
    rf"(?:(?P<half>{_any(_HALVES)}) ?|{_NO_NUMBER_BEFORE})(?P<hour>{_COUNT}|[两兩])"
    rf"(?::(?P<digits>\d\d)| ?(?P<unit>[時时点點시])(?![間间代期也都儿点點]|간|즌|대|절)"
    rf"(?: ?(?P<minutes>{_COUNT}) ?[分분]|(?P<thirty>半| ?반(?![가-힣])| ?반에))?)"
)
_AFTER_AN_HOUR = re.compile(r"[钟鐘]|(?<![点點])(?:[许許頃]|に|から|まで|ごろ|すぎ|過ぎ|에|부터|까지|경|쯤)")
_WEEKDAYS = _numbered("月/一/월, 火/二/화, 水/三/수, 木/四/목, 金/五/금, 土/六/토, 日/天/일", 0)
_KOREAN_ORDINALS = _numbered("첫, 둘/두, 셋/세, 넷/네, 다섯, 여섯, 일곱, 여덟, 아홉, 열")
_KOREAN_ORDINAL = rf"(?<!\w)({_any(_KOREAN_ORDINALS)}) ?번?째"


def _asian_year(found: re.Match[str]) -> Iterator[Cue]:
    """The word for a year also counts years, so a round or a small number needs more than that word."""
    text, written = found.string, found["year"]
    year = 1 if written == "元" else _number(written)
    if found["reign"]:
        yield _year(_YEAR_BEFORE_ERA[found["reign"]] + year)
    elif found["bc"] or found["ad"]:
        yield _year(-year if found["bc"] else year, kinds.HAS_ERA)
    elif 100 <= year < 2100:
        is_hedged = _BEFORE_A_SPAN.search(text, max(0, found.start() - 3), found.start("year"))
        may_be_span = is_hedged or _AFTER_A_SPAN.match(text, found.end())
        is_round = year % 10 == 0 and (year < 1800 or year in (1800, 2000))
        opens_a_clause = found.start() == 0 and text[found.end() : found.end() + 1] in ",、に에"
        if (
            _MONTH_NEXT.match(text, found.end())
            or (opens_a_clause and not may_be_span)
            or (year > 1000 and not (may_be_span and is_round))
        ):
            yield _year(year)


def _asian_date(found: re.Match[str]) -> Iterator[Cue]:
    """In Han numerals a month alone may be "one month", or part of a name. A lunar or a yearly date orders nothing."""
    has_year = found.string[max(0, found.start() - 1) : found.start()] == "年"
    if not found["other"] and (found["month"].isdecimal() or found["day"] or has_year):
        yield from _date(_number(found["month"]), found["day"])


def _asian_time(found: re.Match[str]) -> Iterator[Cue]:
    """The words for an hour also mean "when" and "points", and 一時 means "for a while"."""
    minutes = found["digits"] or found["minutes"]
    is_marked = minutes or found["thirty"] or _AFTER_AN_HOUR.match(found.string, found.end())
    if found["half"] or (found["unit"] and found["hour"].isdecimal() and is_marked):
        half = 12 * _HALVES[found["half"]] if found["half"] else None
        yield from _time(found["hour"], _number(minutes) if minutes else 30 * bool(found["thirty"]), half)


def _han_list(found: re.Match[str]) -> Iterator[Cue]:
    """In 三、四天, "three or four days", the comma numbers nothing."""
    number, following = _number(found["number"]), found["next"]
    if not following or _number(following) != number + 1:
        yield Cue(kinds.NUMBER, number, _BRACKETED_HAN_LIST if found["bracket"] else _HAN_LIST)


_ASIAN_RULES: _Rules = (
    _Rule(_ASIAN_YEAR, _asian_year, "[年년]"),
    _Rule(_ASIAN_DATE, _asian_date, "[月월]"),
    _Rule(_ASIAN_TIME, _asian_time, rf"[\d{_HAN_DIGITS}十两兩] ?[時时点點시:]"),
)
_HAN_RULES: _Rules = (
    *_ASIAN_RULES,
    _Rule(
        rf"(?<![每毎])(?<!毎週)(?<!每个)(?:([月火水木金土日])曜|(?:星期|礼拜|禮拜)([一二三四五六日天])"
        rf"|{_NO_NUMBER_BEFORE}周([一二三四五六日])(?![次天个度小日边片]))",
        _counted(kinds.WEEKDAY, names=_WEEKDAYS),
        "[曜星拜周]",
    ),
    _Rule(rf"{_START}(?P<number>{_HAN}{{1,3}})(?:(?P<bracket>\))|[、.](?P<next>{_HAN})?)", _han_list),
    _Rule(
        rf"{_START}(?:第 ?({_COUNT}) ?(?:步(?!兵)|ステップ)|(?:步[骤驟]|ステップ|手順) ?({_COUNT})(?![\dつ個]|\.\d))",
        _counted(kinds.NUMBER, words.STEP),
    ),
    _Rule(
        rf"{_START}(?:第({_COUNT})(?:[,、:]|に[,、]|[点點][,:是])(?!第)|其({_HAN})[,、:是]|({_HAN})是(?!一)"
        rf"|({_COUNT})(?:つ|点|番)目(?:は|に|[、,:]))",
        _counted(kinds.ORDINAL),
    ),
    # 第二天 is mostly "the next day".
    _Rule(r"第([二2])[天日]", _counted(kinds.LABEL, words.DAY_LABEL, DOUBTFUL), "第"),
    _Rule(
        rf"第(?![二2][天日])({_COUNT})天|(?<![月\d])(?<!月の){_NO_NUMBER_BEFORE}({_COUNT})日目(?!黒)",
        _counted(kinds.LABEL, words.DAY_LABEL),
        "第|日目",
    ),
    _Rule(
        rf"第({_COUNT})[周週](?!年)|{_NO_NUMBER_BEFORE}({_COUNT})週目",
        _counted(kinds.LABEL, words.WEEK_LABEL),
        "[周週]",
    ),
    _Rule(rf"{_START}第({_COUNT})[章条條節节](?=[\s:、])", _counted(kinds.LABEL, _CHAPTERS)),
    _Rule(rf"{_START}第({_COUNT})[章条條節节](?![\s:、])", _counted(kinds.LABEL, _CHAPTERS, PLAUSIBLE)),
    _letters("ア, イ, ウ, エ, オ", r"[).]"),
)
_KOREAN_RULES: _Rules = (
    *_ASIAN_RULES,
    _Rule(r"(?<!매주 )(?<!\w)([월화수목금토일])요일(?!마다)", _counted(kinds.WEEKDAY, names=_WEEKDAYS), "요일"),
    _Rule(
        rf"{_START}(?:제? ?(\d{{1,3}}) ?단계|단계 ?(\d{{1,3}}))(?= ?[:.,)\]-](?!\d)|에서는)",
        _counted(kinds.NUMBER, words.STEP),
    ),
    _Rule(rf"{_START}{_KOREAN_ORDINAL}(?:[,:]|로(?!\w))", _counted(kinds.ORDINAL, names=_KOREAN_ORDINALS)),
    _Rule(
        rf"(?<!\d)(\d{{1,3}})일 ?(?:째|차(?!이))|{_KOREAN_ORDINAL} ?날|(?<!\w)(첫)날",
        _counted(kinds.LABEL, words.DAY_LABEL, names=_KOREAN_ORDINALS),
        "[째차날]",
    ),
    _Rule(r"(?<!\d)(\d{1,3})주 ?(?:째|차(?!이))", _counted(kinds.LABEL, words.WEEK_LABEL), "[째차]"),
    _letters("가, 나, 다, 라, 마, 바, 사", r"[).]"),
)

# Arabic. `_plain` takes off its vowel marks, and writes each alef alike.

_ARABIC_MONTHS = _numbered(
    "يناير/كانون الثاني/جانفي, فبراير/شباط/فيفري, مارس/اذار, ابريل/نيسان/افريل, مايو/ايار, يونيو/يونيه/يونية/حزيران, "
    "يوليو/يوليه/يولية/تموز, اغسطس/اب, سبتمبر/ايلول, اكتوبر/تشرين الاول, نوفمبر/تشرين الثاني, ديسمبر/كانون الاول"
)
_ARABIC_WEEKDAYS = _numbered("الاثنين, الثلاثاء, الاربعاء, الخميس, الجمعة/الجمعه, السبت, الاحد", 0)
_ARABIC_ORDINALS = _numbered("اول, ثاني, ثالث, رابع, خامس, سادس, سابع, ثامن, تاسع, عاشر")
_ARABIC_ORDINAL = f"({_any(_ARABIC_ORDINALS)})"
_ARABIC_DATE = (
    rf"(?:(?<!\d)(?P<day>\d\d?) (?:من )?(?:شهر )?|(?P<named>شهر )|(?<!\w))(?P<month>{_any(_ARABIC_MONTHS)})(?!\w)"
    r"(?: ?/ ?\w+(?: ال\w+)?)?(?P<yearly> من كل)?(?:،? (?:من )?(?:عام |سنة )?(?P<year>1\d{3}|20\d\d)(?![\d.,]\d))?"
)
_ARABIC_ERA = (
    r"(?<![\d.,])(?P<year>\d{1,4}) ?(?:(?P<bc>ق\.? ?م|قبل الميلاد)|(?P<hijri>ه|هجرية?|للهجرة)(?!.{0,40}\d ?م\b)"
    r"|(?P<ad>ميلادية?|للميلاد|بعد الميلاد)|م)(?!\w)"
)
_BEFORE_AN_ARABIC_YEAR = re.compile(r"(?:عام|سنة|منذ|[(/]|ه ?-|الموافق) ?$")
_FIRST_HIJRI_YEAR, _HIJRI_YEAR = 621.57, 0.970224  # in years of the common era


def _arabic_date(found: re.Match[str]) -> Iterator[Cue]:
    """Alone, a month's name may be a verb ("he practised"), or the name of a planet or a car."""
    if (found["day"] or found["named"] or found["year"]) and not found["yearly"]:
        yield from _date(_ARABIC_MONTHS[found["month"]], found["day"])
        if found["year"]:
            yield _year(int(found["year"]))


def _arabic_year(found: re.Match[str]) -> Iterator[Cue]:
    """A Hijri year is taken at its middle. The letter for the common era also stands for metres."""
    year = int(found["year"])
    if found["hijri"]:
        yield _year(int(_FIRST_HIJRI_YEAR + _HIJRI_YEAR * (year + 0.5) - 0.5), kinds.HAS_ERA)
    elif found["bc"]:
        yield _year(-year, kinds.HAS_ERA)
    elif found["ad"] or (
        year < 2100 and _BEFORE_AN_ARABIC_YEAR.search(found.string, max(0, found.start() - _REACH), found.start())
    ):
        yield _year(year, kinds.HAS_ERA)


def _spaced_time(found: re.Match[str]) -> Iterator[Cue]:
    half = 0 if found["am"] else 12 if found["pm"] else None
    return _time(found["hour"], int(found["minutes"] or 0), half)


_ARABIC_RULES: _Rules = (
    _Rule(_ARABIC_DATE, _arabic_date, r"\d|شهر"),
    _Rule(_ARABIC_ERA, _arabic_year, r"\d"),
    _Rule(
        r"الساعة (?P<hour>\d\d?)(?:[:.](?P<minutes>\d\d))?(?!\d)(?: (?:(?P<am>صباحا|فجرا)|(?P<pm>مساءا?|ظهرا|عصرا)))?",
        _spaced_time,
        "الساعة",
    ),
    _Rule(
        rf"(?<!كل )يوم ({_any(_ARABIC_WEEKDAYS)})(?!\w| من كل)", _counted(kinds.WEEKDAY, names=_ARABIC_WEEKDAYS), "يوم"
    ),
    _Rule(rf"{_START}(\d\d?) ?[-–] ?(?=[ء-ي])", _counted(kinds.NUMBER)),
    _Rule(
        rf"{_START}الخطوة (?:ال{_ARABIC_ORDINAL}[ةى](?! عشر)|(\d\d?))(?!\w)",
        _counted(kinds.NUMBER, words.STEP, names=_ARABIC_ORDINALS),
    ),
    _Rule(rf"{_START}و?{_ARABIC_ORDINAL}ا ?[:،,-]", _counted(kinds.ORDINAL, names=_ARABIC_ORDINALS)),
    _Rule(
        rf"اليوم ال{_ARABIC_ORDINAL}(?!\w| عشر| من| وال)",
        _counted(kinds.LABEL, words.DAY_LABEL, names=_ARABIC_ORDINALS),
        "يوم",
    ),
    _letters("ا, ب, ج, د, ه, و", r"\)|- "),
)

# Vietnamese, French and Portuguese, and Russian

_VIETNAMESE_NUMBERS = _numbered(
    "một/nhất/giêng, hai, ba, tư/bốn, năm, sáu, bảy, tám, chín, mười, mười một, mười hai/chạp"
)
_VIETNAMESE_NUMBER = _any(_VIETNAMESE_NUMBERS)
_VIETNAMESE_DATE = (
    r"(?i)(?P<placed>^|(?<!\w)(?:ngày|mùng|vào|từ|đến|trong|đầu|giữa|cuối) )?(?:(?<!\d)(?P<day>\d\d?) )?"
    rf"(?<!mỗi )(?<!hàng )(?<!một )tháng (?P<month>\d\d?|{_VIETNAMESE_NUMBER}(?! \d))(?!\w|[.,]\d)"
    r"(?:(?: năm |,? |/)(?P<year>1\d{3}|20\d\d)(?!\d))?(?P<other> (?:âm lịch|h[àằ]ng năm|ngày|triệu|nghìn|lần))?"
)
_VIETNAMESE_WEEKDAYS = _numbered("Hai, Ba, Tư, Năm, Sáu, Bảy, nhật/Nhật", 0)


def _vietnamese_date(found: re.Match[str]) -> Iterator[Cue]:
    """Without a year or a word such as "on", "6 tháng 2" may go on as "six months and two days"."""
    if (found["placed"] is not None or found["year"]) and not found["other"]:
        month = found["month"].lower()
        yield from _date(_VIETNAMESE_NUMBERS.get(month) or _number(month), found["day"])
        if found["year"]:
            yield _year(int(found["year"]))


_VIETNAMESE_RULES: _Rules = (
    _Rule(_VIETNAMESE_DATE, _vietnamese_date, "háng "),
    _Rule(r"[Nn]gày (\d\d?)[/-](\d\d?)(?![\d/-])", lambda found: _date(int(found[2]), found[1]), "gày "),
    _Rule(
        r"(?:[Ll]úc|[Hh]ồi|^(?=\d\d? giờ \d)) ?(?P<hour>\d\d?) ?(?:giờ|h|:) ?(?P<minutes>\d\d)?(?: phút)?(?!\w)"
        r"(?: (?:(?P<am>sáng)|(?P<pm>chiều|tối)))?",
        _spaced_time,
        r"\d ?[gh:]",
    ),
    # In small letters, "thứ hai" is "second" as well as "Monday".
    _Rule(
        r"(?<!mỗi )(?<!Thế giới )(?<!chiến )(?:[Tt]hứ (Hai|Ba|Tư|Năm|Sáu|Bảy)|[Cc]hủ ([Nn]hật))(?!\w| h[àằ]ng)",
        _counted(kinds.WEEKDAY, names=_VIETNAMESE_WEEKDAYS),
        "h[ứủ] ",
    ),
    _Rule(rf"{_START}(?:Thứ (nhất)[,:]|(Một) là[,:])", _counted(kinds.ORDINAL, names=_VIETNAMESE_NUMBERS)),
    _Rule(
        rf"{_START}Thứ (hai|ba|tư|năm|sáu|bảy|tám|chín)[,:]",
        _counted(kinds.ORDINAL, flags=DOUBTFUL, names=_VIETNAMESE_NUMBERS),
    ),
)
# "à 2 h de Paris" is a distance, and "2h30 suffisent" a duration.
_ROMANCE_RULES: _Rules = (
    _Rule(
        r"(?:(?<!\w)(?:[Àà]s?|[Vv]ers|[Dd]ès) |^(?=\d\d? ?h ?(?:\d\d)? ?(?:[:,–-]|[A-ZÀ-Ý])))"
        r"(?P<hour>\d\d?) ?h(?:eures?|oras?)?(?: ?(?P<minutes>\d\d))?"
        r"(?: (?:(?P<am>du matin|da manhã)|(?P<pm>du soir|de l'après-midi|da tarde|da noite))"
        r"|(?!\w| \d| d[eu]s? | d'| p[ao]r ))",
        _spaced_time,
        r"\d ?h",
    ),
)
_RUSSIAN_RULES: _Rules = (_letters("а, б, в, г, д, е", r"\)"),)

_RULES_BY_SCRIPT = {
    r"[\u3040-\u30ff\u4e00-\u9fff]": _HAN_RULES,
    r"[가-힣]": _KOREAN_RULES,
    r"[ء-ي]": _ARABIC_RULES,
    r"[\u1ea0-\u1ef9]|háng |gày |úc ": _VIETNAMESE_RULES,
    r"\d ?h": _ROMANCE_RULES,
    r"^.{0,4}[а-е]\)": _RUSSIAN_RULES,
}
_MAY_BE_IN_A_SCRIPT = re.compile(
    r"[\u0300-\u0323\u0621-\u064a\u1100-\u1112\u1ea0-\u1ef9\u2460-\u24ff\u2776-\ud7a3\ufe70-\ufefcàÀáèéêú)]"
)
_ARABIC_VARIANT = re.compile("[\u064b-\u0652\u0640أإآ]")
_ENCLOSED_NUMBER = re.compile(r"[\s#*•-]{0,4}([①-⒛❶-➓])([はのとをがでにも和与與及은는의과와①-⒛])?")


def matched_cues(sentences: Sequence[str]) -> Ids:
    """Return `[C, 6]`: a row for each cue, in the order of the sentences and of its place in one."""
    rows = [
        (index, cue.kind, cue.value, kinds.LEADING_PIECES * (at > _LEADING_CHARACTERS), cue.family, cue.flags)
        for index, sentence in enumerate(sentences)
        if "0" <= sentence[:1] <= "9" or (not sentence.isascii() and _MAY_BE_IN_A_SCRIPT.search(sentence))
        for at, cue in sorted(_cues_in(sentence))
    ]
    return np.array(rows, np.int64).reshape(-1, 6)


def _cues_in(sentence: str) -> Iterator[tuple[int, Cue]]:
    if enclosed := _ENCLOSED_NUMBER.match(sentence):  # before a particle, it may refer to an item
        yield 0, Cue(kinds.NUMBER, _number(enclosed[1]), _CIRCLED_LIST, DOUBTFUL if enclosed[2] else SURE)
    text = _plain(sentence)
    for script, rules in _compiled():
        if script.search(text):
            for pattern, read, sign in rules:
                hit = sign.search(text)
                end = 0
                while hit and (found := pattern.search(text, max(end, hit.start() - _REACH))):
                    yield from ((found.start(), cue) for cue in read(found))
                    end = found.end()
                    hit = sign.search(text, end)


def _plain(sentence: str) -> str:
    return _ARABIC_VARIANT.sub(lambda found: "ا" * (found[0] in "أإآ"), untokenised(sentence))


@cache
def _compiled() -> list[tuple[re.Pattern[str], list[tuple[re.Pattern[str], _Reader, re.Pattern[str]]]]]:
    """English is spared the time that compiling takes."""
    return [
        (re.compile(script), [(re.compile(rule.pattern), rule.read, re.compile(rule.sign)) for rule in rules])
        for script, rules in _RULES_BY_SCRIPT.items()
    ]
