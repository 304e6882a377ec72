"""Model-written clusters of articles."""

MILL = {
    "id": "mill",
    "documents": [
        {
            "id": "wire",
            "date": "2024-05-07",
            "sentences": [
                "Fire guts Dunmere mill",
                "DUNMERE (AP) — A fire destroyed the old flour mill in Dunmere yesterday.",
                "The mill's owner, Anka Okafor, had closed the building for repairs.",
                "She promised to rebuild the mill within two years.",
                "Okafor employs forty people at the mill.",
                "Click here to read more about the fire at the mill.",
            ],
        },
        {
            "id": "herald",
            "date": "2024-05-09",
            "sentences": [
                "A faulty heater started the fire that destroyed the flour mill, investigators have found.",
                "An insurance firm had warned about the heater in a report.",
                "The firm declined to say whether it will pay for the mill.",
                "Bakers across the county are now short of flour.",
            ],
        },
        {
            "id": "radio",
            "date": "2024-05-09",
            "sentences": [
                "A faulty heater started the fire that destroyed the flour mill, investigators say.",
                "Schools near the river stayed shut because of the smoke.",
            ],
        },
    ],
}

JAPANESE = [
    "【東京＝山田】大雨で川の橋が昨日、崩落した。市は橋の周辺の道路を閉鎖した。けが人はいなかった。",
    "崩落した橋の調査が始まった。市は橋の鉄骨がさびていたと発表した。新しい橋は来年の春に完成する予定だ。",
]
GERMAN = [
    "Berlin (dpa) - Eine Brücke über den Fluss ist gestern eingestürzt. Die Stadt sperrte alle Straßen am Ufer.",
    "Rost hat die Brücke über den Fluss geschwächt. Eine kostenlose Fähre bringt nun die Pendler zur Arbeit.",
]

# Passages, each of which starts with a sentence that leans on something.
SPANISH_LEANING = [
    "Por eso, la huelga de maquinistas dejará el lunes sin trenes a casi todo el país.",
    "Además, piden más sueldo con la huelga. El sindicato de maquinistas ha convocado una huelga de tres días.",
    "También criticó la huelga de los maquinistas. Pidió a ambas partes que vuelvan a negociar.",
]
JAPANESE_LEANING = [
    "このため、運転士のストライキで月曜日はほぼすべての列車が運休する。",
    "また、運転士は賃上げを求めている。鉄道の運転士の労働組合は12日、3日間のストライキを行うと発表した。",
    "しかし、彼は運転士のストライキを強く批判した。そして双方に話し合いを求めた。",
]
