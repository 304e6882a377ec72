import pytest
import torch

from sentorder_torch.experts.cue_pairs import compare_cues
from sentorder_torch.ops.preferences import table_of
from sentorder_torch.text import cues
from tests.texts import ABSTRACT, shuffles

IN_ORDER = {
    "numbers": ["2. Wait.", "9. Look.", "10. Leave."],
    "brackets": ["(a) Wait.", "(b) Look.", "(c) Leave."],
    "roman": ["iii) Wait.", "iv) Look.", "v) Leave."],
    "steps": ["Step one: wait.", "Step 2: look.", "Step III: leave."],
    "steps from nought": ["Step 0: wait.", "Step 1: look.", "Step 2: leave."],
    "labels": ["Day 2: rain.", "On the third day it cleared.", "Day 11: home."],
    "ordinals": ["First, wait.", "Secondly, look.", "Finally, leave."],
    "clock": ["09:15 Opened.", "10:02 Checked.", "13:00 Closed."],
    "meridiem": ["It opened at 11 a.m.", "It was full by 12:30 pm.", "It closed at 2pm."],
    "midnight": ["23:10 Alarm.", "23:55 Checked.", "00:20 Cleared."],
    "years": ["In 1899 it opened.", "It burned in 1961.", "By 2012 it was gone."],
    "months": ["On 30 January it opened.", "On Feb. 2 it burned.", "On 11 February it closed."],
    "iso": ["2023-12-30 Opened.", "2024-01-09 Checked.", "2024-01-10 Closed."],
    "day first": ["28/01/2024 Opened.", "03/02/2024 Checked.", "01/03/2024 Closed."],
    "month first": ["01/28/2024 Opened.", "02/03/2024 Checked.", "03/01/2024 Closed."],
    "versions": ["Version 1.2.0 was slow.", "v1.10.0 was fast.", "Version 2.0 was small."],
    "letters with stops": ["A. Preheat oven.", "B. Mix flour.", "C. Bake well."],
    "a list with a line like a name": ["A. Boil the water.", "B. Pasta is added.", "C. Drain it."],
    "square brackets": ["[1] Wait.", "[2] Look.", "[3] Leave."],
    "clauses": ["(1) reduces costs;", "(2) improves care; and", "(3) ends the fee."],
    "bare numbers": ["1 Boil water", "2 Add rice", "3 Serve"],
    "outline": ["1.1 Scope", "1.2 Terms", "2.1 Method"],
    "sections": ["Section 2 reviews it.", "Section 3 tests it.", "We conclude in Section 4."],
    "unknown labels": ["Tag 1: Anreise.", "Tag 2: Wandern.", "Tag 3: Abreise."],
    "imperatives": ["First wash the wool.", "Second dry it.", "Finally spin it."],
    "ranks": ["We raise two points.", "The first is cost.", "The second is time."],
    "ages": ["At age 6 she sang.", "At 15 she toured.", "She retired at 40."],
    "weekdays": ["Mon 09:00 Badges.", "On Tuesday it rained.", "Fri: home."],
    "months alone": ["It opened in March.", "By May it was full.", "It closed in late August."],
    "named versions": ["SDK 8.0 requires a key.", "SDK 8.1 adds refunds.", "SDK 9.0 renames it."],
    "bare versions": ["It gained autosave in 2.1.", "In 2.2 we added keys.", "Sync shipped in 3.0."],
    "Uhr": ["Um 9:15 kam er.", "Es begann 11.30 Uhr.", "Gegen 14:00 ging er."],
    "round years": ["In 1500 the town had a wall.", "By 1800 it was gone.", "It was dug up in 2000."],
    "years and plurals": ["In 1948 workers struck.", "The 1952 Olympics came.", "It shut in the 1990s."],
    "early years": ["In 410 the Goths came.", "In 476, Rome fell.", "In 1066 the Normans landed."],
    "a year after a count": ["Its 2000 men left in 1914.", "Some 1500 came back in 1918.", "1950: 1200 are left."],
    "log": ["0830 Opened.", "1015 Checked.", "1300 Closed."],
    "German years": ["Er wurde 1921 geboren.", "1948 zog er nach Bonn.", "Im Jahr 2000 starb er."],
    "bare German years": ["1950 kam sie her.", "Sie ging 1975 an die Börse.", "Seit 1990 gehört sie uns."],
    "a list in the passive": ["A. Water is boiled.", "B. Rice is added.", "C. Dinner is served."],
    "items that open like months": ["1. March to the gate.", "2. May we enter?", "3. Go in."],
    "French years": ["Il est né en 1921.", "Depuis 1948 il vit ici.", "Il meurt le 3 mai 2001."],
    "Russian years": ["В 1900 году он родился.", "С 1948 года жил тут.", "Он умер в 2000 г."],
    "Chinese years": ["他1921年出生。", "1948年他去了北京。", "他于2000年去世。"],
    "Spanish dates": ["El 30 de junio salió.", "El 2 de julio llegó.", "Volvió el 9 de julio."],
    "BC": ["In 509 BC Rome rose.", "In 264 B.C. it fought.", "Caesar died in 44 BCE."],
    "long ago": ["Farms came by 10,000 BC.", "Towns came by 3500 BC.", "Troy fell in 1184 BC."],
    "mixed eras": ["He was born in 63 BC.", "He died in AD 14.", "Vesuvius erupted in 79 CE."],
    "an era and none": ["It was built in 1250 BC.", "It burned in 70 A.D.", "It was dug up in 1922."],
    "ranges BC": ["War ran from 264 to 241 BC.", "Another came (218-201 BC).", "It fell in 146 BC."],
    "v. Chr.": ["753 v. Chr. entstand Rom.", "Caesar starb 44 v. Chr.", "Varus fiel 9 n. Chr."],
    "av. J.-C.": ["Rome naît en 753 av. J.-C.", "César meurt en 44 av. J.-C.", "Néron meurt en 68 apr. J.-C."],
    "a. C.": ["Nació en 100 a. C.", "Murió en 44 a.C.", "Roma ardió en 64 d. C."],
    "до н. э.": ["В 509 году до н. э. пал царь.", "В 44 г. до н. э. убит Цезарь.", "В 64 году н. э. горел Рим."],
    "公元前": ["公元前221年秦统一。", "紀元前206年に滅んだ。", "公元25年东汉建立。"],
    "letter": ["Dear Ms Ito,", "The parcel came.", "Kind regards, Omar"],
    "parting": ["The parcel came.", "Let me know what I owe you.", "Love from Omar"],
}
NO_CUES = """\
It cost $1999. | It cost $2012.
It costs 1999 euros. | It was 1899 last week. | Ours is 1750€.
The hall holds 2000 people. | Only 1500 of them can sit. | About 1200 of those seats face the stage.
The hall holds 1850. | Only 1732 can sit. | 1640 of those face the stage.
It worked in 1500 cases. | It failed in 1200 households. | In 1800 patients it did nothing.
He won by 1875 votes. | She lost by 1650 ballots. | A total of 1990 people stayed away.
Staff rose from 1200 to 1500. | Costs fell by 1100. | Sales were around 2000.
Er hat 1987 Mitglieder. | Davon sind 1750 Frauen. | Etwa 1620 wohnen in der Stadt.
1950 Menschen kamen. | 1820 waren aus der Stadt. | Es kostet 1999 Euro.
Le club a 2000 membres. | Plus de 1850 femmes y jouent. | Environ 1200 vivent ici.
Tiene 1980 habitantes. | Más de 1750 casas están vacías. | Hay 1200 en venta.
В клубе 2000 человек. | Из них 1850 женщин. | Около 1200 живут тут.
The broker uses port 1883. | The stream is on port 1935. | Set it to 1080.
The GTX 1080 is fast. | The GTX 1060 is cheap. | Windows 2000 runs neither.
See RFC 2045. | Room 1804 is free. | Error 1722 means that. | Call 555-1999.
Use a 2048-bit key. | A 1024-bit key is weak. | The screen is 1920 x 1080. | It has a 1750 W motor.
It is 2000 years old. | The wall is 1500 m long. | The peak is at 1850 metres.
In 1479 BC he became king. | In 1457 he won at Megiddo. | He died in 1425.
We ran 30 ad campaigns. | They ran 12 ad campaigns.
The price fell from 1999 to 1799. | It later dropped to 1649.
The town had a population of 1987. | The village had a population of 1654.
Men (1850) outnumbered women (1720). | Children (1610) were fewest.
Von 1850 Befragten kamen viele. | Bis 1720 Gäste passen hinein. | Um 1650 Stimmen lag er vorn.
Er besteht seit 1990. | Davon sind 1750 aus der Stadt.
Il y a plus de 1850 élèves. | Près de 1720 viennent en bus. | Un total de 1650 a voté.
会员有2000人。 | 它有1200年的历史。 | 距今1800年前。
C. Darwin published it. | B. Franklin flew a kite. | A. Lincoln spoke.
[3] Smith introduced it. | [1] Jones improved it. | [2] Lee proved it.
1 Corinthians is long. | 3 John is short. | 2 Peter is late.
Ten, nine, eight. | Seven, six, five. | Three, two, one.
She gave it to May. | A letter from April came.
Stage 4 cancer is worse. | Stage 2 cancer is treatable.
4.5 Prozent stimmten zu. | 2.5 Millionen kamen.
The Sunday Times said so. | Black Friday is near. | It is out on Monday.
Prices rose 1.5%. | Wages rose 2.5%.
It weighs 2.5 kg. | The quake measured 7.1. | The mean was 3.25. | Pi is 3.14.
Add 2.5 ml of water. | Add 1.5 spoons of salt. | Add 0.5 g of yeast.
It sells at 3.50. | The price opened at 2.25. | It traded at 4.10.
It runs on Python 3.11. | It uses NumPy 1.26. | It links Qt 5.15.
It requires version 3.2. | The plug-in needs version 1.4. | It works with v2.0.
Version 3 of the licence applies. | Version 2 of the library is out.
The gateway is 192.168.1.9. | The printer is 10.0.0.2. | 10.0.0.1 is the router.
Es hat 5.677.081 Einwohner. | Davon leben 2.290.874 hier. | 3.928 sind neu.
John 3:16 is well known. | Mark 1:15 is shorter. | Luke 2:10 is read in winter.
The ratio is 1:20. | Dilute it to 1:10. | The screen is 16:10.
They won 21:15. | They lost 11:21. | She ran 2:15:30.
E. coli is common in the gut. | C. difficile is rarer. | B. subtilis is also found there.
C. elegans is a worm. | A. thaliana is a plant. | B. subtilis is a bacterium.
C. Darwin wrote the book. | A. Wallace agreed. | B. Jones, a critic, did not.
B. Obama sprach zuerst. | A. Merkel antwortete.
V. Woolf wrote novels. | I. Newton studied light. | X. Li reviewed both.
J. K. Lee spoke. | K. L. Roy left.
[3] introduced the method. | [1] later improved it. | [2] finally proved that it converges.
[12] The town grew. | [7] It had a mill. | [31] The mill burned.
[2], [5] use graphs. | [1] and [4] use trees.
(3) implies the bound. | (1) follows from it. | (2) is trivial.
404: Not found. | 200: All is well. | 301: Moved.
#412 fixes the crash. | #98 adds a theme.
Error 500: The server failed. | Error 404: It is gone. | Error 403: You may not.
3. Platz ging an Uwe. | 1. Platz ging an Eva.
1. Boil it. | 2. Drain it. | 3. Serve it. | 1. Fry it. | 2. Salt it.
Step 1: Boil. | Step 2: Drain. | Step 1: Fry. | Step 2: Salt.
a) Boil. | b) Drain. | a) Fry. | b) Salt.
First, boil it. | Second, drain it. | First, fry it. | Second, salt it.
3 people came. | 1 stayed. | 2 left early.
10 seconds to go. | 5 seconds to go. | 3 days are left.
Add 3 eggs. | Add 1 onion. | Add 2 carrots.
Apollo 13 failed. | Apollo 11 landed. | Apollo 8 did not try.
See section 4 for costs. | Terms are in section 2. | Section 9 does not apply.
Table 3 has the results. | Table 1 has the data.
Each day 9 trains run. | Every day 4 ferries sail.
Last year 300 came. | This year 200 came.
Day 2 was wet. | Week 1 was dry.
It boils at 78 degrees. | It melts at 15 bar. | We drove at 60 mph.
It may rain. | They march on.
Theresa May spoke. | The Long March ended. | June said no. | Ask Jan.
Option 2 may fail. | Some 5 march on.
They wed in secret. | It was a Monday. | Mon père est là. | It opens every Friday.
Second World War ships were slow. | First Lady Ito spoke. | Third Avenue is shut.
Third parties may sue. | First impressions matter. | Final exams are hard. | Second-hand cars are cheap.
The Second World War was worse. | The First World War had been bad.
The third largest city is Graz. | The second largest is Linz.
First aid saves lives. | We sell two kits.
Hello World is a program. | It prints a line.
"Hello!" she said. | Mia walked on.
Hi-fi sets are dear. | They sound good.
They look forward to it. | It is in a week.
 | ...""".splitlines()
