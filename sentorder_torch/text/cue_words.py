"""The words and numbers that can write a text's order on it, as a table of the tokeniser's hashes.

A word has one class, which says what cue it may be, and any number of roles, which say what it tells of its neighbours.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np

from ..runtime.lookup import directory_of
from .tokeniser import ENDING, SHAPES, STEM, WORD, pieces

# The classes of a piece. The readers compare them, so their order matters.
OTHER, SIGN, LINK, LETTER, ROMAN = range(5)
# Words that may be a cue: those that make an ordinal before them an adjective ("First night"), and then the rest.
LABEL, MONTH, WEEKDAY, DAYPART = range(5, 9)
HOUR_NAME, MERIDIEM, QUARTER, WEEKDAY_START = range(9, 13)
GREETING, PLEASANTRY, PARTING_START, PARTING_END, FAREWELL = range(13, 18)
COUNTDOWN_START, COUNTDOWN_END, COUNTDOWN = range(18, 21)
# Numbers in words.
LAST, ORDINAL, DIGIT_ORDINAL, CARDINAL = range(21, 25)
# A piece of class `READ_DIGITS` is looked up again, by a hash that keeps its digits. "31T09" is a day and an hour.
READ_DIGITS, DAY_AND_HOUR = range(25, 27)
# Numbers in digits: 7, 07, 1907, 1900s, 7am, 7pm, v7.
DIGITS, PADDED_DIGITS, FOUR_DIGITS, DECADE, WITH_AM, WITH_PM, VERSION = range(27, 34)

ENDING_KEY = 1
"""The bit that is flipped in the hash of an ending, which could otherwise be that of a short word."""
STEP, RELEASE, DAY_LABEL, WEEK_LABEL = range(1, 5)
"""The values of some labels."""
LATEST = 9999
"""The value of "finally" and "last", as ordinals."""
THE, OF, AT, AGE, GOOD, OCLOCK, FOR, PLACE, FEIRA = range(9)
"""The values of linking words."""
ALWAYS, BEFORE_COMMA, POSTSCRIPT = range(3)
"""The values of farewells: some words end a letter only when a comma and a name follow."""

_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = (
    "first/firstly second/secondly third/thirdly fourth/fourthly fifth/fifthly sixth seventh eighth ninth tenth "
    "eleventh twelfth"
)
# These are adverbs wherever they open a sentence, and the next are only before a comma: "Segundo o jornal" is none.
_FOREIGN_ADVERBS = (
    "erstens zweitens drittens viertens fünftens sechstens",
    "premièrement deuxièmement troisièmement quatrièmement cinquièmement sixièmement",
    "primeramente/primeiramente",
)
_FOREIGN_ORDINALS = (
    "premier deuxième troisième quatrième cinquième sixième",
    "primero/primer segundo tercero/tercer cuarto quinto sexto",
    "primeiro segundo terceiro quarto",
    "primo secondo terzo quarto quinto sesto",
    "первых вторых третьих четвёртых/четвертых пятых",
    "первый второй третий четвёртый/четвертый пятый",
    "pertama kedua ketiga keempat kelima keenam",
)
_ROMANS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_REFERENCES = (
    "part chapter section level rule item task question unit module tip point volume book exercise figure table"
)
_LABELS = (
    "step/schritt/étape/etape/paso/passo/passaggio/stap/шаг/krok/steg/bước/langkah "
    "version/release/build/firmware/versión/versione/versão/версия/versi day/jour/día/giorno/день/hari "
    "week/woche/semaine/semana/settimana/неделя/tuần month year night phase stage round lesson act "
    f"scene episode season session lap leg attempt sprint game quarter half inning {_REFERENCES}"
)
_MONTHS = (
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sep/sept october/oct "
    "november/nov december/dec"
)
# The tests hold these names against the date library's, which has too many that are also other words to be used whole.
_FOREIGN_MONTHS = (
    "januar/jänner februar märz/mrz april mai juni juli august september oktober/okt november dezember/dez",
    "janvier/janv février/févr mars avril/avr mai juin juillet/juil août septembre octobre novembre décembre/déc",
    "enero febrero marzo abril/abr mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre/dic",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maret april mei juni juli agustus september oktober november desember",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "январе феврале марте апреле мае июне июле августе сентябре октябре ноябре декабре",
)
_MONTHS_OF_OTHER_LANGUAGES = (
    "januari februari maart april maj juni juli augustus/augusti",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
)
_FOREIGN_WEEKDAYS = (
    "montag dienstag mittwoch donnerstag freitag samstag/sonnabend sonntag",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "lunes martes miércoles jueves viernes sábado domingo",
    "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    "понедельник вторник среда/среду четверг пятница/пятницу суббота/субботу воскресенье",
    "senin selasa rabu kamis jumat sabtu minggu",
)
_PORTUGUESE_WEEKDAYS = "segunda terça quarta quinta sexta"
_WEEKDAYS = "monday/mon tuesday/tue/tues wednesday/wed thursday/thu/thur/thurs friday/fri saturday sunday"
_DAYPARTS = "dawn/sunrise morning/breakfast lunch/lunchtime afternoon evening/dusk/sunset/dinner/supper bedtime"
_PARTING_STARTS, _PARTING_ENDS = (
    "look/looking let feel any hesitate",
    "forward know free questions contact/call/ask/get/reach",
)
_FAREWELLS = {
    ALWAYS: "regards sincerely faithfully cheers warmly respectfully cordially",
    BEFORE_COMMA: "best thanks love yours wishes you soon care again gratefully truly",
    POSTSCRIPT: "ps",
}
_LINKS = "the/our/my/his/her/their of/de at age/aged good clock for lugar/luogo/lieu feira"
_words_by_role: dict[int, str] = {}


def _spellings(*lists: str) -> set[str]:
    return set(re.split("[ /]", " ".join(lists)))


def _role(words: str) -> int:
    """Return the bit of a new role, which these words have. The bits below the roles hold a piece's shape."""
    bit = 1 << SHAPES + len(_words_by_role)
    _words_by_role[bit] = words
    return bit


ARTICLE = _role("the a an his her its their our my your")
DETERMINER = _role(
    "the a an his her its their our my your this that these those each every all some any both der die das den dem "
    "ein eine einen le la les l un une el los las una il lo os het"
)
PRONOUN = _role("i you he she it we they there them what er sie es wir man il elle ils nous él ella")
# Other words that can be neither a name nor what a number counts.
GRAMMAR = _role(
    "as if when while then thus with without into out up on off for do how why please always perhaps plus dans sous "
    "puis après lors tras após als aus mit für con avec"
)
# Finite verbs, with every word that ends in "ed".
VERB = _role(
    "is are was were has had have does did will would can could may might must should said says wrote found made took "
    "gave won led met saw went came left got began became built ran told thought knew sang drew spoke also later et "
    "und war ist hat"
)
PASSIVE = _role("is are were")
# What a number counts or measures, where an ending in "s" does not show it or the number may be a year.
UNIT = _role(
    "people men women children staff feet percent per million billion thousand hundred x km m cm mm nm kg g mg lb lbs "
    "oz ml l ul µl μl ft mi sq mph rpm hp cc kw mw w hz khz mhz ghz kb mb gb tb px dpi ms bit byte bytes pixel pixels "
    "kcal calories usd eur gbp euro euros dollar dollars pounds yen years days hours minutes seconds times cases "
    "words pages votes miles metres meters degrees units cup cups tbsp tsp litres liters inches grams ratio dilution "
    "scale jahren jahre meter metern fällen menschen personen einwohner einwohnern prozent millionen milliarden ans "
    "años anos anni casos cas casi persone personnes personas pessoas лет человек случаях км м lat osób г жителей "
    "метров рублей долларов habitants habitantes abitanti mètres metros metri besucher gäste orang jiwa kasus tahun "
    "rupiah người mét đồng triệu nghìn tỷ tấn năm شخص نسمة متر مترا كم حالة دولار عام سنة"
)
# Before a number from 1000 to 2099, these nearly always make it a year.
WHEN = _role(
    "in since during circa early late mid spring summer autumn fall winter born died until till seit en depuis dès em "
    "nel sinds sedan föddes avled în sejak pada "
    "منذ في وفي صيف ربيع خريف شتاء"
)
# These come before amounts as often.
MAYBE_WHEN = _role(
    "by from to before after between through around of and for last next this von bis ab um vor nach zwischen de du "
    "entre vers avant après desde hasta até del dal al tra nell van tot från i od do w v roku в с до к το"
)
AT_HOUR = _role(
    "at by until till from before after around about between since to um gegen bis ab à vers las alle às om kl "
    "klockan в о o"
)
RANGE = _role("to and or - / bis und à et y e al")
BEFORE_YEAR = _role(
    "year fiscal fy jahr jahre jahres année années año ano anno jaar år året roce rok vuonna năm niên tahun anul "
    "anului عام سنة العام لعام بعام وعام لسنة عامي"
)
AFTER_YEAR = _role("году года год годах годов г гг році року рік roku r yılında yılı में")
# German puts no word before a year: "1948 zog er um", "Er wurde 1948 geboren".
BESIDE_YEAR = _role("er sie es man wurde erschien geboren gegründet saw marked brought")
GERMAN = _role("an auf aus bei im ins mit nach als vom zum zur der die das den dem ein eine einen seine ihre")
AFTER_TIME = _role("h hrs horas gmt utc cet est edt pst pdt bst wib wita")
# Beside these, a number is a time of day even without its minutes.
AFTER_HOUR, BEFORE_HOUR = _role("uhr uur"), _role("pukul")
HABITUAL = _role("every each per a any good jeden jedes jede pro chaque cada ogni каждый каждую setiap tiap mỗi كل")
# After one of these, a word that `NEEDS_DATE` is a month, or a weekday, all the same.
BEFORE_MONTH = _role("im anfang mitte ende en début fin em nel в начале конце bulan")
BEFORE_WEEKDAY = _role("am el no neste este в во hari")
# Also a name, or a word with another meaning.
AMBIGUOUS = _role("march april may june august mon tue tues wed thu thur thurs fri")
# A month only beside a day or a year, as those of other languages are; or a weekday that is also another word.
NEEDS_DATE = _role(
    "jan feb mar apr jun jul aug sep sept oct nov dec domingo среда среду minggu "
    + " ".join(sorted(_spellings(*_FOREIGN_MONTHS, *_MONTHS_OF_OTHER_LANGUAGES) - _spellings(_MONTHS)))
)
# A month of a language that the built-in models do not know.
UNCHECKED = _role(" ".join(sorted(_spellings(*_MONTHS_OF_OTHER_LANGUAGES) - _spellings(*_FOREIGN_MONTHS))))
NEEDS_COMMA = _role(" ".join(sorted(_spellings(*_FOREIGN_ORDINALS))))
# Labels that a text refers to in any order.
REFERENCE = _role(_REFERENCES)
# Before a label, these point to another place: "see step 2".
CITES = _role("see under per cf repeat than")
# In a sentence with one of these, 1:30 is no time of day.
MEASURES = _role(
    "ratio ratios dilute diluted dilution scale odds aspect verse verses score pace price priced sells trades traded "
    "verhältnis maßstab échelle escala proporción"
)
# In a sentence with one of these, "to 1850" or "of 1850" is an amount.
QUANTIFIES = _role(
    "price prices cost costs total population rating score port ports count number size length height capacity "
    "average maximum minimum limit rose fell dropped raised reduced increased decreased plus près más più davon etwa "
    "rund insgesamt nur sind waren"
)
# In a sentence with one of these, a version is a condition, and no event.
REQUIRES = _role("require requires required need needs supports supported compatible works depends least newer higher")
ADVERB = _role(
    "firstly secondly thirdly fourthly fifthly finally lastly " + " ".join(sorted(_spellings(*_FOREIGN_ADVERBS)))
)
# German writes an ordinal as a list does: "3. Platz".
AFTER_ORDINAL = _role(
    "platz preis rang jahrhundert weltkrieg liga bundesliga fc klasse stock etage auflage armee division"
)
# These roles go by a word's ending.
ENDS_IN_S, SUPERLATIVE = _role(""), _role("")