WHOLE_TEXTS = [
    [
        "In 509 BC Rome became a republic.",
        "In 264 BC it went to war with Carthage.",
        "In 146 BC Carthage was destroyed.",
        "In 44 BC Caesar was killed.",
    ],
    ["1. Our code is publicly available.", "2. However, it is slow.", "3. In this paper, we propose a method."],
    ["14:05 Pump two stops.", "14:20 A fitter is called.", "15:45 The seal is replaced.", "16:10 The line restarts."],
    [
        "Ines Duarte was born in Porto in 1922.",
        "In 1948 she opened a pottery in Lisbon.",
        "Her tiles were chosen for the metro in 1959.",
        "Duarte died in 2003.",
    ],
    ["Version 0.9.0 added themes.", "Version 0.10.0 added search.", "Version 1.0.0 removed the old menu."],
    ["Hello Noor,", "The venue has confirmed our booking.", "Could you send them the deposit?", "Best wishes, Tom"],
]


def precedes(sentences):
    found = torch.from_numpy(cues.pieces_and_cues(sentences)[2])[None]
    return compare_cues(found, torch.ones(1, len(sentences), dtype=torch.bool)).precedes[0]


@pytest.mark.parametrize("kind", IN_ORDER)
def test_each_kind_of_cue_is_read(kind):
    assert torch.equal(precedes(IN_ORDER[kind]), torch.ones(3, 3, dtype=torch.bool).triu(1))


@pytest.mark.parametrize("text", NO_CUES)
def test_what_only_looks_like_a_cue_is_none(text):
    assert not precedes(text.split(" | ")).any()


@pytest.mark.parametrize("opening", ["Here is our countdown.", "We count down the best sights.", "In reverse order:"])
def test_an_announced_countdown_runs_down(opening):
    found = precedes([opening, "3. The tower.", "2. The bridge.", "1. The old town."])
    assert torch.equal(found[1:, 1:], torch.ones(3, 3, dtype=torch.bool).triu(1))


def test_a_month_without_a_year_is_not_placed_among_several_years():
    found = precedes(["He was born on 5 September 1995.", "He turned professional in 2014.", "He scored on 2 August."])
    assert found.nonzero().tolist() == [[0, 1]]


def test_a_countdown_within_an_item_turns_nothing_round():
    assert precedes(["1. Fuel the rocket.", "2. Start the countdown."])[0, 1]


def test_a_numbering_outlives_the_two_lists_within_it():
    assert precedes(["1. Pack.", "(a) Socks.", "(b) Maps.", "2. Go.", "(a) Walk.", "(b) Ride."]).nonzero().tolist() == [
        [0, 3]
    ]


def test_the_network_does_not_take_counts_for_years_either(default):
    def order(*counts):
        text = "The hall holds {} people.|Only {} of them can sit.|About {} of those seats face the stage."
        return default.order(text.format(*counts).split("|")).order

    assert order(2000, 1500, 1200) == order(1200, 1500, 2000) == order(3000, 2500, 2200)


def test_counts_do_not_order_a_text_in_another_language(default):
    text = [
        "Der Verein wurde gegründet.",
        "Er hat 2000 Mitglieder und ist sehr bekannt.",
        "Davon sind 1500 Frauen, die regelmäßig trainieren.",
        "Etwa 1200 wohnen in der Stadt.",
    ]
    cues = default.preferences(default.batch([text]).to(default.device))[list(default.named_weights).index("cues")]
    assert not cues.table.any()


@pytest.mark.parametrize("text", WHOLE_TEXTS)
def test_a_text_with_cues_comes_back_from_any_shuffle(default, text):
    assert [result.sentences for result in default.order_many(shuffles(text))] == [text] * 4


def test_it_abstains_without_a_cue(default):
    preferences = default.preferences(default.batch([ABSTRACT, WHOLE_TEXTS[1]]).to(default.device))
    table = table_of(preferences[default.ensemble.names.index("cues")])
    assert table.flatten(1).any(1).tolist() == [False, True]