_ERAS_AFTER = {
    -1: "bc, bce, b.c, v.chr, v.u.z, av.j.-c, avant j.-c, avant notre, a.c, a.de c, до н.э, до нашей, до н.е, p.n.e, "
    "př.n.l, f.kr, ekr, î.hr, π.χ, tcn, before christ, vor christus, antes de cristo, avanti cristo, "
    "trước công nguyên, sm, sebelum masehi",
    1: "ad, ce, a.d, c.e, n.chr, apr.j.-c, après j.-c, d.c, н.э, n.e, n.l, e.kr, jkr, μ.χ",
}
_ERAS_BEFORE = {-1: "bc, b.c., mö, m.ö.", 1: "ad, a.d., m.s."}
ERA_SIGN, ERA_SIDE, ERA_LENGTH, ERA_WORDS = range(4)
"""The columns of an era: -1 if its years run backwards, else 1; -1 if it stands before the year, else 1; its number of
pieces; and from there on their hashes, from the year outwards."""


class CueLexicon(NamedTuple):
    """Ascending hashes, their directory, `[V + 1]` classes, values and roles, and the names of eras, a row each.

    Row V stands for any other word.
    """

    keys: Any
    directory: Any
    classes: Any
    values: Any
    roles: Any
    eras: Any


def _numbered(kind: int, spellings: str, start: int = 1) -> Iterator[tuple[str, int, int]]:
    """Give each group of spellings, such as "march/mar", the next value."""
    for value, alike in enumerate(spellings.split(), start):
        yield from ((spelling, kind, value) for spelling in alike.split("/"))


def _entries() -> Iterator[tuple[str, int, int]]:
    """Yield each spelling with its class and value. Of two for one spelling, the first counts."""
    yield from ((str(number), DIGITS, number) for number in range(1000))
    yield "000", DIGITS, 0
    yield from ((f"{number:02}", PADDED_DIGITS, number) for number in range(10))
    yield from ((f"{number}s", DECADE, number) for number in range(1000, 2100, 10))
    for number in (*range(1000), *range(2100, 3200), *range(3200, 10000, 50)):  # the tokeniser reads 1000 to 2099
        yield f"{number:04}", FOUR_DIGITS, number
    for number in range(60):
        for digits in {str(number), f"{number:02}"}:
            yield from ((digits + ending, DIGIT_ORDINAL, number) for ending in ("st", "nd", "rd", "th"))
            yield from ((f"{digits}am", WITH_AM, number), (f"{digits}pm", WITH_PM, number))
        yield from ((f"{number:02}z", DIGITS, number), (f"v{number}", VERSION, number))
    yield from (("1er", DIGIT_ORDINAL, 1), ("1o", DIGIT_ORDINAL, 1))
    yield from ((f"{day:02}t{hour:02}", DAY_AND_HOUR, 24 * day + hour) for day in range(32) for hour in range(24))
    yield from _numbered(QUARTER, "q1 q2 q3 q4")
    yield from _numbered(CARDINAL, _CARDINALS)
    for ordinals in (_ORDINALS, *_FOREIGN_ADVERBS, *_FOREIGN_ORDINALS):
        yield from _numbered(ORDINAL, ordinals)
    yield from _numbered(LAST, "finally/lastly/final/last", LATEST)
    yield from _numbered(LETTER, " ".join("abcdefghijklmnopqrstuvwxyz"))
    yield from _numbered(ROMAN, _ROMANS)
    yield from _numbered(LABEL, _LABELS)
    for months in (_MONTHS, *_FOREIGN_MONTHS, *_MONTHS_OF_OTHER_LANGUAGES):
        yield from _numbered(MONTH, months)
    for weekdays in (_WEEKDAYS, *_FOREIGN_WEEKDAYS):
        yield from _numbered(WEEKDAY, weekdays, 0)
    yield from _numbered(WEEKDAY_START, _PORTUGUESE_WEEKDAYS, 0)
    yield from _numbered(DAYPART, _DAYPARTS)
    yield from (("midnight", HOUR_NAME, 24), ("noon", HOUR_NAME, 12), ("midday", HOUR_NAME, 12))
    yield from (("am", MERIDIEM, 0), ("pm", MERIDIEM, 12))
    yield from _numbered(GREETING, "dear/dearest/hi/hello/hey/greetings/hiya/whom")
    yield from _numbered(PLEASANTRY, "hope/writing")
    yield from _numbered(PARTING_START, _PARTING_STARTS)
    yield from _numbered(PARTING_END, _PARTING_ENDS)
    for value, words in _FAREWELLS.items():
        yield from ((word, FAREWELL, value) for word in words.split())
    yield from _numbered(COUNTDOWN_START, "count/counting/counted lift/blast reverse/descending")
    yield from _numbered(COUNTDOWN_END, "down off order")
    yield from _numbered(COUNTDOWN, "countdown/liftoff/blastoff/rebours/regresiva")
    yield from _numbered(LINK, _LINKS, 0)
    yield from ((sign, SIGN, ord(sign)) for sign in ".,:;!?()[]#*-/%$£€'\"、：，。（）¥°")
    yield "،", SIGN, ord(",")


def _endings() -> Iterator[tuple[str, int]]:
    """Yield the last three letters that give a role to an English word that the table does not have."""
    for letter in ascii_lowercase:
        yield f"{letter}ed", VERB
        yield from ((f"{letter}{second}s", ENDS_IN_S) for second in ascii_lowercase if second not in "sui")
    yield "est", SUPERLATIVE


def _eras() -> Any:
    rows = []
    for side, eras in ((1, _ERAS_AFTER), (-1, _ERAS_BEFORE)):
        for sign, names in eras.items():
            found, counts = pieces(names.split(", "))
            rows += [[sign, side, len(name), *name[::side]] for name in np.split(found[:, WORD], counts.cumsum()[:-1])]
    width = max(map(len, rows))
    return np.array([row + [0] * (width - len(row)) for row in rows], np.int64)


@cache
def lexicon() -> CueLexicon:
    entries = list(_entries())
    rows, _ = pieces([spelling for spelling, _, _ in entries])
    found: dict[int, tuple[int, int]] = {}
    for (spelling, kind, value), row in zip(entries, rows.tolist(), strict=True):
        if spelling.isalnum() and not spelling.isalpha():
            found[row[WORD]] = (READ_DIGITS, 0)
            found.setdefault(~row[STEM], (kind, value))  # inverted, since the stem of "8" has the hash of the word ":"
        else:
            found.setdefault(row[WORD], (kind, value))

    spelt = [(word, role) for role, words in _words_by_role.items() for word in words.split()]
    roles: dict[int, int] = defaultdict(int)
    for column, flipped, pairs in ((WORD, 0, spelt), (ENDING, ENDING_KEY, list(_endings()))):
        for key, (_, role) in zip(pieces([word for word, _ in pairs])[0][:, column].tolist(), pairs, strict=True):
            roles[key ^ flipped] |= role
    keys = np.array(sorted({*found, *roles}), np.int64)
    described = [(*found.get(key, (OTHER, 0)), roles[key]) for key in keys.tolist()]
    classes, values, bits = np.array([*described, (OTHER, 0, 0)], np.int64).T.copy()
    return CueLexicon(keys, directory_of(keys), classes, values, bits, _eras())
